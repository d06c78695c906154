// Chooses the loop for the arguments' dtypes, as runtime/src/dispatch/select.rs does.

import { holdsNumbers, partsOf } from "./casts.js";
import { argumentLabel } from "./description.js";
import { castsSafely, isInteger } from "./dtypes.js";
import { KernelError } from "./errors.js";
import { literalOf } from "./operands.js";

/**
 * @import { Argument, Kernel, Loop } from "./description.js"
 * @import { Operand } from "./operands.js"
 */

/**
 * @param {Kernel} kernel
 * @param {(Operand | undefined)[]} operands Undefined for a result that the call allocates.
 */
export function selectLoop(kernel, operands) {
    const loop = bestLoop(kernel, operands) ?? bestLoop(kernel, operands.map(withoutMinusZero));
    if (loop) return loop;
    throw noLoop(kernel, operands);
}

/**
 * The loop whose dtypes match exactly, else the first to which every input casts safely. Literals match whatever holds
 * them; between loops that differ only in those, the literals' own dtypes decide by the same rule.
 * @param {Kernel} kernel
 * @param {(Operand | undefined)[]} operands
 */
function bestLoop(kernel, operands) {
    /** @type {(a: Loop, b: Loop) => boolean} */
    const sameForArrays = (a, b) => operands.every((own, at) => !own || own.numbers || a.dtypes[at] === b.dtypes[at]);
    let best;
    for (const loop of kernel.loops) {
        const found = loopDistance(kernel, loop, operands);
        if (!found) continue;
        if (found.arrays + found.literals === 0) return loop;
        if (!best || found.arrays < best.arrays || (found.literals < best.literals && sameForArrays(loop, best.loop))) {
            best = found;
        }
    }
    return best?.loop;
}

/**
 * How far a loop is from the arrays' dtypes and from the literals' own, if it takes them.
 * @param {Kernel} kernel
 * @param {Loop} loop
 * @param {(Operand | undefined)[]} operands
 */
function loopDistance(kernel, loop, operands) {
    let [arrays, literals] = [0, 0];
    for (let at = 0; at < operands.length; at++) {
        const [own, dtype] = [operands[at], loop.dtypes[at]];
        if (!own || own.dtype === dtype) continue;
        const safe = castsSafely(own.dtype, dtype);
        if (own.numbers ? !holdsNumbers(dtype, own.dtype, own.numbers) : !safe || neverCast(kernel.arguments[at]))
            return;
        if (own.numbers) literals = Math.max(literals, safe ? 1 : 2);
        else arrays = 1;
    }
    return { loop, arrays, literals };
}

/**
 * What an argument is, if that rules out a cast.
 * @param {Argument} argument
 */
function neverCast({ role, outer, core }) {
    if (role !== "input") return role === "inout" ? "an inout" : "an output";
    return !outer && core.length > 0 ? "a shared array" : undefined;
}

/**
 * `-n` is the float -0 when `n` is 0, and a kernel of integers must still take it.
 * @param {Operand | undefined} operand
 */
function withoutMinusZero(operand) {
    if (!operand?.numbers) return operand;
    const numbers = operand.numbers.map((number) => (number === 0 ? 0 : number));
    return literalOf(numbers, operand.shape);
}

/**
 * @param {Kernel} kernel
 * @param {(Operand | undefined)[]} operands
 */
function noLoop(kernel, operands) {
    const misfit = misfitText(kernel, operands);
    // Arguments that suit no loop by themselves are the only ones named.
    const suitsNone = operands.map((own, at) => !bestLoop(kernel, [...Array(at), own]));
    const passed = operands.flatMap((own, at) => {
        if (!own || (suitsNone.includes(true) && !suitsNone[at])) return [];
        const rule = !own.numbers && !misfit && neverCast(kernel.arguments[at]);
        return `${argumentLabel(kernel, at)}: ${operandText(own)}${rule ? ` (${rule} is never cast)` : ""}`;
    });
    const signatures = kernel.loops.map((loop) => `\n  ${loop.signature}`).join("");
    return new KernelError("Type", `no loop takes ${passed.join(", ")}. The loops are:${signatures}${misfit}`);
}

/**
 * A line about a number that is out of range, if a loop would take the call but for that.
 * @param {Kernel} kernel
 * @param {(Operand | undefined)[]} operands
 */
function misfitText(kernel, operands) {
    const withZeros = operands.map((own) => (own?.numbers ? { ...own, numbers: [0] } : own));
    const loop = bestLoop(kernel, withZeros);
    for (const [at, dtype] of loop?.dtypes.entries() ?? []) {
        const own = operands[at];
        const number = own?.numbers?.find((one) => !holdsNumbers(dtype, own.dtype, [one]));
        if (number)
            return `\n${argumentLabel(kernel, at)}: ${operandText(literalOf([number], []))} does not fit ${dtype}`;
    }
    return "";
}

/** @param {Operand} operand */
function operandText({ dtype, shape, numbers }) {
    if (!numbers) return dtype;
    if (shape.length > 0) return `a literal of ${dtype} numbers`;
    if (dtype === "bool" || isInteger(dtype)) return `the number ${numbers[0]}`;
    const [re, im] = partsOf(numbers[0]).map(floatText);
    return `the number ${re}${dtype === "complex128" ? `${im.startsWith("-") ? "" : "+"}${im}j` : ""}`;
}

/** @param {number} value */
function floatText(value) {
    const text = Object.is(value, -0) ? "-0" : String(value).replace("e+", "e").replace("Infinity", "inf");
    return /^-?\d+$/.test(text) ? `${text}.0` : text;
}
