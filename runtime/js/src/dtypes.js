// Element types, the typed arrays that hold them, and NumPy's rule for which convert without loss.

import { KernelError, causedBy, shapeText, valueText } from "./errors.js";

/** @import { DType, Dense, Elements } from "./types.js" */

/**
 * @typedef {"bool" | "signed" | "unsigned" | "float" | "complex"} Kind
 * @typedef {{
 *     new (length: number): Elements,
 *     new (buffer: ArrayBufferLike, offset: number, length: number): Elements,
 *     BYTES_PER_ELEMENT: number,
 *     name: string,
 * }} Container
 */

/**
 * The first dtype with a container is what that typed array means by itself.
 * @type {Record<DType, { kind: Kind, size: number, container: Container }>}
 */
export const DTYPES = {
    int8: { kind: "signed", size: 1, container: Int8Array },
    uint8: { kind: "unsigned", size: 1, container: Uint8Array },
    int16: { kind: "signed", size: 2, container: Int16Array },
    uint16: { kind: "unsigned", size: 2, container: Uint16Array },
    int32: { kind: "signed", size: 4, container: Int32Array },
    uint32: { kind: "unsigned", size: 4, container: Uint32Array },
    int64: { kind: "signed", size: 8, container: BigInt64Array },
    uint64: { kind: "unsigned", size: 8, container: BigUint64Array },
    float32: { kind: "float", size: 4, container: Float32Array },
    float64: { kind: "float", size: 8, container: Float64Array },
    bool: { kind: "bool", size: 1, container: Uint8Array },
    float16: { kind: "float", size: 2, container: Uint16Array },
    bfloat16: { kind: "float", size: 2, container: Uint16Array },
    complex64: { kind: "complex", size: 8, container: Float32Array },
    complex128: { kind: "complex", size: 16, container: Float64Array },
};

export const DTYPE_NAMES = /** @type {DType[]} */ (Object.keys(DTYPES));

const MAX_RANK = 64;

/**
 * NumPy's `can_cast(from, to, "safe")`, which counts 64-bit integers as fitting `float64`.
 * @param {DType} from
 * @param {DType} to
 */
export function castsSafely(from, to) {
    const [own, target] = [DTYPES[from], DTYPES[to]];
    if (from === to || own.kind === "bool") return true;
    if (own.kind === target.kind || (own.kind === "unsigned" && target.kind === "signed")) {
        return target.size > own.size;
    }
    const realSize = target.container.BYTES_PER_ELEMENT;
    if (own.kind === "float") return target.kind === "complex" && realSize >= own.size;
    return isInteger(from) && ["float", "complex"].includes(target.kind) && (realSize > own.size || realSize === 8);
}

/** @param {DType} dtype */
export function isInteger(dtype) {
    return DTYPES[dtype].kind === "signed" || DTYPES[dtype].kind === "unsigned";
}

/** @param {readonly number[]} shape */
export function product(shape) {
    return shape.reduce((count, size) => count * size, 1);
}

/** @param {number} rank */
export function checkRank(rank) {
    if (rank > MAX_RANK) {
        throw new KernelError("Argument", `an array has ${rank} dimensions, and the limit is ${MAX_RANK}`);
    }
}

/**
 * The bytes in an array, unless it cannot exist.
 * @param {DType} dtype
 * @param {readonly number[]} shape
 */
export function byteSize(dtype, shape) {
    if (!Object.hasOwn(DTYPES, dtype)) {
        throw new KernelError("Argument", `there is no dtype \`${dtype}\`; the dtypes are ${DTYPE_NAMES.join(", ")}`);
    }
    if (!Array.isArray(shape) || !shape.every((size) => Number.isInteger(size) && size >= 0)) {
        const given = Array.isArray(shape) ? `[${shape.map(valueText)}]` : valueText(shape);
        throw new KernelError("Argument", `a shape is a list of sizes, not ${given}`);
    }
    checkRank(shape.length);
    const span = shape.reduce((bytes, size) => bytes * (size || 1), DTYPES[dtype].size);
    if (span > Number.MAX_SAFE_INTEGER) {
        throw new KernelError("Overflow", `an array of ${dtype} with shape ${shapeText(shape)} is too large`);
    }
    return shape.includes(0) ? 0 : span;
}

/**
 * @param {DType} dtype
 * @param {ArrayBufferLike} buffer
 * @param {number} offset
 * @param {number} bytes
 */
export function elementsAt(dtype, buffer, offset, bytes) {
    const { container } = DTYPES[dtype];
    return new container(buffer, offset, bytes / container.BYTES_PER_ELEMENT);
}

/** @param {ArrayBufferView} data */
export function bytesOf(data) {
    return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
}

/** @param {number} bytes */
export function newBytes(bytes) {
    try {
        return new Uint8Array(bytes);
    } catch (cause) {
        throw causedBy("Memory", `cannot allocate ${bytes} bytes`, cause);
    }
}

/**
 * An array of zeros in JavaScript's memory.
 * @param {DType} dtype
 * @param {readonly number[]} shape
 * @returns {Dense}
 */
export function newDense(dtype, shape) {
    const bytes = byteSize(dtype, shape);
    return { data: elementsAt(dtype, newBytes(bytes).buffer, 0, bytes), shape: [...shape], dtype };
}
