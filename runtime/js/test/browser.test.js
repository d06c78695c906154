// The host in Chromium: pages, workers, files and WebGPU.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { REPOSITORY, build } from "./support/build.js";
import { openPage, withPage } from "./support/chromium.js";
import { npyHeader, servedTable } from "./support/tables.js";

const routes = {
    build: build("runtime/js/test/kernels.k"),
    dispatch: build("tests/dispatch/kernels.k"),
    repository: REPOSITORY,
    small: servedTable(1000, 16),
    huge: servedTable(1_400_000, 1024),
    whole: (_, response) => response.end("the whole file, whatever was asked for"),
};
const { page, close } = await openPage(routes);
after(close);

const library = await page.evaluateHandle(async () => {
    const host = await import("/build/kernels.js");
    const failure = (promise) =>
        promise.then(
            () => "no error",
            (error) => `${error.kind}: ${error.message}`,
        );
    return { ...host, k: await host.load(), g: await host.loadGpu(), failure };
});
/** Runs a function in the page, with the host's exports, `k` on WebAssembly and `g` on WebGPU. */
const inPage = (body, argument) => library.evaluate(body, argument);

for (const [loader, kept] of [
    ["load", false],
    ["loadGpu", false],
    ["loadGpu", true],
]) {
    test(`the table of cases after ${loader}${kept ? ", with kept arrays" : ""}`, async () => {
        const outcomes = await page.evaluate(
            async (options) => {
                const host = await import("/dispatch/kernels.js");
                const { readCases, runCase } = await import("/repository/runtime/js/test/support/cases.js");
                // A device keeps its compiled shaders.
                const kernels = (window[options.loader] ??= await host[options.loader]());
                const all = [];
                for (const line of readCases(await (await fetch("/repository/tests/dispatch/cases.txt")).text())) {
                    const place =
                        options.kept && !line.startsWith("sized(int8")
                            ? (array) => host.keep(kernels, array)
                            : undefined;
                    all.push({ line, ...(await runCase(kernels, line, place)) });
                }
                return all;
            },
            { loader, kept },
        );
        assert.ok(outcomes.length > 300);
        const needsDoubles = ({ actual }) =>
            loader === "loadGpu" && /^Backend: \w+: WebGPU cannot run the loop .*(float64|complex128).*: /.test(actual);
        const wrong = outcomes.filter((outcome) => outcome.actual !== outcome.expected && !needsDoubles(outcome));
        assert.equal(wrong.map(({ line, actual }) => `${line}\n    ${actual}`).join("\n"), "");
    });
}

test("a worker runs kernels on both engines", async () => {
    const answer = await page.evaluate(() => {
        const script = `
            import { load, loadGpu } from "${location.origin}/build/kernels.js";
            const [k, g, x] = [await load(), await loadGpu(), Float32Array.of(1, 2)];
            postMessage([...k.axpy(2, x, x).data, ...(await g.axpy(3, x, x)).data]);`;
        const worker = new Worker(URL.createObjectURL(new Blob([script], { type: "text/javascript" })), {
            type: "module",
        });
        return new Promise(
            (resolve) => (worker.onmessage = worker.onerror = (event) => resolve(event.data ?? event.message)),
        );
    });
    assert.deepEqual(answer, [3, 6, 4, 8]);
});

test("files in memory, in a Blob and on a server stream alike", async () => {
    const sums = await inPage(async ({ Files, stream, k, g }) => {
        const [files, blob, all] = [new Files(), await (await fetch("/small")).blob(), []];
        for (const source of [await blob.arrayBuffer(), blob, "/small"]) {
            files.register("x.npy", source);
            for (const kernel of [k.total, g.total]) {
                const out = new Float32Array(1000);
                await Array.fromAsync(stream(kernel, [await files.open("x.npy")], { rows: 300, out }));
                all.push([...out]);
            }
        }
        return all;
    });
    assert.deepEqual(sums, Array(6).fill(Array.from({ length: 1000 }, (_, row) => row + 15)));
});

test("rows past 4 GiB come from a server and from a Blob", async () => {
    const header = [...npyHeader("{'descr': '<f4', 'fortran_order': False, 'shape': (1400000, 1024), }")];
    const rows = await inPage(async ({ Files, k }, start) => {
        const files = new Files();
        files.register("server", "/huge");
        // A Blob of Blobs shares their bytes.
        const part = new Blob([Float32Array.from({ length: 1024 * 1000 }, (_, at) => (at % 1024 ? 1 : at / 1024))]);
        files.register("blob", new Blob([Uint8Array.from(start), ...Array(1400).fill(part)]));
        const sums = async (name) => [...k.total(await (await files.open(name)).rows([1_399_999, 2])).data];
        return [await sums("server"), await sums("blob")];
    }, header);
    assert.deepEqual(rows, [
        [1_399_999 + 1023, 1025],
        [999 + 1023, 1025],
    ]);
    assert.equal(routes.huge.served, 2 * 4096);
});

