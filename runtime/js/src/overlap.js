// Whether arguments share memory, as runtime/src/dispatch/overlap.rs decides it. Dense arrays need only their bounds.

import { argumentLabel, hasSums } from "./description.js";
import { KernelError } from "./errors.js";

/**
 * @import { Kernel } from "./description.js"
 * @import { Operand } from "./operands.js"
 */

/**
 * Refuses the overlaps that are errors, and gives the inputs that writing a result could change.
 * @param {Kernel} kernel
 * @param {(Operand | undefined)[]} operands
 */
export function inputsToCopy(kernel, operands) {
    /** @type {Set<number>} */
    const stale = new Set();
    operands.forEach((output, at) => {
        const { role } = kernel.arguments[at];
        if (!output?.bytes || role === "input") return;
        const own = placeOf(output);
        operands.forEach((operand, other) => {
            if (!operand?.bytes || other === at) return;
            const { memory, start } = placeOf(operand);
            if (memory !== own.memory || start >= own.start + output.bytes || own.start >= start + operand.bytes)
                return;
            const otherRole = kernel.arguments[other].role;
            if (role !== "result" || otherRole !== "input") {
                const isInout = role === "inout" || otherRole === "inout";
                const rule = isInout ? "an inout shares memory with no other argument" : "results cannot share memory";
                const pair = `${argumentLabel(kernel, at)} overlaps ${argumentLabel(kernel, other)}`;
                throw new KernelError("Overlap", `${pair}, and ${rule}`);
            }
            const same =
                start === own.start && operand.bytes === output.bytes && `${operand.shape}` === `${output.shape}`;
            if (!same || kernel.dimensions.length > 0 || hasSums(kernel)) stale.add(other);
        });
    });
    return stale;
}

/** @param {Operand} operand */
function placeOf(operand) {
    return operand.block ?? { memory: operand.data?.buffer ?? operand, start: operand.data?.byteOffset ?? 0 };
}
