// The allocator for a module's memory.

import { elementsAt } from "./dtypes.js";
import { KernelError } from "./errors.js";

/** @import { DType } from "./types.js" */

const PAGE = 1 << 16;
const ADDRESS_SPACE = 2 ** 32;
const ALIGNMENT = 64;

/** First fit. Its books are in JavaScript, so that no array can damage them. */
export class Heap {
    #memory;
    /**
     * The free ranges, in order and never adjacent. The last ends with the address space, wherever the memory does.
     * @type {{ start: number, end: number }[]}
     */
    #gaps;
    /** @type {Map<number, number>} */
    #ends = new Map();
    /** From here on the memory has never been used. */
    #untouched = 0;

    /**
     * @param {WebAssembly.Memory} memory
     * @param {number} start The first address that is the heap's.
     */
    constructor(memory, start) {
        this.#memory = memory;
        this.#gaps = [{ start: Math.max(start, ALIGNMENT), end: ADDRESS_SPACE }];
        /** Replaced whenever the memory grows. */
        this.buffer = memory.buffer;
        this.words = new Uint32Array(this.buffer);
    }

    /**
     * An address, or 0.
     * @param {number} bytes
     */
    tryAllocate(bytes) {
        const length = Math.ceil((bytes || 1) / ALIGNMENT) * ALIGNMENT;
        const at = this.#gaps.findIndex(({ start, end }) => end - start >= length);
        const gap = this.#gaps[at];
        if (!gap || !(bytes >= 0) || !this.#reach(gap.start + length)) return 0;
        const address = gap.start;
        this.#ends.set(address, (gap.start += length));
        this.#untouched = Math.max(this.#untouched, gap.start);
        if (gap.start === gap.end) this.#gaps.splice(at, 1);
        return address;
    }

    /**
     * @param {number} bytes
     * @param {boolean} [zeroed]
     */
    allocate(bytes, zeroed) {
        const untouched = this.#untouched;
        const address = this.tryAllocate(bytes);
        if (!address) {
            throw new KernelError("Memory", `cannot allocate ${bytes} bytes in the module, which has 4 GiB at most`);
        }
        if (zeroed && address < untouched)
            new Uint8Array(this.buffer, address, Math.min(bytes, untouched - address)).fill(0);
        return address;
    }

    /** @param {number} start An address that is not allocated is ignored. */
    release(start) {
        const end = this.#ends.get(start);
        if (end === undefined) return;
        this.#ends.delete(start);
        const at = this.#gaps.findLastIndex((gap) => gap.start < start) + 1;
        const [before, after] = [at > 0 ? this.#gaps[at - 1] : undefined, this.#gaps.at(at)];
        if (before?.end === start && after?.start === end) before.end = this.#gaps.splice(at, 1)[0].end;
        else if (before?.end === start) before.end = end;
        else if (after?.start === end) after.start = start;
        else this.#gaps.splice(at, 0, { start, end });
    }

    /**
     * A view that lasts until the memory grows.
     * @param {DType} dtype
     * @param {number} address
     * @param {number} bytes
     */
    elements(dtype, address, bytes) {
        return elementsAt(dtype, this.buffer, address, bytes);
    }

    /**
     * Grows the memory, if need be, by more than is needed where the engine allows it.
     * @param {number} end
     */
    #reach(end) {
        const size = this.words.byteLength;
        if (end <= size) return true;
        for (const wanted of [Math.min(Math.max(end, 1.25 * size), ADDRESS_SPACE), end]) {
            try {
                this.#memory.grow(Math.ceil((wanted - size) / PAGE));
            } catch {
                continue;
            }
            this.buffer = this.#memory.buffer;
            this.words = new Uint32Array(this.buffer);
            return true;
        }
        return false;
    }
}
