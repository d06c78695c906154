// The rules for core dimensions that are named, constant or computed, as runtime/src/dispatch/sizes.rs has them.

import { argumentLabel } from "./description.js";
import { KernelError, isRecord, valueText } from "./errors.js";

/**
 * @import { Kernel, Size, SizeOperator } from "./description.js"
 * @import { Operand } from "./operands.js"
 */

/** @type {Record<SizeOperator, (a: bigint, b: bigint) => bigint>} */
const SIZE_OPERATORS = {
    "+": (a, b) => a + b,
    "-": (a, b) => a - b,
    "*": (a, b) => a * b,
    "//": (a, b) => (b === 0n ? 0n : (a - (((a % b) + b) % b)) / b),
    min: (a, b) => (a < b ? a : b),
    max: (a, b) => (a > b ? a : b),
};

/**
 * The size of every core dimension.
 * @param {Kernel} kernel
 * @param {(Operand | undefined)[]} operands Of the right ranks, or undefined for a result that the call allocates.
 * @param {unknown} given The option `sizes`.
 */
export function solveCores(kernel, operands, given = {}) {
    /** @type {number[]} */
    const sizes = [];
    /** @type {{ at: number, axis: number }[]} */
    const firstUses = [];
    /** @param {{ at: number, axis: number }} use */
    const useText = ({ at, axis }) => `dimension ${axis} of ${argumentLabel(kernel, at)}`;
    /** @param {number} dimension */
    const found = (dimension) => `${sizes[dimension]} in ${useText(firstUses[dimension])}`;

    operands.forEach((operand, at) => {
        if (!operand) return;
        kernel.arguments[at].core.forEach((dimension, own, core) => {
            const axis = operand.shape.length - core.length + own;
            firstUses[dimension] ??= { at, axis };
            if ((sizes[dimension] ??= operand.shape[axis]) === operand.shape[axis]) return;
            const other = `${operand.shape[axis]} in ${useText({ at, axis })}`;
            const { text } = kernel.dimensions[dimension];
            throw new KernelError("Shape", `the size ${text} is ${found(dimension)}, but ${other}`);
        });
    });
    for (const [dimension, size] of givenSizes(kernel, given)) {
        if ((sizes[dimension] ??= size) === size) continue;
        const { text } = kernel.dimensions[dimension];
        throw new KernelError("Shape", `${text} is given as ${size}, but is ${found(dimension)}`);
    }
    const unknown = kernel.dimensions.find(({ size }, dimension) => !size && sizes[dimension] === undefined);
    if (unknown) {
        throw new KernelError("Shape", `${unknown.text} appears only in results, so pass an output or give its size`);
    }
    kernel.dimensions.forEach(({ text, size: formula }, dimension) => {
        if (!formula) return;
        const size = computeSize(kernel, text, formula, sizes, operands);
        if ((sizes[dimension] ??= size) === size) return;
        const wanted = text === String(size) ? text : `${text}, which is ${size}`;
        throw new KernelError(
            "Shape",
            `${useText(firstUses[dimension])} must be ${wanted}, but is ${sizes[dimension]}`,
        );
    });
    return sizes;
}

/**
 * @param {Kernel} kernel
 * @param {unknown} given
 */
function givenSizes(kernel, given) {
    if (!isRecord(given)) throw new KernelError("Argument", `\`sizes\` is ${valueText(given)}, not an object`);
    return Object.entries(given).map(([name, size]) => {
        const dimension = kernel.dimensions.findIndex((one) => !one.size && one.text === name);
        if (dimension < 0) {
            throw new KernelError("Argument", `a size is given for ${name}, but there is no such dimension`);
        }
        if (typeof size !== "number" || !Number.isSafeInteger(size) || size < 0) {
            throw new KernelError("Argument", `${name} is given as ${valueText(size)}, which is not a size`);
        }
        return [dimension, size];
    });
}

/**
 * @param {Kernel} kernel
 * @param {string} text
 * @param {Size} formula
 * @param {number[]} sizes
 * @param {(Operand | undefined)[]} operands
 */
function computeSize(kernel, text, formula, sizes, operands) {
    /** @type {Map<string, bigint>} */
    const inputs = new Map();
    let overflows = false;
    /** @type {(size: Size) => bigint} */
    const evaluate = (size) => {
        let value;
        if (size[0] === "constant") value = BigInt(size[1]);
        else if (size[0] === "dimension") inputs.set(kernel.dimensions[size[1]].text, (value = BigInt(sizes[size[1]])));
        else if (size[0] === "parameter") {
            const [{ name }, data] = [kernel.arguments[size[1]], operands[size[1]]?.data];
            if (!data) throw new KernelError("Argument", `the size ${text} needs \`${name}\`, so pass it as a number`);
            inputs.set(name, (value = BigInt(operands[size[1]]?.dtype === "bool" ? data[0] !== 0 : data[0])));
        } else value = SIZE_OPERATORS[size[0]](evaluate(size[1]), evaluate(size[2]));
        overflows ||= BigInt.asIntN(64, value) !== value;
        return value;
    };
    const size = evaluate(formula);
    if (!overflows && size >= 0 && size <= Number.MAX_SAFE_INTEGER) return Number(size);
    const values = [...inputs].map(([name, value], at) => `, ${at ? "" : "with "}${name} = ${value}`).join("");
    if (overflows || size > 0) throw new KernelError("Overflow", `the size ${text} overflows${values}`);
    throw new KernelError("Shape", `the size ${text} is ${size}, which is negative${values}`);
}
