// Reads ranges of a source, with errors that say what was wanted from which file.

import { newBytes } from "./dtypes.js";
import { KernelError, causedBy } from "./errors.js";

/**
 * @import { Source } from "./sources.js"
 * @import { DType } from "./types.js"
 */

/**
 * Where and how a header says that an array is stored.
 * @typedef {{ dtype: DType, shape: number[], start: number, bigEndian?: boolean, fortranOrder?: boolean }} Layout
 */

/**
 * A file's arrays by name. An array that cannot be read does not spoil the others, so a layout is checked on demand.
 * @typedef {Map<string, () => Layout>} Contents
 */

export class Reader {
    #source;

    /**
     * @param {string} name
     * @param {Source} source
     */
    static async open(name, source) {
        try {
            return new Reader(name, source, await source.size());
        } catch (cause) {
            throw causedBy("Io", `${name}: cannot open it`, cause);
        }
    }

    /**
     * @param {string} name
     * @param {Source} source
     * @param {number} size
     */
    constructor(name, source, size) {
        this.name = name;
        this.#source = source;
        this.size = size;
    }

    /** @param {string} cause */
    error(cause) {
        return new KernelError("Io", `${this.name}: ${cause}`);
    }

    /**
     * @param {number} start
     * @param {number} length
     * @param {string} what What should be there.
     */
    check(start, length, what) {
        if (start + length <= this.size) return;
        throw this.error(`truncated: ${what} would end at byte ${start + length}, but there are only ${this.size}`);
    }

    /**
     * The bytes themselves, if they are in memory.
     * @param {number} start
     * @param {number} length
     */
    borrow(start, length) {
        const { resident } = this.#source;
        if (resident && resident.length !== this.size) throw this.error("its buffer has been moved away");
        return resident?.subarray(start, start + length);
    }

    /**
     * @param {number} start
     * @param {number} length
     * @param {string} what
     * @param {Uint8Array} [room] At least `length` bytes to use.
     */
    async read(start, length, what, room) {
        this.check(start, length, what);
        const into = room?.subarray(0, length) ?? newBytes(length);
        let filled;
        try {
            filled = length && (await this.#source.read(start, into));
        } catch (cause) {
            throw causedBy("Io", `${this.name}: cannot read ${what}`, cause);
        }
        if (filled === length) return into;
        throw this.error(`cannot read ${what}: got only ${filled} of ${length} bytes from byte ${start}`);
    }
}

/**
 * An unsigned little-endian integer.
 * @param {Uint8Array} bytes
 */
export function littleEndian(bytes) {
    return bytes.reduceRight((value, byte) => value * 256 + byte, 0);
}
