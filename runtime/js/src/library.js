// The object whose properties are a library's kernels, and what takes that object.

import { planCall, splitOptions } from "./call.js";
import { byteSize } from "./dtypes.js";
import { KernelError, blame, checkOptions, valueText } from "./errors.js";
import { runWithSizer } from "./found.js";
import { materialise, toOperand } from "./operands.js";

/**
 * @import { Call } from "./call.js"
 * @import { Description, Kernel } from "./description.js"
 * @import { Operand } from "./operands.js"
 * @import { DType, GpuArray, Resident } from "./types.js"
 */

/**
 * @typedef {object} Device
 * @property {"WebAssembly" | "WebGPU"} platform
 * @property {"simd128" | "relaxed" | "webgpu"} backend
 * @property {(call: Call, keep: boolean) => unknown} run Gives what the kernel returns, or on a GPU a promise of it.
 * @property {(operand: Operand) => Resident | GpuArray} keep An operand with no memory stands for zeros.
 */

/** @type {WeakMap<object, Device>} */
const DEVICE_OF_LIBRARY = new WeakMap();

/** @type {WeakMap<object, { kernel: Kernel, device: Device }>} */
export const KERNEL_OF_FUNCTION = new WeakMap();

/**
 * The host's own functions are not methods, so that they take no name from a kernel.
 * @param {Description} library
 * @param {Device} device
 */
export function bindKernels(library, device) {
    const kernels = Object.create(null, { [Symbol.toStringTag]: { value: device.platform } });
    for (const kernel of library.kernels) {
        // With a method called `then`, `await` would take the library for a promise.
        kernels[kernel.name.replace(/^then_*$/, "$&_")] = bindKernel(kernel, device);
    }
    DEVICE_OF_LIBRARY.set(kernels, device);
    return Object.freeze(kernels);
}

/**
 * @param {Kernel} kernel
 * @param {Device} device
 */
function bindKernel(kernel, device) {
    /** @param {unknown[]} values */
    const run = (values) => {
        const [parameters, options] = splitOptions(kernel, values);
        checkOptions(options, ["out", "sizes", "keep"]);
        if (kernel.sizer) return runWithSizer(kernel, kernel.sizer, parameters, options, device);
        return device.run(planCall(kernel, parameters, options), Boolean(options.keep));
    };
    /** @param {unknown[]} values */
    const now = (...values) => {
        try {
            return run(values);
        } catch (error) {
            throw blame(kernel.name, error);
        }
    };
    /** @param {unknown[]} values */
    const later = async (...values) => {
        try {
            return await run(values);
        } catch (error) {
            throw blame(kernel.name, error);
        }
    };
    const bound = Object.defineProperty(device.platform === "WebGPU" ? later : now, "name", { value: kernel.name });
    KERNEL_OF_FUNCTION.set(bound, { kernel, device });
    return bound;
}

/**
 * @param {object} kernels
 * @param {unknown} array
 */
export function keep(kernels, array) {
    const [device, operand] = [deviceOf(kernels), toOperand(array)];
    if (!operand.data && !operand.numbers) throw new KernelError("Argument", "read the array before keeping it");
    return device.keep(materialise(operand, operand.dtype));
}

/**
 * @param {object} kernels
 * @param {DType} dtype
 * @param {readonly number[]} shape
 */
export function zeros(kernels, dtype, shape) {
    return deviceOf(kernels).keep({ dtype, shape, bytes: byteSize(dtype, shape) });
}

/** @param {object} kernels */
export function backend(kernels) {
    return deviceOf(kernels).backend;
}

/** @param {object} kernels */
function deviceOf(kernels) {
    const device = DEVICE_OF_LIBRARY.get(kernels);
    if (device) return device;
    throw new KernelError(
        "Argument",
        `expected what this module's load or loadGpu gave, but got ${valueText(kernels)}`,
    );
}