test("a server that ignores ranges, or fails during a stream", async () => {
    let requests = 0;
    routes.tiring = (request, response) =>
        ++requests > 4 ? response.writeHead(500).end() : routes.small(request, response);
    const [ignored, failed, ends] = await inPage(async ({ Files, stream, k, failure }) => {
        const [files, seen] = [new Files(), []];
        files.register("a.npy", "/whole");
        files.register("b.npy", "/tiring");
        const pieces = stream(k.total, [await files.open("b.npy")], { rows: 100 });
        return [
            await failure(files.open("a.npy")),
            await failure(Array.fromAsync(pieces, ({ end }) => seen.push(end))),
            seen,
        ];
    });
    assert.match(ignored, /^Io: a.npy: cannot open it: the server ignores byte ranges/);
    assert.match(failed, /^Io: total: b.npy: cannot read rows 100 to 200: the server answered 500/);
    assert.deepEqual(ends, [100]);
});

test("a page cannot read a file: URL", async () => {
    const error = await inPage(({ load, failure }) => failure(load({ wasm: "file:///kernels.wasm" })));
    assert.match(error, /^Io: cannot fetch file:.*only Node can read a file: URL/);
});

test("a call on the GPU takes its inputs' shapes when it is made", async () => {
    const sums = await inPage(async ({ g }) => {
        const x = { data: Float32Array.of(1, 2, 3, 4, 5, 6), shape: [2, 3] };
        const call = g.total(x);
        x.shape.reverse();
        return [...(await call).data];
    });
    assert.deepEqual(sums, [6, 15]);
});

test("derivatives are the same on WebAssembly and on WebGPU", async () => {
    const shapes = [
        [[], [3], []],
        [[70], [41, 70], [41, 70]],
        [[5, 1], [300], [5, 300]],
        [[3, 1, 1], [2, 3, 6, 7], [7]],
        [[2, 1, 2, 1, 2, 1], [3, 1, 2, 1, 2], [2]],
        [[9], [9], [9]],
        [[3, 1], [0], [3, 0]],
    ];
    const found = await inPage(async ({ k, g, keep }, cases) => {
        const filled = (shape, element = (n) => 1 + (n % 3)) => {
            const length = shape.reduce((a, b) => a * b, 1);
            return { data: Float32Array.from({ length }, (_, n) => element(n)), shape };
        };
        const plain = ({ data, shape }) => ({ data: [...data], shape });
        const [wasm, gpu] = [[], []];
        for (const [a, x, cotangent] of cases.map((all) => all.map((shape) => filled(shape)))) {
            wasm.push([...k.scaled_vjp(a, x, cotangent), k.scaled_jvp(a, x, a, 1)].map(plain));
            const out = [a, x].map(({ shape }) =>
                keep(
                    g,
                    filled(shape, () => NaN),
                ),
            );
            await g.scaled_vjp(a, x, cotangent, { out });
            gpu.push([await out[0].read(), await out[1].read(), await g.scaled_jvp(a, x, a, 1)].map(plain));
        }
        const [roots] = await g.root_vjp(
            Float32Array.of(4, 25),
            filled([100, 2], () => 1),
            1,
        );
        return { wasm, gpu, roots: [...roots.data] };
    }, shapes);
    const gradients = [
        { data: [14], shape: [] },
        { data: [2, 4, 6], shape: [3] },
    ];
    assert.deepEqual(found.wasm[0], [...gradients, { data: [3, 8, 15], shape: [3] }]);
    assert.deepEqual(found.gpu, found.wasm);
    assert.deepEqual(found.roots.map(Math.round), [25, 10]);
});

test("arrays stay on the GPU, and calls run in order without being awaited", async () => {
    const values = await inPage(async ({ keep, zeros, g }) => {
        const source = Float32Array.of(1, 2, 3);
        const [x, y] = [keep(g, source), zeros(g, "float32", [3])];
        const calls = [g.axpy(1, x, y, { out: y }), y.read(), g.axpy(10, source, y, { out: y })];
        source.fill(0);
        x.free();
        const sum = await g.total(y, { keep: true });
        const counts = keep(g, Uint8Array.of(1, 2, 3, 4, 255));
        await g.bump(counts, 1);
        const arrays = [await calls[1], await y.read(), await sum.read(), await counts.read()];
        return [(await calls[2]) === y, "data" in sum, ...arrays.map(({ data }) => [...data])];
    });
    assert.deepEqual(values, [true, false, [1, 2, 3], [11, 22, 33], [66], [2, 3, 4, 5, 0]]);
});

