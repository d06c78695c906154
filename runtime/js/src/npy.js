// NumPy's .npy: a magic string, a version, a header that is a Python dictionary, then the elements.

import { DTYPES, DTYPE_NAMES } from "./dtypes.js";
import { littleEndian } from "./reader.js";

/** @import { Contents, Reader } from "./reader.js" */

export const NPY_MAGIC = "\x93NUMPY";
/** Only structured dtypes, which are refused anyway, have longer headers. */
const MAX_NPY_HEADER = 1 << 16;
const NPY_LETTERS = { bool: "b", signed: "i", unsigned: "u", float: "f", complex: "c" };

/** A key, its value, and the comma or the end after it. Python 2 wrote an `L` after a long integer. */
const NPY_ENTRY =
    /(['"])(\w+)\1\s*:\s*('[^']*'|"[^"]*"|True|False|\(\s*(?:\d+L?\s*,\s*)*(?:\d+L?\s*)?\))\s*(?:,\s*|$)/gy;

/**
 * @param {Reader} reader
 * @param {Uint8Array} prefix The first 12 bytes, or all of a shorter file.
 * @returns {Promise<Contents>}
 */
export async function readNpyHeader(reader, prefix) {
    const [major, minor] = prefix.subarray(NPY_MAGIC.length);
    if (major < 1 || major > 3 || minor !== 0) {
        throw reader.error(`.npy version ${major}.${minor} is unknown; 1.0 to 3.0 are read`);
    }
    const start = major === 1 ? 10 : 12;
    reader.check(0, start, "the header's length");
    const length = littleEndian(prefix.subarray(8, start));
    if (length > MAX_NPY_HEADER) {
        throw reader.error(`the header claims ${length} bytes, and the limit is ${MAX_NPY_HEADER}`);
    }
    const text = new TextDecoder().decode(await reader.read(start, length, "the header")).trim();
    const { descr, fortran_order: order, shape } = parseNpyHeader(reader, text);
    const layout = {
        dtype: npyDtype(reader, descr.slice(1, -1)),
        shape: (shape.match(/\d+/g) ?? []).map(Number),
        start: start + length,
        bigEndian: descr[1] === ">",
        fortranOrder: order === "True",
    };
    return new Map([["", () => layout]]);
}

/**
 * The text of each value.
 * @param {Reader} reader
 * @param {string} text
 */
function parseNpyHeader(reader, text) {
    if (/['"]descr['"]\s*:\s*[[(]/.test(text)) {
        throw reader.error("structured dtypes are not supported; save each field as an array of its own");
    }
    const body = text.startsWith("{") && text.endsWith("}") ? text.slice(1, -1).trim() : text;
    const entries = body === text ? [] : [...body.matchAll(NPY_ENTRY)];
    const rest = body.slice(entries.reduce((length, [whole]) => length + whole.length, 0));
    if (rest) throw reader.error(`the header is damaged at ${JSON.stringify(rest.slice(0, 24))}`);
    const values = Object.fromEntries(entries.map(([, , key, value]) => [key, value]));
    const starts = { descr: `'"`, fortran_order: "TF", shape: "(" };
    const unknown = Object.keys(values).find((key) => !Object.hasOwn(starts, key));
    if (unknown) throw reader.error(`the header has an unknown key "${unknown}"`);
    for (const [key, start] of Object.entries(starts)) {
        if (!values[key]) throw reader.error(`the header lacks '${key}'`);
        if (!start.includes(values[key][0])) throw reader.error(`the header is damaged: '${key}' is ${values[key]}`);
    }
    return values;
}

/**
 * @param {Reader} reader
 * @param {string} descr
 */
function npyDtype(reader, descr) {
    const code = descr.replace(/^[<>|=]/, "");
    if (code.startsWith("O")) throw reader.error("it holds pickled Python objects, which are never loaded");
    const dtype = DTYPE_NAMES.find((name) => code === NPY_LETTERS[DTYPES[name].kind] + DTYPES[name].size);
    if (dtype) return dtype;
    throw reader.error(`the dtype ${JSON.stringify(descr)} is not supported`);
}
