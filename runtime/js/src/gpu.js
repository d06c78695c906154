// A WebGPU device's buffers and queue, with failures that are thrown where WebGPU would only log them.

/* global GPUBufferUsage, GPUMapMode */

import { bytesOf } from "./dtypes.js";
import { KernelError, causedBy } from "./errors.js";

const ERROR_SCOPES = /** @type {const} */ (["out-of-memory", "validation", "internal"]);

export class Gpu {
    /** @type {Promise<unknown>} */
    #last = Promise.resolve();
    /** @type {WeakMap<GPUBuffer, Promise<unknown>>} */
    #creations = new WeakMap();
    /** @type {string | undefined} */
    #lost;

    /** @param {GPUDevice} device */
    constructor(device) {
        this.device = device;
        // A shader indexes with 32 bits.
        this.maxBytes = Math.min(device.limits.maxBufferSize, device.limits.maxStorageBufferBindingSize, 2 ** 31 - 4);
        device.lost.then(({ message }) => (this.#lost = message));
    }

    /**
     * Runs a job after all earlier ones, so that calls and reads happen in the order in which they were made.
     * @template T
     * @param {() => Promise<T> | T} job
     */
    inTurn(job) {
        const done = this.#last.then(job);
        this.#last = done.catch(() => {});
        return done;
    }

    /**
     * A storage buffer of zeros, or with a copy of `data` as it is now. `check` tells whether there was room.
     * @param {number} bytes
     * @param {ArrayBufferView} [data]
     */
    createBuffer(bytes, data) {
        if (bytes > this.maxBytes) {
            const limit = `this GPU binds ${this.maxBytes} at most: cut the call with stream`;
            throw new KernelError("Memory", `an array has ${bytes} bytes, but ${limit}`);
        }
        const usage =
            GPUBufferUsage.STORAGE | GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
        const [buffer, created] = this.#watch(() => {
            const made = this.device.createBuffer({ size: Math.max(8, wholeWords(bytes)), usage });
            if (data) this.#write(made, bytesOf(data));
            return made;
        });
        created.catch(() => {});
        this.#creations.set(buffer, created);
        return buffer;
    }

    /** @param {GPUBuffer[]} buffers */
    async check(buffers) {
        await Promise.all(buffers.map((buffer) => this.#creations.get(buffer)));
    }

    /** @param {(encoder: GPUCommandEncoder) => void} encode */
    async submit(encode) {
        const [, submitted] = this.#watch(() => {
            const encoder = this.device.createCommandEncoder();
            encode(encoder);
            this.device.queue.submit([encoder.finish()]);
        });
        await submitted;
    }

    /**
     * @param {GPUBuffer} buffer
     * @param {number} start
     * @param {number} bytes
     * @param {() => ArrayBufferView} target Asked for last, since a view of a module's memory may end while this waits.
     */
    async download(buffer, start, bytes, target) {
        await this.check([buffer]);
        const [skipped, usage] = [start % 4, GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST];
        const size = wholeWords(skipped + bytes);
        const [staging, created] = this.#watch(() => this.device.createBuffer({ size, usage }));
        try {
            const copied = this.submit((encoder) =>
                encoder.copyBufferToBuffer(buffer, start - skipped, staging, 0, size),
            );
            const mapped = staging.mapAsync(GPUMapMode.READ).catch(async (cause) => {
                await Promise.all([created, copied]);
                throw causedBy(
                    "Backend",
                    `cannot read from the GPU${this.#lost ? " that was lost" : ""}`,
                    this.#lost ?? cause,
                );
            });
            await Promise.all([created, copied, mapped]);
            bytesOf(target()).set(new Uint8Array(staging.getMappedRange(), skipped, bytes));
        } finally {
            staging.destroy();
        }
    }

    /**
     * @param {GPUBuffer} buffer
     * @param {Uint8Array} bytes
     */
    #write(buffer, bytes) {
        const whole = bytes.length - (bytes.length % 4);
        this.device.queue.writeBuffer(buffer, 0, bytes.buffer, bytes.byteOffset, whole);
        if (whole === bytes.length) return;
        const tail = new Uint8Array(4);
        tail.set(bytes.subarray(whole));
        this.device.queue.writeBuffer(buffer, whole, tail);
    }

    /**
     * What the commands give at once, and a promise that fails if the device refuses them.
     * @template T
     * @param {() => T} commands
     * @returns {[T, Promise<void>]}
     */
    #watch(commands) {
        for (const scope of ERROR_SCOPES) this.device.pushErrorScope(scope);
        let made, popped;
        try {
            made = commands();
        } finally {
            popped = Promise.all(ERROR_SCOPES.map(() => this.device.popErrorScope()));
        }
        const checked = popped.then(([internal, invalid, full]) => {
            if (this.#lost !== undefined) throw new KernelError("Backend", `the GPU was lost: ${this.#lost}`);
            if (full) throw new KernelError("Memory", `the GPU is out of memory: ${full.message}`);
            const error = invalid ?? internal;
            if (error) throw new KernelError("Backend", `WebGPU refused a command: ${error.message}`);
        });
        return [made, checked];
    }
}

/** @param {number} bytes */
function wholeWords(bytes) {
    return Math.ceil(bytes / 4) * 4;
}
