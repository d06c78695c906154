// Runs planned calls in a WebAssembly instance.

import { hasRows, returned } from "./call.js";
import { castElements } from "./casts.js";
import { hasSums } from "./description.js";
import { DTYPES, newDense, product } from "./dtypes.js";
import { KernelError, faultError } from "./errors.js";
import { Heap } from "./heap.js";
import { forEachPosition, planNest } from "./nest.js";
import { hasMemory, rowsOf } from "./operands.js";

/**
 * @import { Call } from "./call.js"
 * @import { Device } from "./library.js"
 * @import { Axis } from "./nest.js"
 * @import { Operand } from "./operands.js"
 * @import { Elements, Resident } from "./types.js"
 */

/** Arrays from outside pass through the module in pieces that stay in the cache, so its memory need not hold them. */
const STAGED_BYTES = 1 << 18;
/** A loop may need this many outer positions to fill its interleaved vectors. */
const STAGED_ROWS = 32;
const MOST_STAGED_BYTES = 64 << 20;
/** A loop runs across rows that are shorter than this. */
const SHORT_ROW = 8;
/** The same for one with sums, as runtime/src/dispatch/sums.rs has it. */
const SHORT_SUM = 64;

/** @implements {Device} */
export class WasmDevice {
    /** @readonly */
    platform = "WebAssembly";
    #exports;
    #heap;

    /**
     * @param {WebAssembly.Module} module
     * @param {"simd128" | "relaxed"} variant
     */
    static async instantiate(module, variant) {
        const host = {
            allocate: (/** @type {number} */ bytes) => heap.tryAllocate(bytes),
            release: (/** @type {number} */ address) => heap.release(address),
        };
        const { exports } = await WebAssembly.instantiate(module, { host });
        const heap = new Heap(/** @type {WebAssembly.Memory} */ (exports.memory), Number(exports.heap));
        return new WasmDevice(exports, heap, variant);
    }

    /**
     * @param {WebAssembly.Exports} exports
     * @param {Heap} heap
     * @param {"simd128" | "relaxed"} variant
     */
    constructor(exports, heap, variant) {
        this.#exports = exports;
        this.#heap = heap;
        this.backend = variant;
    }

