// safetensors: the length of a JSON header, the header, then every tensor's elements.

import { DTYPES, DTYPE_NAMES, product } from "./dtypes.js";
import { causedBy } from "./errors.js";
import { littleEndian } from "./reader.js";

/**
 * @import { Contents, Layout, Reader } from "./reader.js"
 * @import { DType } from "./types.js"
 */

/** The format's own limit. */
const MAX_SAFETENSORS_HEADER = 100_000_000;

/**
 * @param {Reader} reader
 * @param {Uint8Array} prefix At least the first 8 bytes.
 * @returns {Promise<Contents>}
 */
export async function readSafetensorsHeader(reader, prefix) {
    const length = littleEndian(prefix.subarray(0, 8));
    if (length > MAX_SAFETENSORS_HEADER) {
        throw reader.error(`the header claims ${length} bytes, and the limit is ${MAX_SAFETENSORS_HEADER}`);
    }
    const text = new TextDecoder().decode(await reader.read(8, length, "the header"));
    let header;
    try {
        header = JSON.parse(text);
    } catch (cause) {
        throw causedBy("Io", `${reader.name}: the header is damaged`, cause);
    }
    const shared = sharedNames(text);
    /** @param {string} name @param {Record<string, unknown>} tensor */
    const layout = (name, tensor) => {
        if (shared.has(name)) throw reader.error(`several tensors are named \`${name}\``);
        return tensorLayout(reader, name, tensor ?? {}, 8 + length);
    };
    const tensors = Object.entries(header).filter(([name]) => name !== "__metadata__");
    return new Map(tensors.map(([name, tensor]) => [name, () => layout(name, tensor)]));
}

/**
 * The keys that a JSON object of objects has more than once, of which `JSON.parse` keeps the last.
 * @param {string} json
 */
function sharedNames(json) {
    const [seen, shared] = [new Set(), new Set()];
    let depth = 0;
    for (const [token] of json.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[{}]/g)) {
        if (token === "{" || token === "}") depth += token === "{" ? 1 : -1;
        else if (depth === 1) (seen.has(JSON.parse(token)) ? shared : seen).add(JSON.parse(token));
    }
    return shared;
}

/**
 * @param {Reader} reader
 * @param {string} name
 * @param {Record<string, unknown>} tensor
 * @param {number} data Where the tensors' elements start.
 * @returns {Layout}
 */
function tensorLayout(reader, name, tensor, data) {
    /** @param {string} cause */
    const fail = (cause) => reader.error(`the tensor \`${name}\`: ${cause}`);
    const dtype = DTYPE_NAMES.find((own) => own !== "complex128" && tensor.dtype === safetensorsCode(own));
    if (!dtype) throw fail(`the dtype ${JSON.stringify(tensor.dtype)} is not supported`);
    const [shape, offsets] = ["shape", "data_offsets"].map((key) => {
        const list = tensor[key];
        if (Array.isArray(list) && list.every((size) => Number.isSafeInteger(size) && size >= 0)) return list;
        throw fail(`its "${key}" is not a list of sizes`);
    });
    const bytes = product(shape) * DTYPES[dtype].size;
    if (offsets.length === 2 && offsets[1] - offsets[0] === bytes) return { dtype, shape, start: data + offsets[0] };
    throw fail(
        `${[...shape, dtype].join(" * ")} takes ${bytes} bytes, but its "data_offsets" are [${offsets.join(", ")}]`,
    );
}

/** @param {DType} dtype */
function safetensorsCode(dtype) {
    if (dtype === "bool") return "BOOL";
    return (dtype === "bfloat16" ? "BF" : dtype[0].toUpperCase()) + 8 * DTYPES[dtype].size;
}
