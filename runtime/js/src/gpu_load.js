// Finds a GPU for a library.

import { KernelError, causedBy, checkOptions } from "./errors.js";
import { Gpu } from "./gpu.js";
import { GpuDevice } from "./gpu_device.js";
import { bindKernels } from "./library.js";

/**
 * @import { Description } from "./description.js"
 * @import { GpuOptions } from "./types.js"
 */

/** A device has only the defaults of these, unless it asks for more. */
const RAISED_LIMITS = /** @type {const} */ ([
    "maxBufferSize",
    "maxStorageBufferBindingSize",
    "maxStorageBuffersPerShaderStage",
]);

/**
 * @param {Description} library
 * @param {GpuOptions} [options]
 */
export async function loadWebGpu(library, options = {}) {
    checkOptions(options, ["powerPreference"]);
    const entry = globalThis.navigator?.gpu;
    if (!entry) {
        const why = globalThis.isSecureContext === false ? "it needs HTTPS or localhost" : "navigator.gpu is missing";
        throw new KernelError("Backend", `WebGPU is not available here: ${why}`);
    }
    const adapter = await entry.requestAdapter(options).catch((cause) => {
        throw causedBy("Argument", "WebGPU refused the options", cause);
    });
    if (!adapter) throw new KernelError("Backend", "WebGPU has no adapter: the browser found no GPU that it may use");
    const requiredLimits = Object.fromEntries(RAISED_LIMITS.map((limit) => [limit, adapter.limits[limit]]));
    const device = await adapter.requestDevice({ requiredLimits }).catch((cause) => {
        throw causedBy("Backend", "WebGPU's adapter gave no device", cause);
    });
    return bindKernels(library, new GpuDevice(new Gpu(device)));
}
