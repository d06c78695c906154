// Fetches a library's module, and chooses its variant for this engine.

import { bytesOf } from "./dtypes.js";
import { KernelError, causedBy, checkOptions, valueText } from "./errors.js";
import { bindKernels } from "./library.js";
import { nodeFiles } from "./sources.js";
import { WasmDevice } from "./wasm_device.js";

/**
 * @import { Description } from "./description.js"
 * @import { LoadOptions } from "./types.js"
 */

const WASM_MAGIC = "\0asm";

/**
 * @param {Description} library
 * @param {URL} url Where the module is by default.
 * @param {LoadOptions} [options]
 */
export async function loadWasm(library, url, options = {}) {
    checkOptions(options, ["wasm", "variant"]);
    const module = await compileModule(options.wasm ?? url, url);
    const [stamp] = WebAssembly.Module.customSections(module, "stamp");
    if (new TextDecoder().decode(stamp) !== library.stamp) {
        throw new KernelError("Table", `the module is not the one that was built with ${library.name}.js`);
    }
    const variant = await chooseVariant(module, options.variant);
    const [relaxed] = variant === "relaxed" ? WebAssembly.Module.customSections(module, "relaxed") : [];
    try {
        const chosen = relaxed ? await WebAssembly.compile(relaxed) : module;
        return bindKernels(library, await WasmDevice.instantiate(chosen, variant));
    } catch (cause) {
        throw causedBy("Backend", "cannot start the module", cause);
    }
}

/**
 * @param {NonNullable<LoadOptions["wasm"]>} source
 * @param {URL} base
 */
async function compileModule(source, base) {
    if (source instanceof WebAssembly.Module) return source;
    const [name, bytes] = await moduleBytes(source, base);
    // Many servers answer an unknown path with their front page.
    if (String.fromCharCode(...bytes.subarray(0, WASM_MAGIC.length)) !== WASM_MAGIC) {
        throw new KernelError("Table", `${name} is not WebAssembly`);
    }
    try {
        return await WebAssembly.compile(/** @type {BufferSource} */ (bytes));
    } catch (cause) {
        throw causedBy("Backend", `cannot compile ${name}, which needs WebAssembly SIMD`, cause);
    }
}

/**
 * With what a message calls them.
 * @param {unknown} source
 * @param {URL} base
 * @returns {Promise<[string, Uint8Array]>}
 */
async function moduleBytes(source, base) {
    if (source instanceof ArrayBuffer) return ["the module", new Uint8Array(source)];
    if (ArrayBuffer.isView(source)) return ["the module", bytesOf(source)];
    if (!(typeof source === "string" || source instanceof URL || source instanceof Response)) {
        throw new KernelError("Argument", `\`wasm\` is ${valueText(source)}, not a URL, a Response, bytes or a module`);
    }
    let name = source instanceof Response ? source.url || "the module" : String(source);
    try {
        if (source instanceof Response) return [name, await bodyOf(source)];
        const url = new URL(source, globalThis.location?.href ?? base);
        name = url.href;
        return [name, await (url.protocol === "file:" ? (await nodeFiles()).readFile(url) : bodyOf(await fetch(url)))];
    } catch (cause) {
        throw causedBy("Io", `cannot fetch ${name}`, cause);
    }
}

/** @param {Response} response */
async function bodyOf(response) {
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    return new Uint8Array(await response.arrayBuffer());
}

/**
 * A module with no multiply-add has no probe, and its one variant stands for both.
 * @param {WebAssembly.Module} module
 * @param {LoadOptions["variant"]} wanted
 */
async function chooseVariant(module, wanted) {
    if (wanted === "simd128") return wanted;
    if (wanted !== undefined && wanted !== "relaxed") {
        throw new KernelError("Argument", `there is no variant \`${wanted}\`; the variants are simd128 and relaxed`);
    }
    const [probe] = WebAssembly.Module.customSections(module, "probe");
    if (!probe) return wanted ?? "simd128";
    const exports = WebAssembly.validate(probe) ? (await WebAssembly.instantiate(probe)).instance.exports : undefined;
    if (exports && /** @type {() => number} */ (exports.fuses)() === 1) return "relaxed";
    if (!wanted) return "simd128";
    const lack = exports ? "does not fuse a multiply-add" : "has no relaxed SIMD";
    throw new KernelError("Backend", `the variant relaxed cannot run: this engine ${lack}`);
}
