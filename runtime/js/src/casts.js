// Converts elements and literals to a loop's dtype.

import { DTYPES, castsSafely, isInteger } from "./dtypes.js";

/** @import { DType, Elements, Scalar } from "./types.js" */

/** The bits of the fraction in each 16-bit float. The exponent has the rest, but for the sign. */
const FRACTION_BITS = /** @type {Partial<Record<DType, number>>} */ ({ float16: 10, bfloat16: 7 });

/**
 * Casts elements safely, or copies them.
 * @param {Elements} from
 * @param {DType} own
 * @param {Elements} to
 * @param {DType} dtype
 */
export function castElements(from, own, to, dtype) {
    // Between typed arrays of one kind this copies bits, a NaN's too.
    if (own === dtype) return to.set(/** @type {never} */ (from));
    const [source, target] = [DTYPES[own].kind, DTYPES[dtype].kind];
    const converted = source === "bool" || own in FRACTION_BITS || dtype in FRACTION_BITS;
    if (!converted && holdsBigInts(own) === holdsBigInts(dtype) && (source === "complex") === (target === "complex")) {
        return to.set(/** @type {never} */ (from));
    }
    const [write, fraction] = [scalarWriter(to, dtype), FRACTION_BITS[own]];
    for (let at = 0; at < from.length; at++) {
        const stored = from[at];
        write(at, fraction ? decodeHalf(Number(stored), fraction) : source === "bool" ? stored !== 0 : stored);
    }
}

/**
 * Stores the nearest value that the dtype has.
 * @param {Elements} to
 * @param {DType} dtype
 * @returns {(at: number, value: Scalar) => void}
 */
export function scalarWriter(to, dtype) {
    const fraction = FRACTION_BITS[dtype];
    if (fraction) return (at, value) => (to[at] = encodeHalf(Number(value), fraction));
    if (holdsBigInts(dtype)) return (at, value) => (to[at] = BigInt(/** @type {number} */ (value)));
    if (DTYPES[dtype].kind !== "complex") return (at, value) => (to[at] = Number(value));
    return (at, value) => ([to[2 * at], to[2 * at + 1]] = partsOf(value));
}

/**
 * Whether `dtype` is of a literal's kind or a higher one, and holds all its numbers. A float may round, but not to
 * infinity.
 * @param {DType} dtype
 * @param {DType} own
 * @param {Scalar[]} numbers
 */
export function holdsNumbers(dtype, own, numbers) {
    if (numbers.length === 0 || castsSafely(own, dtype)) return true;
    const { kind, size } = DTYPES[dtype];
    if (isInteger(dtype)) {
        const least = kind === "signed" ? -(2 ** (8 * size - 1)) : 0;
        const beyond = least + 2 ** (8 * size);
        return isInteger(own) && /** @type {number[]} */ (numbers).every((value) => least <= value && value < beyond);
    }
    if (kind === "bool" || (kind === "float" && DTYPES[own].kind === "complex")) return false;
    const fraction = FRACTION_BITS[dtype];
    /** @param {number} part */
    const rounded = (part) => (fraction ? decodeHalf(encodeHalf(part, fraction), fraction) : Math.fround(part));
    return numbers.every((value) => partsOf(value).every((part) => !isFinite(part) || isFinite(rounded(part))));
}

/** @param {Scalar} value */
export function partsOf(value) {
    return typeof value === "object" ? [value.re, value.im] : [Number(value), 0];
}

/** @param {DType} dtype */
function holdsBigInts(dtype) {
    return dtype === "int64" || dtype === "uint64";
}

/**
 * @param {number} bits
 * @param {number} fraction
 */
function decodeHalf(bits, fraction) {
    const [bias, one] = [2 ** (14 - fraction) - 1, 1 << fraction];
    const [exponent, mantissa, sign] = [(bits & 0x7fff) >> fraction, bits % one, bits & 0x8000 ? -1 : 1];
    if (exponent > 2 * bias) return mantissa ? NaN : sign * Infinity;
    return sign * (exponent ? one + mantissa : 2 * mantissa) * 2 ** (exponent - bias - fraction);
}

/**
 * Rounds once, to even.
 * @param {number} value
 * @param {number} fraction
 */
function encodeHalf(value, fraction) {
    const bias = 2 ** (14 - fraction) - 1;
    const infinity = (2 * bias + 1) << fraction;
    if (Number.isNaN(value)) return infinity | (1 << (fraction - 1));
    const [sign, magnitude] = [value < 0 || Object.is(value, -0) ? 0x8000 : 0, Math.abs(value)];
    // The logarithm errs only next to a power of two, where both exponents round to that power.
    const exponent = Math.max(Math.floor(Math.log2(magnitude)), 1 - bias);
    if (exponent > bias) return sign | infinity;
    // A double this large has no fraction, so the sum rounds to even.
    const mantissa = magnitude * 2 ** (fraction - exponent) + 2 ** 52 - 2 ** 52;
    return sign | (((exponent + bias - 1) << fraction) + mantissa);
}
