// Runs a loop's shader on buffers, as docs/shaders.md specifies.

/* global GPUShaderStage */

import { product } from "./dtypes.js";
import { KernelError, causedBy, faultError } from "./errors.js";
import { forEachPosition, planNest } from "./nest.js";

/**
 * @import { Call } from "./call.js"
 * @import { Launch, Loop, Shader } from "./description.js"
 * @import { Gpu } from "./gpu.js"
 * @import { Axis } from "./nest.js"
 */

/**
 * An argument in the loop's dtype. `first` counts elements.
 * @typedef {{ buffer: GPUBuffer, first: number }} Binding
 * @typedef {{ call: Call, shader: Shader, bindings: Binding[], coreStrides: number[][] }} Job
 * @typedef {{ module: GPUShaderModule, layout: GPUBindGroupLayout, pipelines: Map<string, GPUComputePipeline> }} Program
 */

const SHADER_AXES = 4;
const MAX_POSITIONS = 2 ** 30;
const MAX_WORKGROUPS = 65535;
const STATUS_BYTES = 32;
const LEAST_WORK_BYTES = 64;
const FIRST_SCRATCH_BYTES = 16 << 20;

export class Launcher {
    #gpu;
    #work;
    /** @type {Map<Shader, Program>} */
    #programs = new Map();
    /** @type {Map<Loop, GPUBuffer>} */
    #constants = new Map();

    /** @param {Gpu} gpu */
    constructor(gpu) {
        this.#gpu = gpu;
        this.#work = gpu.createBuffer(LEAST_WORK_BYTES);
    }

    /**
     * The call's shader, if this GPU can run it.
     * @param {Call} call
     */
    shaderOf({ kernel, loop, shape, sizes }) {
        /** @param {string} why */
        const refusal = (why) => new KernelError("Backend", `WebGPU cannot run the loop ${loop.signature}: ${why}`);
        if (!loop.shader) throw refusal(loop.noShader ?? "it was built without a shader");
        const most = this.#gpu.device.limits.maxStorageBuffersPerShaderStage - (hasConstants(loop) ? 2 : 1);
        if (kernel.arguments.length > most) throw refusal(`this GPU binds at most ${most} parameters and results`);
        if (product(shape) > MAX_POSITIONS) throw refusal("the call has over 2^30 positions, so cut it with stream");
        if (sizes.some((size) => size >= MAX_POSITIONS)) throw refusal("a core dimension is not below 2^30");
        return loop.shader;
    }

    /**
     * @param {Call} call
     * @param {Shader} shader
     * @param {Binding[]} bindings
     */
    async run(call, shader, bindings) {
        const { axes, coreStrides } = planNest(call);
        /** @type {Axis} */
        const padding = { size: 1, strides: bindings.map(() => 0) };
        const inner = Array.from({ length: SHADER_AXES }, () => axes.pop() ?? padding).reverse();
        /** @type {number[][]} */
        const starts = [];
        forEachPosition(
            axes,
            bindings.map(({ first }) => first),
            (firsts) => starts.push([...firsts]),
        );
        for (const firsts of starts) await this.#launch({ call, shader, bindings, coreStrides }, inner, firsts);
    }

    /**
     * @param {Job} job
     * @param {Axis[]} axes
     * @param {number[]} firsts Where each argument starts.
     */
    async #launch(job, axes, firsts) {
        const { call, shader, bindings, coreStrides } = job;
        const sizes = axes.map(({ size }) => size);
        const positions = product(sizes);
        const core = Math.max(...call.kernel.arguments.map((own) => product(own.core.map((at) => call.sizes[at]))));
        const fits = (/** @type {Launch} */ launch) => core >= launch.minCore && positions <= launch.maxPositions;
        const launch = shader.launches.find(fits) ?? shader.launches[shader.launches.length - 1];
        const workgroups = Math.min(MAX_WORKGROUPS, Math.ceil(positions / launch.positions) * launch.workgroups);
        const { layout, pipelines } = await this.#compile(call, shader, launch);
        const arrays = [...bindings.map(({ buffer }) => buffer), ...(await this.#constantsOf(call))];
        const places = firsts.flatMap((first, at) => [
            first,
            ...axes.map(({ strides }) => strides[at]),
            ...coreStrides[at],
        ]);

        // A shader that lacks scratch memory says how much it needs, and is run again.
        const most = this.#gpu.maxBytes;
        for (let needed = shader.scratch ? FIRST_SCRATCH_BYTES : LEAST_WORK_BYTES; ;) {
            await this.#reserve(Math.min(needed, most));
            const words = [...sizes, this.#work.size, ...call.sizes, ...places];
            const status = await this.#dispatch(layout, pipelines, workgroups, words, arrays);
            const [fault, wanted] = new Uint32Array(status);
            if (!fault) return;
            if (wanted > most && positions > 1) break;
            if (Math.min(wanted, most) <= this.#work.size) {
                throw faultError(call.loop.faults[fault - 1], new BigInt64Array(status, 8, 2));
            }
            needed = wanted;
        }
        // Half as many positions need less.
        const cut = sizes.findIndex((size) => size > 1);
        const { size, strides } = axes[cut];
        for (const [start, end] of [
            [0, size >> 1],
            [size >> 1, size],
        ]) {
            const moved = firsts.map((first, at) => first + start * strides[at]);
            await this.#launch(
                job,
                axes.map((axis, at) => (at === cut ? { size: end - start, strides } : axis)),
                moved,
            );
        }
    }

    /**
     * The buffer of the shader's constant arrays, if it has one.
     * @param {Call} call
     */
    async #constantsOf({ kernel, loop }) {
        if (!hasConstants(loop)) return [];
        const owner = typeof loop.constants === "number" ? kernel.loops[loop.constants] : loop;
        let buffer = this.#constants.get(owner);
        if (!buffer) {
            const text = atob(String(owner.constants));
            const bytes = new Uint8Array(text.length);
            for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
            buffer = this.#gpu.createBuffer(bytes.length, bytes);
            await this.#gpu.check([buffer]);
            this.#constants.set(owner, buffer);
        }
        return [buffer];
    }

