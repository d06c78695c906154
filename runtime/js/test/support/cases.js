// Reads and runs tests/dispatch/cases.txt, in Node or in a page.

import { scalarWriter } from "../../src/casts.js";
import { DTYPE_NAMES, newDense } from "../../src/dtypes.js";

/** The calls of the table. A `casts to` line stands for one with each dtype. */
export function readCases(table) {
    const lines = table.split("\n").filter((line) => line && !line.startsWith("#"));
    return lines.flatMap((line) => {
        const [, own, numbers, targets] = /^(\w+)(\[.*\]) casts to(.*)$/.exec(line) ?? [];
        if (!own) return line;
        return DTYPE_NAMES.map((dtype) => {
            const call = `copy(${own}${numbers}, out=${dtype}{${numbers.split(",").length}})`;
            if (dtype === own || targets.split(" ").includes(dtype)) return `${call} -> ${dtype}${numbers}`;
            const passed = `\`x\`: ${own}, the result: ${dtype} (an output is never cast)`;
            return `${call} -> Type: copy: no loop takes ${passed}. The loops are:`;
        });
    });
}

/** Gives what happened and what should have, as text. Each array is passed as what `place` makes of it. */
export async function runCase(kernels, line, place = (array) => array) {
    const [, name, items, outcome] = /^(\w+)\((.*?)\) -> (.*)$/.exec(line);
    const [passed, parameters, out, sizes] = [[], [], [], {}];
    for (const item of split(items)) {
        const [, key, text] = /^(?:(\w+)=)?(.*)$/.exec(item);
        if (key && key !== "out") sizes[key] = Number(text);
        else {
            const value = text === "new" ? null : text.startsWith("@") ? passed[text.slice(1) - 1] : parse(text, place);
            passed.push(value);
            (key ? out : parameters).push(value);
        }
    }
    const expected = /^[A-Z]/.test(outcome)
        ? outcome
        : split(outcome)
              .map((text) => show(parse(text)))
              .join(", ");
    try {
        // The table's only kernel with no result updates its first parameter.
        const outputs = [(await kernels[name](...parameters, { out, sizes })) ?? parameters[0]].flat();
        const arrays = await Promise.all(outputs.map((array) => array.read?.() ?? array));
        return { expected, actual: arrays.map(show).join(", ") };
    } catch (error) {
        return { expected, actual: `${error.kind}: ${error.message.split("\n")[0]}` };
    }
}

function split(list) {
    let depth = 0;
    const marked = list.replace(/[[\](),]/g, (mark) => {
        depth += "[(".includes(mark) - "])".includes(mark);
        return mark === "," && depth === 0 ? "\n" : mark;
    });
    return marked
        .split("\n")
        .map((item) => item.trim())
        .filter(Boolean);
}

function parse(text, place = (array) => array) {
    const [, dtype, bracket, inside] = /^([a-z]\w+)([[({])(.*).$/.exec(text) ?? [];
    if (!dtype) return literal(text);
    if (bracket === "{") return place(newDense(dtype, inside.split(" ").map(Number)));
    const [numbers, shape] = [literal(bracket === "[" ? `[${inside}]` : inside), []];
    for (let first = numbers; Array.isArray(first); first = first[0]) shape.push(first.length);
    const array = newDense(dtype, shape);
    const write = scalarWriter(array.data, dtype);
    [numbers].flat(Infinity).forEach((number, at) => write(at, number));
    return place(array);
}

function literal(text) {
    if (text.startsWith("[")) return split(text.slice(1, -1)).map(literal);
    if (text === "True" || text === "False") return text === "True";
    if (/^-?\d{16,}$/.test(text)) return BigInt(text);
    const [, re, im] = /^(.+)([+-].+)j$/.exec(text) ?? [];
    return re ? { re: Number(re), im: Number(im) } : Number(text.replace("inf", "Infinity"));
}

function show({ dtype, shape, data }) {
    const isNaNBits = (bits) => (bits & 0x7fff) > ({ float16: 0x7c00, bfloat16: 0x7f80 }[dtype] ?? 0x7fff);
    const element = (value) => (Object.is(value, -0) ? "-0" : isNaNBits(Number(value)) ? "NaN" : value);
    return `${dtype}{${shape.join(" ")}} [${Array.from(data, element).join(", ")}]`;
}