test("the GPU agrees with WebAssembly on long cores, scratch memory and many axes", async () => {
    const pairs = await inPage(async ({ k, g }) => {
        const array = (Type, ...shape) => ({
            data: Type.from({ length: shape.reduce((a, b) => a * b) }, (_, at) => (at * 7) % 11),
            shape,
        });
        const all = [];
        for (const [name, ...parameters] of [
            ["total", array(Float32Array, 2, 100_003)],
            ["partial_sum", array(Int32Array, 300, 101), 77],
            ["partial_sum", array(Int32Array, 2_200_000), 2_199_999],
            ["axpy", 2, array(Float32Array, 2, 1, 3, 1, 2, 1), array(Float32Array, 2, 1, 2, 1, 3)],
        ]) {
            all.push(
                [k[name](...parameters), await g[name](...parameters)].map(({ data, shape }) => [shape, [...data]]),
            );
        }
        return all;
    });
    for (const [wasm, gpu] of pairs) assert.deepEqual(gpu, wasm);
});

test("loops share a buffer of constant arrays", async () => {
    const values = await inPage(async ({ k, g }) => {
        const results = [k.prime(Int8Array.of(0, 69)), await g.prime(Int8Array.of(0, 69))];
        return [...results, await g.prime(Int32Array.of(24))].map(({ data }) => [...data]);
    });
    assert.deepEqual(values, [[2, 349], [2, 349], [97]]);
});

test("scratch memory beyond a binding splits the call", async () => {
    const [wasm, gpu, error] = await inPage(async ({ loadGpu, k, failure }) => {
        // The local arrays of only three rows fit.
        const [limits, name] = [GPUSupportedLimits.prototype, "maxStorageBufferBindingSize"];
        const real = Object.getOwnPropertyDescriptor(limits, name);
        Object.defineProperty(limits, name, { get: () => 256 << 10 });
        const small = await loadGpu().finally(() => Object.defineProperty(limits, name, real));
        const data = Uint8Array.from({ length: 7 << 14 }, (_, at) => at % 251);
        const rows = { data, shape: [7, 1 << 14] };
        const results = [k.mirrored(rows), await small.mirrored(rows)];
        return [...results.map((result) => [...result.data]), await failure(small.mirrored(data))];
    });
    assert.deepEqual(gpu, wasm);
    assert.match(error, /^Memory: .*there is no memory for `wide`/);
});

test("errors on the GPU", async () => {
    const errors = await inPage(async ({ keep, zeros, loadGpu, k, g, failure }) => {
        const [kept, freed, foreign] = [g, g, await loadGpu()].map((kernels) => keep(kernels, Float32Array.of(1)));
        freed.free();
        const thrown = async (body) => body();
        return Promise.all(
            [
                g.halve(Int32Array.of(1, -1)),
                g.axpy(1, Float64Array.of(1), 1),
                g.total(freed),
                g.total(foreign),
                thrown(() => k.total(kept)),
                thrown(() => zeros(g, "int8", [2 ** 32])),
                loadGpu({ powerPreference: "most" }),
                g.halve(Int32Array.of(1)),
            ].map(failure),
        );
    });
    [
        /^Assertion: kernels.k:22:5: x is negative\n {4}assert x >= 0/,
        /^Backend: axpy: WebGPU cannot run the loop \.\.\. \* float64, .*: .*float64/,
        /^Argument: total: `x`: the array was freed/,
        /^Argument: total: an array belongs to another loadGpu/,
        /^Argument: total: an array is on a GPU/,
        /^Memory: an array has 4294967296 bytes, but this GPU binds \d+ at most/,
        /^Argument: WebGPU refused the options/,
        /^no error$/,
    ].forEach((pattern, at) => assert.match(errors[at], pattern));
});

test("a lost device is an error", async () => {
    const error = await inPage(async ({ loadGpu, failure }) => {
        const request = GPUAdapter.prototype.requestDevice;
        let device;
        GPUAdapter.prototype.requestDevice = async function (descriptor) {
            return (device = await request.call(this, descriptor));
        };
        const g = await loadGpu().finally(() => (GPUAdapter.prototype.requestDevice = request));
        device.destroy();
        return failure(g.then_(1));
    });
    assert.match(error, /^Backend: then: .*lost/);
});

test("with no adapter, loadGpu says so", async () => {
    const attempt = async () =>
        (await import("/build/kernels.js")).loadGpu().catch((error) => `${error.kind}: ${error.message}`);
    const error = await withPage(routes, (bare) => bare.evaluate(attempt), { webgpu: false });
    assert.match(error, /^Backend: WebGPU has no adapter/);
});