    /** @param {number} bytes */
    async #reserve(bytes) {
        if (bytes <= this.#work.size) return;
        const larger = this.#gpu.createBuffer(bytes);
        await this.#gpu.check([larger]);
        this.#work.destroy();
        this.#work = larger;
    }

    /**
     * Gives the status.
     * @param {GPUBindGroupLayout} layout
     * @param {GPUComputePipeline[]} pipelines
     * @param {number} workgroups
     * @param {number[]} words The parameter block.
     * @param {GPUBuffer[]} arrays
     */
    async #dispatch(layout, pipelines, workgroups, words, arrays) {
        const [gpu, status] = [this.#gpu, new Uint8Array(STATUS_BYTES)];
        const block = gpu.createBuffer(16 * Math.ceil(words.length / 4), new Int32Array(words));
        const buffers = [block, this.#work, ...arrays];
        try {
            await gpu.check(buffers);
            await gpu.submit((encoder) => {
                encoder.clearBuffer(this.#work, 0, STATUS_BYTES);
                const pass = encoder.beginComputePass();
                const entries = buffers.map((buffer, binding) => ({ binding, resource: { buffer } }));
                pass.setBindGroup(0, gpu.device.createBindGroup({ layout, entries }));
                for (const pipeline of pipelines) {
                    pass.setPipeline(pipeline);
                    pass.dispatchWorkgroups(workgroups);
                }
                pass.end();
            });
            await gpu.download(this.#work, 0, STATUS_BYTES, () => status);
            return status.buffer;
        } finally {
            block.destroy();
        }
    }

    /**
     * @param {Call} call
     * @param {Shader} shader
     * @param {Launch} launch
     */
    async #compile({ kernel, loop }, shader, launch) {
        const { device } = this.#gpu;
        let program = this.#programs.get(shader);
        if (!program) {
            const types = kernel.arguments.map(({ role }) => (role === "input" ? "read-only-storage" : "storage"));
            if (hasConstants(loop)) types.push("read-only-storage");
            const entries = /** @type {GPUBufferBindingType[]} */ (["uniform", "storage", ...types]).map(
                (type, binding) => ({ binding, visibility: GPUShaderStage.COMPUTE, buffer: { type } }),
            );
            const module = device.createShaderModule({ label: kernel.name, code: shader.wgsl });
            program = { module, layout: device.createBindGroupLayout({ entries }), pipelines: new Map() };
            this.#programs.set(shader, program);
        }
        const { module, layout, pipelines: known } = program;
        const create = (/** @type {string} */ entryPoint) =>
            device.createComputePipelineAsync({
                layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }),
                compute: { module, entryPoint },
            });
        try {
            const pipelines = await Promise.all(launch.entryPoints.map((name) => known.get(name) ?? create(name)));
            launch.entryPoints.forEach((name, at) => known.set(name, pipelines[at]));
            return { layout, pipelines };
        } catch (cause) {
            const found = (await module.getCompilationInfo()).messages.find(({ type }) => type === "error");
            const what = `the browser cannot compile the shader of ${loop.signature}`;
            throw causedBy("Backend", what, found ? `line ${found.lineNum}: ${found.message}` : cause);
        }
    }
}

/** @param {Loop} loop */
function hasConstants({ constants }) {
    return constants !== undefined && constants !== null;
}
