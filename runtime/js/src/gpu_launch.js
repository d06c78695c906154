// Runs a loop's shader on buffers, as docs/shaders.md specifies.

/* global GPUShaderStage */

import { hasSums } from "./description.js";
import { product } from "./dtypes.js";
import { KernelError, causedBy, faultError } from "./errors.js";
import { formulaValue } from "./formula.js";
import { runInBlocks } from "./gpu_sums.js";
import { forEachPosition, planNest } from "./nest.js";

/**
 * @import { Call } from "./call.js"
 * @import { Launch, Loop, Rule, Shader } from "./description.js"
 * @import { Gpu } from "./gpu.js"
 * @import { Block } from "./gpu_sums.js"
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
const STATUS_BYTES = 32;
const LEAST_WORK_BYTES = 64;
const FIRST_SCRATCH_BYTES = 16 << 20;
/** The most dispatches in one submission. */
const MAX_DISPATCHES = 64;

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
        const origin = bindings.map(() => 0);
        const run = async (/** @type {Block} */ { axes, sizes, coreStrides, offsets }) => {
            if (axes.some(({ size }) => size === 0)) return;
            const padded = [...new Array(SHADER_AXES).fill({ size: 1, strides: origin }), ...axes];
            /** @type {number[][]} */
            const starts = [];
            forEachPosition(
                axes.slice(0, -SHADER_AXES),
                bindings.map(({ first }, at) => first + offsets[at]),
                (firsts) => starts.push([...firsts]),
            );
            const job = { call: { ...call, sizes }, shader, bindings, coreStrides };
            for (const firsts of starts) await this.#launch(job, padded.slice(-SHADER_AXES), firsts);
        };
        if (!hasSums(call.kernel)) return run({ ...planNest(call), sizes: call.sizes, offsets: origin });
        return runInBlocks(call, (...at) => launchFor(call, shader, ...at).rule, this.#gpu.maxBytes, run);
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
        const { launch, rule } = launchFor(call, shader, positions, call.sizes);
        if (rule("too_long") > 0) {
            const problem = "one invocation would run for so long that the GPU might be lost";
            const advice = "`kernelc explain` shows any serial loop. Pass shorter cores, or use the CPU";
            throw new KernelError("Backend", `${problem}; ${advice}`);
        }
        const { layout, pipelines } = await this.#compile(call, shader, launch);
        const arrays = [...bindings.map(({ buffer }) => buffer), ...(await this.#constantsOf(call))];
        const places = firsts.flatMap((first, at) => [
            first,
            ...axes.map(({ strides }) => strides[at]),
            ...coreStrides[at],
        ]);

        // A shader that lacks scratch memory says how much it needs, and is run again.
        const most = this.#gpu.maxBytes;
        const fits = positions === 1 || (positions <= rule("max_positions") && rule("work_bytes") <= most);
        for (let needed = Math.max(rule("work_bytes"), shader.scratch ? FIRST_SCRATCH_BYTES : 0); fits;) {
            await this.#reserve(Math.min(needed, most));
            const words = [...sizes, this.#work.size, ...call.sizes, ...places];
            const status = await this.#dispatch(layout, pipelines, rule, words, arrays);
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
     * @param {(name: Rule) => number} rule
     * @param {number[]} words The parameter block, but for the words that tell one dispatch from another.
     * @param {GPUBuffer[]} arrays
     */
    async #dispatch(layout, pipelines, rule, words, arrays) {
        const [gpu, status] = [this.#gpu, new Uint8Array(STATUS_BYTES)];
        const [groups, atOnce] = [rule("workgroups"), rule("at_once")];
        const slices = Math.ceil(groups / atOnce);
        const count = rule("passes") * slices;
        const firstGroup = (/** @type {number} */ n) => (n % slices) * atOnce;
        const blockOf = (/** @type {number} */ n) => [
            ...words,
            0,
            Math.floor(n / slices),
            firstGroup(n),
            groups,
            0,
            0,
            1,
            0,
            0,
        ];
        const [size, alignment] = [
            16 * Math.ceil(blockOf(0).length / 4),
            gpu.device.limits.minUniformBufferOffsetAlignment,
        ];
        const pitch = alignment * Math.ceil(size / alignment);
        // A watchdog times a whole submission, so that has no more workgroups than one dispatch may.
        const together = Math.max(1, Math.min(MAX_DISPATCHES, Math.floor(atOnce / groups)));
        for (let first = 0; first < count; first += together) {
            const some = Array.from({ length: Math.min(together, count - first) }, (_, at) => first + at);
            const data = new Int32Array((some.length * pitch) / 4);
            some.forEach((n, at) => data.set(blockOf(n), (at * pitch) / 4));
            const blocks = gpu.createBuffer(data.byteLength, data);
            const resources = [{ buffer: blocks, size }, ...[this.#work, ...arrays].map((buffer) => ({ buffer }))];
            try {
                await gpu.check(resources.map(({ buffer }) => buffer));
                await gpu.submit((encoder) => {
                    if (first === 0) encoder.clearBuffer(this.#work, 0, STATUS_BYTES);
                    const pass = encoder.beginComputePass();
                    const entries = resources.map((resource, binding) => ({ binding, resource }));
                    const group = gpu.device.createBindGroup({ layout, entries });
                    some.forEach((n, at) => {
                        pass.setBindGroup(0, group, [at * pitch]);
                        for (const pipeline of pipelines) {
                            pass.setPipeline(pipeline);
                            pass.dispatchWorkgroups(Math.min(atOnce, groups - firstGroup(n)));
                        }
                    });
                    pass.end();
                });
            } finally {
                blocks.destroy();
            }
        }
        await gpu.download(this.#work, 0, STATUS_BYTES, () => status);
        return status.buffer;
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
                (type, binding) => ({
                    binding,
                    visibility: GPUShaderStage.COMPUTE,
                    buffer: { type, hasDynamicOffset: binding === 0 },
                }),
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
            const pipelines = await Promise.all(launch.entry_points.map((name) => known.get(name) ?? create(name)));
            launch.entry_points.forEach((name, at) => known.set(name, pipelines[at]));
            return { layout, pipelines };
        } catch (cause) {
            const found = (await module.getCompilationInfo()).messages.find(({ type }) => type === "error");
            const what = `the browser cannot compile the shader of ${loop.signature}`;
            throw causedBy("Backend", what, found ? `line ${found.lineNum}: ${found.message}` : cause);
        }
    }
}

/**
 * The launch for these sizes, and the values of its rules.
 * @param {Call} call
 * @param {Shader} shader
 * @param {number} positions
 * @param {number[]} sizes
 */
function launchFor({ loop }, shader, positions, sizes) {
    const launch = shader.launches.find(({ when }) => formulaValue(when, positions, sizes) > 0);
    if (!launch) throw new KernelError("Table", `the shader of ${loop.signature} has no launch for this call`);
    return { launch, rule: (/** @type {Rule} */ name) => formulaValue(launch[name], positions, sizes) };
}

/** @param {Loop} loop */
function hasConstants({ constants }) {
    return constants !== undefined && constants !== null;
}
