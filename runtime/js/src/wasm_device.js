// Runs planned calls in a WebAssembly instance.

import { hasRows, returned } from "./call.js";
import { castElements } from "./casts.js";
import { DTYPES, bytesOf, newDense, product } from "./dtypes.js";
import { KernelError, faultError } from "./errors.js";
import { Heap } from "./heap.js";
import { forEachPosition, planNest } from "./nest.js";
import { hasMemory, rowsOf } from "./operands.js";

/**
 * @import { Call } from "./call.js"
 * @import { Device } from "./library.js"
 * @import { Operand } from "./operands.js"
 * @import { Elements, Resident } from "./types.js"
 */

/** Arrays from outside pass through the module in pieces that stay in the cache, so its memory need not hold them. */
const STAGED_BYTES = 1 << 18;
/** A loop may need this many outer positions to fill its interleaved vectors. */
const STAGED_ROWS = 32;
/** A loop runs across rows that are shorter than this. */
const SHORT_ROW = 8;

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
        if (hasMemory(source)) bytesOf(kept.data).set(bytesOf(this.#elements(source)));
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
                if (keep) kept[at] = new WasmArray(this.#heap, operand);
                operands[at] = keep
                    ? this.#pinned({ ...operand, data: kept[at]?.data })
                    : { ...operand, ...newDense(operand.dtype, operand.shape) };
            });
            if (!call.shape.includes(0)) this.#runStaged({ ...call, operands });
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
     */
    #runStaged(call) {
        const { kernel, loop, operands, shape } = call;
        const [heap, rows] = [this.#heap, shape[0] ?? 1];
        const cut = operands.map((_, at) => hasRows(call, at));
        const staged = operands.map(({ block, dtype }, at) => !block || dtype !== loop.dtypes[at]);
        const bytes = operands.map((operand, at) => product(operand.shape) * DTYPES[loop.dtypes[at]].size);
        const rowBytes = bytes.reduce((sum, own, at) => sum + (cut[at] && staged[at] ? own / rows : 0), 0);
        const step = Math.min(rows, Math.ceil(STAGED_BYTES / rowBytes / STAGED_ROWS) * STAGED_ROWS);
        /** @type {number[]} */
        const buffers = [];
        try {
            bytes.forEach((own, at) =>
                buffers.push(staged[at] ? heap.allocate(cut[at] ? (own / rows) * step : own) : 0),
            );
            for (let start = 0; start < rows; start += step) {
                const end = Math.min(rows, start + step);
                const parts = operands.map((own, at) => (cut[at] && step < rows ? rowsOf(own, start, end) : own));
                /** @param {number} at */
                const buffer = (at) =>
                    heap.elements(
                        loop.dtypes[at],
                        buffers[at],
                        cut[at] ? (bytes[at] / rows) * (end - start) : bytes[at],
                    );
                parts.forEach((part, at) => {
                    if (!staged[at] || kernel.arguments[at].role === "result" || (start > 0 && !cut[at])) return;
                    castElements(this.#elements(part), part.dtype, buffer(at), loop.dtypes[at]);
                });
                const addresses = parts.map(({ block }, at) => (staged[at] || !block ? buffers[at] : block.start));
                this.#runNest(
                    { ...call, operands: parts, shape: shape.map((size, at) => (at ? size : end - start)) },
                    addresses,
                );
                parts.forEach(({ data, dtype }, at) => {
                    if (data && kernel.arguments[at].role !== "input") castElements(buffer(at), dtype, data, dtype);
                });
            }
        } finally {
            for (const address of buffers) heap.release(address);
        }
    }

    /**
     * @param {Call} call
     * @param {number[]} addresses Where each argument is, in the loop's dtype.
     */
    #runNest(call, addresses) {
        const [{ loop, sizes }, heap] = [call, this.#heap];
        const { axes, coreStrides } = planNest(call);
        const widths = loop.dtypes.map((dtype) => DTYPES[dtype].size);
        let along = axes.length - 1;
        if (axes[along]?.size < SHORT_ROW)
            axes.forEach(({ size }, at) => (along = size > axes[along].size ? at : along));
        const [inner = { size: 1, strides: widths.map(() => 0) }] = axes.splice(along, 1);

        const slots = [...addresses, inner.size, ...sizes, ...inner.strides.map((stride, at) => stride * widths[at])];
        coreStrides.forEach((strides, at) => strides.forEach((stride) => slots.push(stride * widths[at])));
        const frame = heap.allocate(8 * slots.length);
        const [dimensions, steps] = [frame + 8 * addresses.length, frame + 8 * (addresses.length + 1 + sizes.length)];
        const code = /** @type {(...addresses: number[]) => number} */ (this.#exports[loop.export]);
        try {
            slots.forEach((value, at) => {
                heap.words[frame / 4 + 2 * at] = value;
                heap.words[frame / 4 + 2 * at + 1] = value / 2 ** 32;
            });
            forEachPosition(
                axes,
                widths.map(() => 0),
                (offsets) => {
                    for (let at = 0; at < offsets.length; at++) {
                        heap.words[frame / 4 + 2 * at] = addresses[at] + offsets[at] * widths[at];
                    }
                    const status = code(frame, dimensions, steps);
                    if (status === 0) return;
                    throw faultError(
                        loop.faults[status - 1],
                        new BigInt64Array(heap.buffer, Number(this.#exports.details), 2),
                    );
                },
            );
        } finally {
            heap.release(frame);
        }
    }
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
