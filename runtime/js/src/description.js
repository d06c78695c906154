// A library as the compiler describes it, which docs/wasm.md spells out.

/** @import { DType, ErrorKind } from "./types.js" */

/**
 * @typedef {{ name: string, stamp: string, kernels: Kernel[] }} Description
 * @typedef {object} Kernel
 * @property {string} name
 * @property {string | null} ellipsisName The name of an ellipsis that does not broadcast.
 * @property {Argument[]} arguments The parameters, then the results.
 * @property {{ text: string, size: Size | null }[]} dimensions
 * @property {Kernel | null} [sizer] It gives the named sizes that no parameter has.
 * @property {Loop[]} loops In the order that dispatch tries them.
 */

/**
 * @typedef {{ name: string, role: "input" | "inout" | "result", outer: boolean, core: number[] }} Argument
 * @typedef {"+" | "-" | "*" | "//" | "min" | "max"} SizeOperator
 * @typedef {{ 0: SizeOperator, 1: Size, 2: Size }} Operation
 * @typedef {["constant", string] | ["dimension", number] | ["parameter", number] | Operation} Size
 * @typedef {{ kind: ErrorKind, message: string, file: string, line: number, column: number, source: string }} Fault
 */

/**
 * @typedef {object} Loop
 * @property {DType[]} dtypes One for each argument.
 * @property {string} signature
 * @property {string} export
 * @property {Fault[]} faults Status `n` means `faults[n - 1]`.
 * @property {Shader | null} [shader]
 * @property {string | number | null} [constants] Its shader's, in base64, or the loop of this kernel that has the same.
 * @property {string | null} [noShader] Why there is none.
 */

/**
 * docs/shaders.md says how to run one.
 * @typedef {{ wgsl: string, scratch: boolean, launches: Launch[] }} Shader
 * @typedef {"when" | "max_positions" | "too_long" | "work_bytes" | "passes" | "workgroups" | "at_once"} Rule
 * @typedef {{ entry_points: string[] } & Record<Rule, string>} Launch
 */

/** @param {Kernel} kernel */
export function parameterCount(kernel) {
    return kernel.arguments.findLastIndex(({ role }) => role !== "result") + 1;
}

/**
 * Whether the results are gradients that are summed over outer positions. Each then has a parameter's name and shape.
 * @param {Kernel} kernel
 */
export function hasSums(kernel) {
    return kernel.arguments.some(({ role, name }) => role === "result" && name !== "");
}

/**
 * What a message calls an argument.
 * @param {Kernel} kernel
 * @param {number} at
 */
export function argumentLabel(kernel, at) {
    const parameters = parameterCount(kernel);
    if (at < parameters) return `\`${kernel.arguments[at].name}\``;
    return kernel.arguments.length === parameters + 1 ? "the result" : `result ${at - parameters + 1}`;
}
