// Runs a call whose gradients are sums over outer positions in blocks, as runtime/gpu/src/sums.rs does.

import { parameterCount } from "./description.js";
import { product } from "./dtypes.js";
import { KernelError } from "./errors.js";
import { planNest } from "./nest.js";

/**
 * @import { Call } from "./call.js"
 * @import { Rule } from "./description.js"
 * @import { Axis } from "./nest.js"
 */

/**
 * What a shader runs at once: its outer axes, its dimensions, and each argument's core strides and offset.
 * @typedef {{ axes: Axis[], sizes: number[], coreStrides: number[][], offsets: number[] }} Block
 * @typedef {Axis & { summed: number }} SummedAxis With a bit for each gradient that is summed along it.
 */

/** The most scratch memory that a block takes beyond what one position does. */
const BLOCK_BYTES = 128 << 20;

/**
 * @param {Call} call
 * @param {(positions: number, sizes: number[]) => (name: Rule) => number} rulesAt Those of the shader's launch.
 * @param {number} maxBytes Of a binding.
 * @param {(block: Block) => Promise<void>} run
 */
export async function runInBlocks(call, rulesAt, maxBytes, run) {
    const [{ kernel, operands }, first, nest] = [call, parameterCount(call.kernel), planNest(call)];
    const { along, axes, stepped } = chooseAxes(call, nest.axes);
    const hasBlock = (/** @type {number} */ at) => at >= first || kernel.arguments[at].outer;
    const coreStrides = nest.coreStrides.map((own, at) => (hasBlock(at) ? [along.strides[at], ...own] : own));
    const sizesOf = (/** @type {number} */ length, adds = 0) => {
        const rows = operands.slice(first).map((_, n) => ((along.summed >> n) & 1 ? 1 : length));
        return [...call.sizes, length, adds, ...rows];
    };

    const rules = (/** @type {number} */ length) => rulesAt(product(axes.map(({ size }) => size)), sizesOf(length));
    const most = Math.min(rules(1)("work_bytes") + BLOCK_BYTES, maxBytes);
    let length = Math.max(along.size, 1);
    while (length > 1 && (rules(length)("too_long") > 0 || rules(length)("work_bytes") > most)) {
        length = Math.ceil(length / 2);
    }
    for (let step = 0; step < product(stepped.map(({ size }) => size)); step++) {
        for (let start = 0; start < Math.max(along.size, 1);) {
            let [rest, adds, offsets] = [step, start ? along.summed : 0, along.strides.map((it) => it * start)];
            for (const { size, strides, summed } of stepped.toReversed()) {
                const index = rest % size;
                offsets = offsets.map((offset, at) => offset + index * strides[at]);
                adds |= index ? summed : 0;
                rest = Math.floor(rest / size);
            }
            const own = Math.min(length, along.size - start);
            try {
                await run({ axes, sizes: sizesOf(own, adds), coreStrides, offsets });
                start += length;
            } catch (error) {
                const lacksScratch = error instanceof KernelError && error.kind === "Memory" && error.location;
                if (!(lacksScratch && call.loop.shader?.scratch && own > 1)) throw error;
                length = Math.ceil(own / 2);
            }
        }
    }
}

/**
 * The axis that the shader takes as a core one, its outer axes, and those that the host steps through.
 * @param {Call} call
 * @param {Axis[]} all
 * @returns {{ along: SummedAxis, axes: Axis[], stepped: SummedAxis[] }}
 */
function chooseAxes({ kernel, loop, operands, shape }, all) {
    const first = parameterCount(kernel);
    const mask = (/** @type {(at: number) => boolean} */ has) =>
        operands.slice(first).reduce((bits, _, n) => bits | (Number(has(first + n)) << n), 0);
    const present = mask(
        (at) => !operands[at].shape.slice(0, -kernel.arguments[at].core.length || undefined).includes(0),
    );
    /** @type {SummedAxis[]} */
    const axes = [];
    for (const { size, strides } of all) {
        const last = axes.at(-1);
        if (last?.strides.every((stride, at) => stride === strides[at] * size)) {
            Object.assign(last, { size: last.size * size, strides });
        } else axes.push({ size, strides, summed: present & mask((at) => strides[at] === 0) });
    }
    // A launch that may be repeated with more scratch memory has one position, unless it adds to nothing.
    const isSerial = loop.shader?.scratch && axes.some(({ summed }) => summed);
    const isOuter = (/** @type {SummedAxis} */ axis) => !axis.summed && !isSerial;
    // An empty block leaves zeros in the gradients that have elements.
    const [isEmpty, strides] = [shape.includes(0), operands.map(() => 0)];
    const longest = axes.filter((axis) => !isOuter(axis)).sort((a, b) => a.size - b.size);
    const along = isEmpty ? { size: 0, strides, summed: present } : (longest.at(-1) ?? { size: 1, strides, summed: 0 });
    const others = axes.filter((axis) => (isEmpty ? axis.summed !== present : axis !== along));
    return { along, axes: others.filter(isOuter), stepped: others.filter((axis) => !isOuter(axis)) };
}
