// A call, from the caller's values to a loop and its shapes. Both devices run what this plans.

import { broadcast } from "./broadcast.js";
import { solveCores } from "./cores.js";
import { argumentLabel, hasSums, parameterCount } from "./description.js";
import { byteSize } from "./dtypes.js";
import { KernelError, blame, counted, isRecord, shapeText } from "./errors.js";
import { hasMemory, materialise, toOperand } from "./operands.js";
import { inputsToCopy } from "./overlap.js";
import { selectLoop } from "./select.js";

/**
 * @import { Kernel, Loop } from "./description.js"
 * @import { Operand } from "./operands.js"
 */

/**
 * @typedef {object} Call
 * @property {Kernel} kernel
 * @property {Loop} loop
 * @property {unknown[]} values What the caller passed for each argument.
 * @property {Operand[]} operands One for each argument. A result to allocate has no memory, and none is a literal.
 * @property {number[]} shape The outer dimensions.
 * @property {number[]} sizes The core dimensions.
 * @property {Set<number>} stale The inputs that writing a result could change.
 */

/**
 * Takes the options from the end of a kernel's arguments.
 * @param {Kernel} kernel
 * @param {unknown[]} values
 * @returns {[unknown[], Record<string, unknown>]}
 */
export function splitOptions(kernel, values) {
    const count = parameterCount(kernel);
    const last = values[count] ?? {};
    const hasOptions = values.length === count + 1 && isRecord(last) && !("data" in last || "shape" in last);
    return hasOptions ? [values.slice(0, count), last] : [values, {}];
}

/**
 * @param {Kernel} kernel
 * @param {readonly unknown[]} parameters
 * @param {{ out?: unknown, sizes?: unknown }} options
 * @param {boolean} [streams] Whether inputs may still be in their files.
 * @returns {Call}
 */
export function planCall(kernel, parameters, options, streams) {
    const values = argumentValues(kernel, parameters, options.out ?? []);
    const passed = kernel.arguments.map(({ role }, at) => {
        if (role === "result" && values[at] === undefined) return undefined;
        let operand;
        try {
            operand = toOperand(values[at]);
        } catch (error) {
            throw blame(argumentLabel(kernel, at), error);
        }
        if (hasMemory(operand) || (role === "input" && (operand.numbers || streams))) return operand;
        const problem =
            role === "input" ? "is in a file: read it first, or use stream" : "is written to, but is read-only";
        throw new KernelError("Argument", `${argumentLabel(kernel, at)} ${problem}`);
    });
    const loop = selectLoop(kernel, passed);
    const arrays = passed.map((operand, at) => operand && materialise(operand, loop.dtypes[at]));
    const shape = broadcast(kernel, arrays);
    const sizes = solveCores(kernel, arrays, options.sizes);
    const stale = inputsToCopy(kernel, arrays);
    const operands = arrays.map((operand, at) => {
        const { name, role, core } = kernel.arguments[at];
        const isGradient = role === "result" && hasSums(kernel);
        const like = isGradient ? arrays[kernel.arguments.findIndex((it) => it.name === name)]?.shape : undefined;
        if (operand && like && `${operand.shape}` !== `${like}`) {
            const shapes = `${shapeText(operand.shape)}, but a gradient has its parameter's, which is ${shapeText(like)}`;
            throw new KernelError("Shape", `${argumentLabel(kernel, at)} has the shape ${shapes}`);
        }
        if (operand) return operand;
        const own = like ? [...like] : [...shape, ...core.map((dimension) => sizes[dimension])];
        return { dtype: loop.dtypes[at], shape: own, bytes: byteSize(loop.dtypes[at], own) };
    });
    return { kernel, loop, values, operands, shape, sizes, stale };
}

/**
 * @param {Kernel} kernel
 * @param {readonly unknown[]} parameters
 * @param {unknown} out
 */
function argumentValues(kernel, parameters, out) {
    const count = parameterCount(kernel);
    if (parameters.length !== count) {
        const names = kernel.arguments.slice(0, count).map((_, at) => argumentLabel(kernel, at));
        const got = `but got ${counted(parameters.length, "argument")}`;
        const hint = parameters.length > count ? "; an output is passed as { out }" : "";
        throw new KernelError("Argument", `it has ${counted(count, "parameter")} (${names.join(", ")}), ${got}${hint}`);
    }
    const [outputs, results] = [Array.isArray(out) ? out : [out], kernel.arguments.length - count];
    if (outputs.length > results) {
        throw new KernelError("Argument", `it has ${counted(results, "result")}, but \`out\` has ${outputs.length}`);
    }
    return [...parameters, ...outputs.map((output) => output ?? undefined)];
}

/**
 * Whether an argument has a row of its own for each row of the first outer dimension.
 * @param {Call} call
 * @param {number} at
 */
export function hasRows({ kernel, operands, shape }, at) {
    const own = operands[at].shape;
    return shape.length > 0 && own.length - kernel.arguments[at].core.length === shape.length && own[0] === shape[0];
}

/**
 * What a kernel returns: nothing, its only result, or a list of them.
 * @template T
 * @param {Kernel} kernel
 * @param {(at: number) => T} result
 */
export function returned(kernel, result) {
    const first = parameterCount(kernel);
    const results = kernel.arguments.slice(first).map((_, at) => result(first + at));
    return results.length > 1 ? results : results[0];
}
