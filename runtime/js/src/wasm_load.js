// Fetches a library's module, and chooses its variant for this engine.

import { KernelError, causedBy, checkOptions } from "./errors.js";
import { bindKernels } from "./library.js";
import { nodeFiles } from "./sources.js";
import { WasmDevice } from "./wasm_device.js";

/**
 * @import { Description } from "./description.js"
 * @import { LoadOptions } from "./types.js"
 */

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
    const chosen = relaxed ? await WebAssembly.compile(relaxed) : module;
    return bindKernels(library, await WasmDevice.instantiate(chosen, variant));
}

/**
 * @param {NonNullable<LoadOptions["wasm"]>} source
 * @param {URL} base
 */
async function compileModule(source, base) {
    if (source instanceof WebAssembly.Module) return source;
    const place = typeof source === "string" ? new URL(source, globalThis.location?.href ?? base) : source;
    const name = place instanceof URL ? place.href : place instanceof Response ? place.url : "";
    let bytes;
    try {
        bytes = await moduleBytes(place);
    } catch (cause) {
        throw causedBy("Io", `cannot fetch ${name || "the module"}`, cause);
    }
    try {
        return await WebAssembly.compile(bytes);
    } catch (cause) {
        throw causedBy("Backend", `cannot compile ${name || "the module"}, which needs WebAssembly SIMD`, cause);
    }
}

/**
 * @param {URL | Response | BufferSource} place
 * @returns {Promise<BufferSource>}
 */
async function moduleBytes(place) {
    if (place instanceof URL && place.protocol === "file:") return (await nodeFiles()).readFile(place);
    const response = place instanceof URL ? await fetch(place) : place;
    if (!(response instanceof Response)) return response;
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    return response.arrayBuffer();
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
