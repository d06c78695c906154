// An array in a file: read whole, by a range of rows, or by chosen rows.

import { DTYPES, byteSize, bytesOf, elementsAt, newBytes, newDense, product } from "./dtypes.js";
import { KernelError, valueText } from "./errors.js";
import { denseStrides, forEachPosition } from "./nest.js";
import { OPERAND } from "./operands.js";

/**
 * @import { Layout, Reader } from "./reader.js"
 * @import { Dense, Stored } from "./types.js"
 */

/** What a browser allows to one HTTP/1.1 server. */
const PARALLEL_READS = 6;

/** @implements {Stored} */
export class StoredArray {
    #reader;
    #layout;
    #bytes;

    /**
     * @param {Reader} reader
     * @param {Layout} layout
     */
    constructor(reader, layout) {
        try {
            this.#bytes = byteSize(layout.dtype, layout.shape);
        } catch (error) {
            throw reader.error(/** @type {Error} */ (error).message);
        }
        reader.check(layout.start, this.#bytes, "the array");
        this.#reader = reader;
        this.#layout = layout;
        this.shape = Object.freeze(layout.shape);
        this.dtype = layout.dtype;
        this.fortranOrder = Boolean(layout.fortranOrder);
    }

    get [OPERAND]() {
        return { dtype: this.dtype, shape: this.shape, bytes: this.#bytes };
    }

    flat() {
        return new StoredArray(this.#reader, { ...this.#layout, shape: [product(this.shape)] });
    }

    async read() {
        const array = await this.#dense(this.shape, 0, "the array");
        return this.#isTransposed() ? fromFortranOrder(array) : array;
    }

    /**
     * @param {number} [start]
     * @param {number} [end]
     * @param {Uint8Array} [room] Bytes to reuse, for `stream`.
     */
    async slice(start = 0, end = this.shape[0], room) {
        const row = this.#rowBytes();
        [start, end] = [this.#rowNumber(start), this.#rowNumber(end)];
        const rows = `rows ${start} to ${end}`;
        if (start < 0 || start > end || end > this.shape[0]) {
            throw new KernelError("Index", `${this.#reader.name}: ${rows} are out of bounds for size ${this.shape[0]}`);
        }
        return this.#dense([end - start, ...this.shape.slice(1)], start * row, rows, room);
    }

    /** @param {Iterable<number | bigint>} indices */
    async rows(indices) {
        const row = this.#rowBytes();
        if (!(Symbol.iterator in Object(indices))) {
            throw new KernelError(
                "Argument",
                `${this.#reader.name}: expected a list of rows, but got ${valueText(indices)}`,
            );
        }
        const wanted = Array.from(indices, (given, place) => {
            const index = this.#rowNumber(given);
            if (index >= 0 && index < this.shape[0]) return { index, place };
            const bounds = `is out of bounds for size ${this.shape[0]}`;
            throw new KernelError("Index", `${this.#reader.name}: row ${given} ${bounds}`);
        });
        const array = newDense(this.dtype, [wanted.length, ...this.shape.slice(1)]);
        /** @type {{ start: number, end: number, members: typeof wanted }[]} */
        const runs = [];
        for (const member of wanted.sort((a, b) => a.index - b.index)) {
            if (member.index > (runs.at(-1)?.end ?? -1)) runs.push({ start: member.index, end: 0, members: [] });
            runs[runs.length - 1].end = member.index + 1;
            runs[runs.length - 1].members.push(member);
        }
        const readRuns = async () => {
            for (let run = runs.pop(); run; run = runs.pop()) {
                const bytes = bytesOf((await this.slice(run.start, run.end)).data);
                for (const { index, place } of run.members) {
                    const offset = (index - run.start) * row;
                    bytesOf(array.data).set(bytes.subarray(offset, offset + row), place * row);
                }
            }
        };
        // After a failure, the other readers find nothing left to do.
        await Promise.all(Array.from({ length: PARALLEL_READS }, readRuns)).finally(() => (runs.length = 0));
        return array;
    }

    /** @param {number | bigint} given */
    #rowNumber(given) {
        if (typeof given === "bigint" || Number.isInteger(given)) return Number(given);
        throw new KernelError("Index", `${this.#reader.name}: a row's number is an integer, not ${valueText(given)}`);
    }

    #isTransposed() {
        return this.fortranOrder && this.#bytes > 0 && this.shape.filter((size) => size > 1).length > 1;
    }

    #rowBytes() {
        if (this.shape.length === 0) throw this.#reader.error("the array has no dimensions, and so no rows");
        if (this.#isTransposed())
            throw this.#reader.error("the array is in Fortran order, so it can only be read whole");
        return this.#bytes / (this.shape[0] || 1);
    }

    /**
     * @param {readonly number[]} shape
     * @param {number} offset
     * @param {string} what
     * @param {Uint8Array} [room]
     * @returns {Promise<Dense>}
     */
    async #dense(shape, offset, what, room) {
        const { dtype, bigEndian } = this.#layout;
        const [start, length] = [this.#layout.start + offset, byteSize(dtype, shape)];
        const width = DTYPES[dtype].container.BYTES_PER_ELEMENT;
        const borrowed = bigEndian || start % width ? undefined : this.#reader.borrow(start, length);
        const bytes = borrowed ?? (await this.#reader.read(start, length, what, room));
        if (bigEndian) swapBytes(bytes, width);
        return { data: elementsAt(dtype, bytes.buffer, bytes.byteOffset, length), shape: [...shape], dtype };
    }
}

/**
 * @param {Uint8Array} bytes
 * @param {number} width
 */
function swapBytes(bytes, width) {
    for (let start = 0; start < bytes.length; start += width) {
        for (let low = start, high = start + width - 1; low < high; low++, high--) {
            const byte = bytes[low];
            bytes[low] = bytes[high];
            bytes[high] = byte;
        }
    }
}

/**
 * @param {Dense} array
 * @returns {Dense}
 */
function fromFortranOrder({ data, shape, dtype }) {
    const [from, to, { size }] = [bytesOf(data), newBytes(data.byteLength), DTYPES[dtype]];
    const strides = denseStrides([...shape].reverse()).reverse();
    const axes = shape.map((extent, axis) => ({ size: extent, strides: [strides[axis] * size] }));
    let filled = 0;
    forEachPosition(axes, [0], (offsets) => {
        for (let byte = 0; byte < size; byte++) to[filled++] = from[offsets[0] + byte];
    });
    return { data: elementsAt(dtype, to.buffer, 0, to.length), shape, dtype };
}
