// Runs planned calls on a GPU: moves arrays there and back, and keeps those that are to stay.

import { returned } from "./call.js";
import { castElements } from "./casts.js";
import { DTYPES, newDense } from "./dtypes.js";
import { KernelError } from "./errors.js";
import { Launcher } from "./gpu_launch.js";
import { OPERAND, hasMemory, isDetached, toOperand } from "./operands.js";

/**
 * @import { Call } from "./call.js"
 * @import { Gpu } from "./gpu.js"
 * @import { Binding } from "./gpu_launch.js"
 * @import { Device } from "./library.js"
 * @import { Operand } from "./operands.js"
 * @import { DType, Dense, GpuArray } from "./types.js"
 */

/** @implements {Device} */
export class GpuDevice {
    /** @readonly */
    platform = "WebGPU";
    /** @readonly */
    backend = "webgpu";
    #gpu;
    #launcher;

    /** @param {Gpu} gpu */
    constructor(gpu) {
        this.#gpu = gpu;
        this.#launcher = new Launcher(gpu);
    }

    /** @param {Operand} operand */
    keep(operand) {
        return new BufferArray(this.#gpu, this.#gpu.createBuffer(operand.bytes, operand.data), operand);
    }

    /**
     * Inputs are uploaded before the first `await`, so the caller may change them at once.
     * @param {Call} call
     * @param {boolean} keep
     */
    async run(call, keep) {
        const [gpu, shader] = [this.#gpu, this.#launcher.shaderOf(call)];
        /** @type {Set<GPUBuffer>} */
        const temporaries = new Set();
        try {
            const bindings = call.operands.map((operand, at) => this.#bind(call, operand, at, temporaries));
            const results = await gpu.inTurn(async () => {
                const ready = [];
                for (const at of bindings.keys()) ready.push(await this.#prepare(call, bindings, at, temporaries));
                await this.#launcher.run(call, shader, ready);
                return Promise.all(bindings.map((binding, at) => this.#collect(call, binding, at, keep)));
            });
            bindings.forEach(({ buffer }, at) => results[at] instanceof BufferArray && temporaries.delete(buffer));
            return returned(call.kernel, (at) => results[at]);
        } finally {
            for (const buffer of temporaries) buffer.destroy();
        }
    }

    /**
     * @param {Call} call
     * @param {Operand} operand
     * @param {number} at
     * @param {Set<GPUBuffer>} temporaries
     * @returns {Binding}
     */
    #bind({ kernel, loop }, operand, at, temporaries) {
        const { block, data, dtype, bytes } = operand;
        if (block) {
            if (block.owner !== this.#gpu) throw new KernelError("Argument", "an array belongs to another loadGpu");
            return { buffer: /** @type {GPUBuffer} */ (block.memory), first: block.start / DTYPES[dtype].size };
        }
        const given =
            data && kernel.arguments[at].role !== "result"
                ? converted({ ...operand, data }, loop.dtypes[at])
                : undefined;
        const buffer = this.#gpu.createBuffer(given?.byteLength ?? bytes, given);
        temporaries.add(buffer);
        return { buffer, first: 0 };
    }

    /**
     * Replaces an input on the GPU by a copy, if it needs a cast or is also an output.
     * @param {Call} call
     * @param {Binding[]} bindings
     * @param {number} at
     * @param {Set<GPUBuffer>} temporaries
     * @returns {Promise<Binding>}
     */
    async #prepare({ kernel, loop, operands }, bindings, at, temporaries) {
        const [gpu, { buffer, first }, { block, dtype, shape, bytes }] = [this.#gpu, bindings[at], operands[at]];
        if (!block) return bindings[at];
        if (dtype !== loop.dtypes[at]) {
            const array = newDense(dtype, shape);
            await gpu.download(buffer, block.start, bytes, () => array.data);
            const data = converted(array, loop.dtypes[at]);
            const cast = gpu.createBuffer(data.byteLength, data);
            temporaries.add(cast);
            return { buffer: cast, first: 0 };
        }
        const isInput = (/** @type {number} */ other) => kernel.arguments[other].role === "input";
        if (!isInput(at) || bindings.every((own, other) => isInput(other) || own.buffer !== buffer))
            return bindings[at];
        const copy = gpu.createBuffer(buffer.size);
        temporaries.add(copy);
        await gpu.check([buffer, copy]);
        await gpu.submit((encoder) => encoder.copyBufferToBuffer(buffer, 0, copy, 0, buffer.size));
        return { buffer: copy, first };
    }

    /**
     * An output, where the caller wants it.
     * @param {Call} call
     * @param {Binding} binding
     * @param {number} at
     * @param {boolean} keep
     */
    async #collect({ kernel, operands, values }, { buffer }, at, keep) {
        const { dtype, shape, bytes, block } = operands[at];
        if (kernel.arguments[at].role === "input") return undefined;
        if (block) return values[at];
        if (keep && !hasMemory(operands[at])) return new BufferArray(this.#gpu, buffer, operands[at]);
        let data = operands[at].data ?? newDense(dtype, shape).data;
        const current = () => (isDetached(data.buffer) ? (data = toOperand(values[at] ?? data).data ?? data) : data);
        await this.#gpu.download(buffer, 0, bytes, current);
        return { data, shape, dtype };
    }
}

/**
 * @param {Dense} array
 * @param {DType} dtype
 */
function converted(array, dtype) {
    if (array.dtype === dtype) return array.data;
    const { data } = newDense(dtype, array.shape);
    castElements(array.data, array.dtype, data, dtype);
    return data;
}

/** @implements {GpuArray} */
class BufferArray {
    #gpu;
    /** @type {GPUBuffer | undefined} */
    #buffer;
    #bytes;

    /**
     * @param {Gpu} gpu
     * @param {GPUBuffer} buffer
     * @param {Operand} like
     */
    constructor(gpu, buffer, { dtype, shape, bytes }) {
        this.#gpu = gpu;
        this.#buffer = buffer;
        this.#bytes = bytes;
        this.shape = Object.freeze([...shape]);
        this.dtype = dtype;
    }

    /** @returns {Operand} */
    get [OPERAND]() {
        const block = { memory: this.#live(), start: 0, owner: this.#gpu };
        return { dtype: this.dtype, shape: this.shape, bytes: this.#bytes, block };
    }

    async read() {
        const [buffer, array] = [this.#live(), newDense(this.dtype, this.shape)];
        await this.#gpu.inTurn(() => this.#gpu.download(buffer, 0, this.#bytes, () => array.data));
        return array;
    }

    free() {
        const buffer = this.#buffer;
        this.#buffer = undefined;
        this.#gpu.inTurn(() => buffer?.destroy());
    }

    #live() {
        if (!this.#buffer) throw new KernelError("Argument", "the array was freed");
        return this.#buffer;
    }
}