    /** @param {Operand} operand */
    keep(operand) {
        const source = this.#pinned(operand);
        const kept = new WasmArray(this.#heap, operand, !hasMemory(source));
        if (hasMemory(source)) castElements(this.#elements(source), source.dtype, kept.data, source.dtype);
        return kept;
    }

    /**
     * @param {Call} call
     * @param {boolean} keep
     */
    run(call, keep) {
        const operands = call.operands.map((operand, at) =>
            call.stale.has(at) ? { ...operand, data: operand.data?.slice() } : this.#pinned(operand),
        );
        /** @type {(WasmArray | undefined)[]} */
        const kept = [];
        try {
            operands.forEach((operand, at) => {
                if (hasMemory(operand)) return;
                const { dtype, shape, bytes } = operand;
                const { data } = keep ? (kept[at] = new WasmArray(this.#heap, operand)) : newDense(dtype, shape);
                operands[at] = this.#pinned({ dtype, shape, bytes, data });
            });
            operands.forEach((operand, at) => {
                if (call.kernel.arguments[at].role !== "result" || !hasSums(call.kernel)) return;
                const { buffer, byteOffset } = this.#elements(operand);
                new Uint8Array(buffer, byteOffset, operand.bytes).fill(0);
            });
            if (!call.shape.includes(0)) this.#runStaged(call, operands);
        } catch (error) {
            for (const result of kept) result?.free();
            throw error;
        }
        return returned(call.kernel, (at) => {
            const [own, { shape, dtype }] = [kept[at] ?? call.values[at], operands[at]];
            return own instanceof WasmArray ? own : { data: this.#elements(operands[at]), shape, dtype };
        });
    }

    /**
     * Swaps a view of the module's memory for its address, which outlasts growth.
     * @param {Operand} operand
     * @returns {Operand}
     */
    #pinned(operand) {
        const { dtype, shape, bytes, data, block } = operand;
        if (block) throw new KernelError("Argument", "an array is on a GPU: call its read() first");
        if (data?.buffer !== this.#heap.buffer) return operand;
        return { dtype, shape, bytes, block: { memory: this.#heap, start: data.byteOffset } };
    }

    /** @param {Operand} operand */
    #elements({ dtype, bytes, data, block }) {
        return data ?? this.#heap.elements(dtype, block?.start ?? 0, bytes);
    }

    /**
     * Gives each operand that is outside the module, or needs a cast, a buffer inside it.
     * @param {Call} call
     * @param {Operand[]} operands
     */
    #runStaged(call, operands) {
        const [{ kernel, loop }, heap, shape] = [call, this.#heap, [...call.shape]];
        const rows = shape[0] ?? 1;
        const stages = operands.map((operand, at) => {
            const [dtype, isCut] = [loop.dtypes[at], hasRows(call, at)];
            const bytes = (product(operand.shape) * DTYPES[dtype].size) / (isCut ? rows : 1);
            const isNeeded = !operand.block || operand.dtype !== dtype;
            return { dtype, isCut, bytes, isNeeded, role: kernel.arguments[at].role, address: 0 };
        });
        const rowBytes = stages.reduce((sum, { isCut, isNeeded, bytes }) => sum + (isCut && isNeeded ? bytes : 0), 0);
        const step = hasSums(kernel) ? rows : Math.min(rows, stagedRows(rowBytes));
        try {
            for (const stage of stages) {
                if (stage.isNeeded) stage.address = heap.allocate(stage.bytes * (stage.isCut ? step : 1));
            }
            for (let start = 0; start < rows; start += step) {
                const count = Math.min(step, rows - start);
                if (shape.length > 0) shape[0] = count;
                const parts = operands.map((own, at) =>
                    stages[at].isCut && step < rows ? rowsOf(own, start, start + count) : own,
                );
                const addresses = stages.map(({ dtype, isCut, bytes, isNeeded, role, address }, at) => {
                    if (!isNeeded) return parts[at].block?.start ?? 0;
                    if ((role !== "result" || hasSums(kernel)) && (isCut || start === 0)) {
                        const buffer = heap.elements(dtype, address, bytes * (isCut ? count : 1));
                        castElements(this.#elements(parts[at]), parts[at].dtype, buffer, dtype);
                    }
                    return address;
                });
                this.#runNest(call, planNest({ kernel, operands: parts, shape }), addresses);
                parts.forEach(({ data, dtype, bytes }, at) => {
                    if (!data || stages[at].role === "input") return;
                    castElements(heap.elements(dtype, addresses[at], bytes), dtype, data, dtype);
                });
            }
        } finally {
            for (const { address } of stages) heap.release(address);
        }
    }

    /**
     * @param {Call} call
     * @param {ReturnType<typeof planNest>} nest
     * @param {number[]} addresses Where each argument is, in the loop's dtype.
     */
    #runNest({ kernel, loop, sizes }, { axes, coreStrides }, addresses) {
        const [heap, origin] = [this.#heap, addresses.map(() => 0)];
        const widths = loop.dtypes.map((dtype) => DTYPES[dtype].size);
        const inner = takeInnerAxis(axes, hasSums(kernel) ? SHORT_SUM : SHORT_ROW) ?? { size: 1, strides: origin };
        const slots = [...addresses, inner.size, ...sizes];
        const firstStep = slots.length;
        inner.strides.forEach((stride, at) => slots.push(stride * widths[at]));
        coreStrides.forEach((strides, at) => strides.forEach((stride) => slots.push(stride * widths[at])));

        const frame = heap.allocate(8 * slots.length);
        /** @type {(value: number, slot: number) => void} */
        const store = (value, slot) => {
            heap.words[frame / 4 + 2 * slot] = value;
            heap.words[frame / 4 + 2 * slot + 1] = value / 2 ** 32;
        };
        const code = /** @type {(...addresses: number[]) => number} */ (this.#exports[loop.export]);
        try {
            slots.forEach(store);
            forEachPosition(axes, origin, (offsets) => {
                for (let at = 0; at < offsets.length; at++) store(addresses[at] + offsets[at] * widths[at], at);
                const status = code(frame, frame + 8 * addresses.length, frame + 8 * firstStep);
                if (status === 0) return;
                const details = new BigInt64Array(heap.buffer, Number(this.#exports.details), 2);
                throw faultError(loop.faults[status - 1], details);
            });
        } finally {
            heap.release(frame);
        }
    }
}

/** @param {number} rowBytes */
function stagedRows(rowBytes) {
    const preferred = Math.ceil(STAGED_BYTES / rowBytes / STAGED_ROWS) * STAGED_ROWS;
    return Math.min(preferred, Math.ceil(MOST_STAGED_BYTES / rowBytes));
}

/**
 * Removes the axis that the loop walks: the last, or the longest if that is short.
 * @param {Axis[]} axes
 * @param {number} short
 */
function takeInnerAxis(axes, short) {
    if (axes.length < 2 || axes[axes.length - 1].size >= short) return axes.pop();
    const longest = Math.max(...axes.map(({ size }) => size));
    return axes.splice(
        axes.findLastIndex(({ size }) => size === longest),
        1,
    )[0];
}

/** @implements {Resident} */
class WasmArray {
    #heap;
    #address;
    #bytes;
    /** @type {Elements | undefined} */
    #view;

    /**
     * @param {Heap} heap
     * @param {Operand} like
     * @param {boolean} [zeroed]
     */
    constructor(heap, { dtype, shape, bytes }, zeroed) {
        this.#heap = heap;
        this.#address = heap.allocate(bytes, zeroed);
        this.#bytes = bytes;
        this.shape = Object.freeze([...shape]);
        this.dtype = dtype;
    }

    get data() {
        if (!this.#address) throw new KernelError("Argument", "the array was freed");
        if (this.#view?.buffer === this.#heap.buffer) return this.#view;
        return (this.#view = this.#heap.elements(this.dtype, this.#address, this.#bytes));
    }

    free() {
        this.#heap.release(this.#address);
        this.#address = 0;
    }
}
