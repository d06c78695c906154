// Turns what a caller passes into operands.

import { scalarWriter } from "./casts.js";
import { DTYPES, DTYPE_NAMES, byteSize, checkRank, elementsAt, newDense } from "./dtypes.js";
import { KernelError, counted, isRecord, shapeText, valueText } from "./errors.js";

/** @import { DType, Elements, Scalar } from "./types.js" */

/**
 * An array in C order. It has one of `data`, `numbers` (a literal's, which match any dtype that holds them) and
 * `block` (an array's that is kept on a device).
 * @typedef {object} Operand
 * @property {DType} dtype
 * @property {readonly number[]} shape
 * @property {number} bytes
 * @property {Elements} [data]
 * @property {Scalar[]} [numbers]
 * @property {Block} [block]
 */

/**
 * Bytes `start` onwards of a WebAssembly memory or a GPU buffer. `owner` is that GPU.
 * @typedef {{ memory: object, start: number, owner?: object }} Block
 */

/** The key under which an array that has no `data` describes itself. */
export const OPERAND = Symbol("operand");

/** @type {Map<string, DType>} */
const DTYPE_OF_CONTAINER = new Map([
    ...[...DTYPE_NAMES].reverse().map((dtype) => /** @type {const} */ ([DTYPES[dtype].container.name, dtype])),
    ["Uint8ClampedArray", "uint8"],
    ["Float16Array", "float16"],
]);

/** A list's dtype is the last of these that one of its numbers has. */
const LITERAL_DTYPES = /** @type {const} */ (["bool", "int64", "uint64", "float64", "complex128"]);

/**
 * @param {unknown} value
 * @returns {Operand}
 */
export function toOperand(value) {
    if (ArrayBuffer.isView(value)) return denseOperand({ data: value });
    if (isRecord(value) && OPERAND in value) return /** @type {Operand} */ (value[OPERAND]);
    if (isRecord(value) && "data" in value) return denseOperand(value);
    return literalOperand(value);
}

/**
 * A literal, an array in a file and a result to allocate have none.
 * @param {Operand} operand
 */
export function hasMemory({ data, block }) {
    return Boolean(data ?? block);
}

/**
 * A literal as an array of a dtype that holds it. Any other operand stays as it is.
 * @param {Operand} operand
 * @param {DType} dtype
 * @returns {Operand}
 */
export function materialise(operand, dtype) {
    if (!operand.numbers) return operand;
    const { data, shape } = newDense(dtype, operand.shape);
    const write = scalarWriter(data, dtype);
    operand.numbers.forEach((value, at) => write(at, value));
    return { dtype, shape, bytes: data.byteLength, data };
}

/**
 * Some rows of an operand, which share its memory.
 * @param {Operand} operand
 * @param {number} start
 * @param {number} end
 * @returns {Operand}
 */
export function rowsOf({ dtype, shape, bytes, data, block }, start, end) {
    const row = bytes / (shape[0] || 1);
    const part = { dtype, shape: [end - start, ...shape.slice(1)], bytes: (end - start) * row };
    if (data) return { ...part, data: elementsAt(dtype, data.buffer, data.byteOffset + start * row, part.bytes) };
    return { ...part, block: block && { ...block, start: block.start + start * row } };
}

/**
 * @param {{ data?: unknown, shape?: unknown, dtype?: unknown, strides?: unknown }} array
 * @returns {Operand}
 */
