// The rules for ranks and outer dimensions, as runtime/src/dispatch/sizes.rs has them.

import { argumentLabel, hasSums } from "./description.js";
import { KernelError, counted, shapeText } from "./errors.js";

/**
 * @import { Kernel } from "./description.js"
 * @import { Operand } from "./operands.js"
 */

/**
 * The call's outer shape.
 * @param {Kernel} kernel
 * @param {(Operand | undefined)[]} operands Undefined for a result that the call allocates.
 */
export function broadcast(kernel, operands) {
    const outers = operands.map((operand, at) => operand && outerShape(kernel, at, operand.shape));
    const rank = outers.reduce((most, outer) => Math.max(most, outer?.length ?? 0), 0);
    /** @type {number[]} */
    const whole = new Array(rank).fill(1);
    outers.forEach((outer, at) => {
        outer?.forEach((size, own) => {
            const dimension = own + rank - outer.length;
            if (whole[dimension] === 1) whole[dimension] = size;
            else if (size !== 1 && size !== whole[dimension]) throw clash(kernel, outers, at, dimension, rank);
        });
    });
    outers.forEach((outer, at) => {
        const name = kernel.ellipsisName;
        if (!outer || (!name && (kernel.arguments[at].role === "input" || hasSums(kernel)))) return;
        if (outer.length === rank && outer.every((size, dimension) => size === whole[dimension])) return;
        const shapes = `the outer shape ${shapeText(outer)}, but the call's is ${shapeText(whole)}`;
        const why = name ? `${name}... does not broadcast` : "an output is never broadcast";
        throw new KernelError("Shape", `${argumentLabel(kernel, at)} has ${shapes}, and ${why}`);
    });
    return whole;
}

/**
 * What an argument's ellipsis takes, if it has one.
 * @param {Kernel} kernel
 * @param {number} at
 * @param {readonly number[]} shape
 */
function outerShape(kernel, at, shape) {
    const { outer, core } = kernel.arguments[at];
    if (outer && shape.length >= core.length) return shape.slice(0, shape.length - core.length);
    if (shape.length === core.length) return undefined;
    const names = core.length ? ` (${core.map((dimension) => kernel.dimensions[dimension].text).join(" * ")})` : "";
    const needed = `${outer ? "at least" : "exactly"} ${counted(core.length, "dimension")}${names}`;
    throw new KernelError(
        "Shape",
        `${argumentLabel(kernel, at)} needs ${needed}, but has the shape ${shapeText(shape)}`,
    );
}

/**
 * @param {Kernel} kernel
 * @param {(number[] | undefined)[]} outers
 * @param {number} second
 * @param {number} dimension
 * @param {number} rank
 */
function clash(kernel, outers, second, dimension, rank) {
    const sizes = outers.map((outer) => outer?.at(dimension - rank) ?? 1);
    const first = sizes.findIndex((size) => size !== 1);
    const shapes = [first, second].map((at) => `${shapeText(outers[at] ?? [])} of ${argumentLabel(kernel, at)}`);
    const fail = kernel.ellipsisName ? "differ" : "do not broadcast";
    const both = `dimension ${dimension} is both ${sizes[first]} and ${sizes[second]}`;
    return new KernelError("Shape", `the outer shapes ${shapes.join(" and ")} ${fail}: ${both}`);
}
