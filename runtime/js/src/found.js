// Sizes that only the body knows. A kernel's sizer finds them, as in runtime/src/dispatch/found.rs.

import { planCall, returned } from "./call.js";
import { argumentLabel, parameterCount } from "./description.js";
import { product } from "./dtypes.js";
import { KernelError, isRecord } from "./errors.js";
import { OPERAND, rowsOf, toOperand } from "./operands.js";

/**
 * @import { Kernel } from "./description.js"
 * @import { Device } from "./library.js"
 * @import { Operand } from "./operands.js"
 * @import { Dense } from "./types.js"
 */

/**
 * Under outer dimensions, each result is lists with an array for each position.
 * @param {Kernel} kernel
 * @param {Kernel} sizer
 * @param {readonly unknown[]} parameters
 * @param {{ out?: unknown, sizes?: unknown, keep?: unknown }} options
 * @param {Device} device
 */
export function runWithSizer(kernel, sizer, parameters, options, device) {
    const { out = [], sizes: given = {}, keep } = options;
    const [count, outputs] = [parameterCount(kernel), Array.isArray(out) ? out : [out]];
    const names = kernel.dimensions.flatMap(({ text, size }, at) => (size || at < sizer.dimensions.length ? [] : text));
    const passed = kernel.arguments.slice(count).flatMap(({ core }, at) => (outputs[at] ? core : []));
    /** @param {string} name */
    const isOpen = (name) => !passed.some((dimension) => kernel.dimensions[dimension].text === name);
    const open = isRecord(given) ? names.filter((name) => isOpen(name) && !Object.hasOwn(given, name)) : [];
    if (open.length === 0) return device.run(planCall(kernel, parameters, options), Boolean(keep));
    if (device.platform === "WebGPU") {
        const advice = "so pass an output or give its size";
        throw new KernelError("Shape", `${open[0]} appears only in results and only a CPU can work it out, ${advice}`);
    }

    const call = planCall(sizer, parameters, {});
    // The body will run again, and must find each `inout` as it was.
    const operands = call.operands.map((operand, at) =>
        sizer.arguments[at].role === "inout" ? { ...operand, data: operand.data?.slice() } : operand,
    );
    const found = /** @type {Dense[]} */ ([device.run({ ...call, operands }, false)].flat());
    /** @type {(values: readonly unknown[], position: number) => unknown} */
    const runAt = (values, position) => {
        const own = open.map((name) => [name, Number(found[names.indexOf(name)].data[position])]);
        const sizes = { .../** @type {object} */ (given), ...Object.fromEntries(own) };
        return device.run(planCall(kernel, values, { out, sizes }), Boolean(keep));
    };
    if (call.shape.length === 0) return runAt(parameters, 0);
    if (keep || outputs.some(Boolean)) {
        const label = argumentLabel(kernel, count);
        throw new KernelError("Argument", `${label} is ragged, so the call takes neither \`out\` nor \`keep\``);
    }

    const rows = Array.from({ length: product(call.shape) }, (_, position) => {
        const cores = parameters.map((value, at) => {
            // A view of a kept array ends when the module's memory grows.
            const whole = isRecord(value) && "free" in value ? toOperand(value) : call.operands[at];
            return { [OPERAND]: coreAt(whole, kernel.arguments[at].core.length, call.shape, position) };
        });
        return [runAt(cores, position)].flat();
    });
    return returned(kernel, (at) => {
        let position = 0;
        /** @type {(shape: number[]) => unknown} */
        const nest = ([length, ...inner]) =>
            length === undefined ? rows[position++][at - count] : Array.from({ length }, () => nest(inner));
        return nest(call.shape);
    });
}

/**
 * The part of an operand that is broadcast to a position, which counts through the outer shape in C order.
 * @param {Operand} operand
 * @param {number} rank Of its core.
 * @param {number[]} shape
 * @param {number} position
 */
function coreAt(operand, rank, shape, position) {
    for (let left = operand.shape.length - rank; left > 0; left--) {
        const row = Math.floor(position / product(shape.slice(shape.length - left + 1))) % operand.shape[0];
        operand = { ...rowsOf(operand, row, row + 1), shape: operand.shape.slice(1) };
    }
    return operand;
}