function denseOperand({ data, shape: given, dtype: named, strides }) {
    const view = /** @type {Elements} */ (data);
    const natural = ArrayBuffer.isView(data) ? DTYPE_OF_CONTAINER.get(view[Symbol.toStringTag]) : undefined;
    if (!natural) throw new KernelError("Argument", `its data is ${valueText(data)}, not a typed array`);
    if (strides !== undefined) throw new KernelError("Argument", "it has strides, but arrays are in C order");
    if (isDetached(view.buffer)) {
        throw new KernelError("Argument", "its buffer was moved, or is a view from before the module's memory grew");
    }
    const dtype = /** @type {DType} */ (named ?? natural);
    const size = byteSize(dtype, []);
    const { container } = DTYPES[dtype];
    if (dtype !== natural && container.name !== view[Symbol.toStringTag]) {
        throw new KernelError("Argument", `${dtype} is held in ${container.name}, not in ${view[Symbol.toStringTag]}`);
    }
    const shape = /** @type {number[]} */ (given ?? [Math.ceil(view.byteLength / size)]);
    const bytes = byteSize(dtype, shape);
    if (bytes !== view.byteLength) {
        const needed = counted(bytes / size, "element");
        throw new KernelError(
            "Argument",
            `the shape ${shapeText(shape)} needs ${needed}, not ${view.byteLength / size}`,
        );
    }
    const exact = view.constructor === container;
    const elements = exact ? view : elementsAt(dtype, view.buffer, view.byteOffset, bytes);
    // A GPU's call reads the shape later, when the caller may have changed it.
    return { dtype, shape: [...shape], bytes, data: elements };
}

/**
 * A view of a detached buffer would pass for an empty array.
 * @param {ArrayBufferLike} buffer
 */
export function isDetached(buffer) {
    try {
        if (buffer.byteLength === 0) new Uint8Array(buffer);
        return false;
    } catch {
        return true;
    }
}

/**
 * @param {unknown} value A number, or nested lists of numbers.
 * @returns {Operand}
 */
function literalOperand(value) {
    /** @type {number[]} */
    const shape = [];
    for (let first = value; Array.isArray(first); first = first[0]) checkRank(shape.push(first.length));
    /** @type {Scalar[]} */
    const numbers = [];
    /** @type {(item: unknown, depth: number) => void} */
    const visit = (item, depth) => {
        if (depth > 0 && (ArrayBuffer.isView(item) || (isRecord(item) && "shape" in item))) {
            throw new KernelError("Argument", "a list holds numbers, not arrays; pass one array as { data, shape }");
        }
        if ((Array.isArray(item) ? item.length : undefined) !== shape[depth]) {
            throw new KernelError("Argument", "its lists differ in length or depth");
        }
        if (Array.isArray(item)) for (const inner of item) visit(inner, depth + 1);
        else numbers.push(/** @type {Scalar} */ (item));
    };
    visit(value, 0);
    return literalOf(numbers, shape);
}

/**
 * @param {Scalar[]} numbers
 * @param {readonly number[]} shape
 * @returns {Operand}
 */
export function literalOf(numbers, shape) {
    let rank = -1;
    for (const number of numbers) rank = Math.max(rank, LITERAL_DTYPES.indexOf(scalarDtype(number)));
    let dtype = LITERAL_DTYPES[rank] ?? "float64";
    if (dtype === "uint64" && numbers.some((number) => Number(number) < 0)) dtype = "float64";
    return { dtype, shape, bytes: numbers.length * DTYPES[dtype].size, numbers };
}

/**
 * JavaScript cannot tell `2.0` from `2`, so a whole number counts as an integer.
 * @param {unknown} value
 * @returns {(typeof LITERAL_DTYPES)[number]}
 */
function scalarDtype(value) {
    if (typeof value === "number") return Number.isSafeInteger(value) && !Object.is(value, -0) ? "int64" : "float64";
    if (typeof value === "boolean") return "bool";
    if (typeof value === "bigint") {
        if (BigInt.asIntN(64, value) === value) return "int64";
        if (BigInt.asUintN(64, value) === value) return "uint64";
        throw new KernelError("Overflow", `the integer ${value} does not fit in 64 bits`);
    }
    if (isRecord(value) && typeof value.re === "number" && typeof value.im === "number") return "complex128";
    const wanted = "a number, a list, a typed array or { data, shape }";
    throw new KernelError("Argument", `expected ${wanted}, but got ${valueText(value)}`);
}
