// Merges a call's outer dimensions, and walks those that a loop or a shader does not.

import { hasSums } from "./description.js";

/**
 * @import { Call } from "./call.js"
 */

/**
 * An outer dimension, with each argument's stride along it in elements.
 * @typedef {{ size: number, strides: number[] }} Axis
 */

/**
 * The strides of an array in C order, in elements.
 * @param {readonly number[]} shape
 */
export function denseStrides(shape) {
    const strides = [...shape];
    for (let axis = shape.length - 1, stride = 1; axis >= 0; stride *= shape[axis--]) strides[axis] = stride;
    return strides;
}

/**
 * The fewest axes that cover the outer dimensions, outermost first, and each argument's strides within a core.
 * @param {Pick<Call, "kernel" | "operands" | "shape">} call
 */
export function planNest({ kernel, operands, shape }) {
    const strides = operands.map((operand) => denseStrides(operand.shape));
    const ranks = operands.map((operand, at) => operand.shape.length - kernel.arguments[at].core.length);
    /** @type {Axis[]} */
    const axes = [];
    shape.forEach((size, dimension) => {
        if (size === 1) return;
        const along = operands.map((operand, at) => {
            const own = dimension - shape.length + ranks[at];
            return own < 0 || operand.shape[own] === 1 ? 0 : strides[at][own];
        });
        const last = axes.at(-1);
        // The order of a sum follows from the shape alone.
        if (!hasSums(kernel) && last?.strides.every((stride, at) => stride === along[at] * size)) {
            Object.assign(last, { size: last.size * size, strides: along });
        } else axes.push({ size, strides: along });
    });
    return { axes, coreStrides: strides.map((own, at) => own.slice(ranks[at])) };
}

/**
 * Visits each position of some axes with every argument's offset there, in a list that is reused.
 * @param {Axis[]} axes
 * @param {number[]} offsets Those of the first position.
 * @param {(offsets: number[]) => void} visit
 */
export function forEachPosition(axes, offsets, visit, depth = 0) {
    if (depth === axes.length) return visit(offsets);
    const { size, strides } = axes[depth];
    for (let index = 0; index < size; index++) {
        forEachPosition(axes, offsets, visit, depth + 1);
        for (let at = 0; at < offsets.length; at++) offsets[at] += strides[at];
    }
    for (let at = 0; at < offsets.length; at++) offsets[at] -= size * strides[at];
}
