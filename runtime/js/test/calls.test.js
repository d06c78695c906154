// Calls in Node: what JavaScript adds to the shared table of cases.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { build } from "./support/build.js";
import { npyHeader } from "./support/tables.js";

const folder = build("runtime/js/test/kernels.k");
const { Files, KernelError, backend, keep, load, loadGpu, stream, zeros } = await import(`${folder}/kernels.js`);
const k = await load();
const counting = (length, Type = Float32Array) => Type.from({ length }, (_, at) => at);

async function stored(data, shape) {
    const files = new Files();
    files.register("x", new Blob([npyHeader(`{'descr': '<f4', 'fortran_order': False, 'shape': (${shape},)}`), data]));
    return files.open("x");
}

test("arrays in and out", () => {
    const expected = { data: Float32Array.of(5, 8), shape: [2], dtype: "float32" };
    assert.deepEqual(k.axpy(2, Float32Array.of(1, 2), Float32Array.of(3, 4)), expected);
    assert.deepEqual(k.total({ data: counting(7).subarray(1), shape: [2, 3] }).data, Float32Array.of(6, 15));
    assert.deepEqual(
        k.halve(Buffer.from([5])).map(({ dtype, data }) => [dtype, ...data]),
        [
            ["int32", 2],
            ["bool", 1],
        ],
    );
    const pixels = Uint8ClampedArray.of(255, 1);
    assert.equal(k.bump(pixels, 2), undefined);
    assert.deepEqual([...pixels], [1, 3]);
    assert.deepEqual([k.then_(1).data[0], k.__proto__(1).data[0]], [2, 3]);
});

test("a gradient has its parameter's shape", async () => {
    const [a, x] = [{ data: Float32Array.of(1, 2), shape: [2, 1] }, Float32Array.of(1, 2, 3)];
    const gradients = [
        { data: Float32Array.of(14, 14), shape: [2, 1], dtype: "float32" },
        { data: Float32Array.of(6, 12, 18), shape: [3], dtype: "float32" },
    ];
    assert.deepEqual(k.scaled_vjp(a, x, 1), gradients);
    assert.deepEqual(k.scaled_jvp(a, x, 1, 0).data, Float32Array.of(1, 4, 9, 1, 4, 9));

    const out = [{ data: Float32Array.of(NaN, NaN), shape: [2, 1] }, x];
    k.scaled_vjp(a, x, 1, { out });
    assert.deepEqual([out[0].data, x], [gradients[0].data, gradients[1].data]);
    assert.throws(() => k.scaled_vjp(x, x, 1, { out }), /a gradient has its parameter's/);
    await assert.rejects(stream(k.scaled_vjp, [2, await stored(x, 3), 1]).next(), /cannot stream/);
});

test("a size that only the body knows", () => {
    const limit = { data: Int32Array.of(0), shape: [] };
    assert.deepEqual(k.above([3, 1, 2], limit)[0], { data: Int32Array.of(3, 2), shape: [2], dtype: "int32" });
    assert.deepEqual([...k.above([3, 1, 2], limit, { out: new Int32Array(1) })[0].data], [3]);

    const x = keep(k, { data: Int32Array.of(1, 2, 3, 4), shape: [2, 1, 2] });
    const limits = { data: Int32Array.of(-1, 0, 1, 1, 2, 3), shape: [2, 3] };
    const rows = k.above(x, limits)[0].map((inner) => inner.map(({ data }) => data.join()));
    assert.deepEqual(rows.map(String), ["1,2,2,", "3,4,4,"]);
    assert.deepEqual([...limits.data], [0, 1, 2, 2, 3, 4]);
    assert.throws(() => k.above(x, limits, { keep: true }), /result 1 is ragged/);
});

test("large arrays pass through the module in pieces", async () => {
    const [fresh, rows] = [await load(), 300_001];
    const [x, y] = [{ data: counting(rows), shape: [rows, 1] }, Int16Array.of(0, 1, 2)];
    const expected = Float32Array.from({ length: 3 * rows }, (_, at) => 2 * Math.floor(at / 3) + (at % 3));
    assert.deepEqual(fresh.axpy(2, x, y).data, expected);
    assert.ok(zeros(fresh, "int8", []).data.buffer.byteLength < expected.byteLength);

    const shifted = counting(rows);
    fresh.axpy(1, shifted.subarray(0, -1), 0, { out: shifted.subarray(1) });
    assert.deepEqual(shifted.subarray(1), counting(rows - 1));
});

test("a kept array outlasts the memory's growth, and an old view of it is refused", async () => {
    const fresh = await load();
    const x = keep(fresh, Float32Array.of(1, 2));
    const old = x.data;
    const wide = fresh.axpy(x, { data: counting(1e6), shape: [1e6, 1] }, x.data, { keep: true });
    assert.equal(old.length, 0);
    assert.deepEqual([...x.data, ...wide.data.subarray(-2)], [1, 2, 1e6, 2e6]);
    assert.equal(fresh.axpy(2, x, x, { out: x }), x);
    assert.deepEqual(k.total(x).data, Float32Array.of(9));
    assert.throws(() => fresh.total(old), /total: `x`: its buffer was moved, or is a view from before/);
    x.free();
    x.free();
    assert.throws(() => fresh.total(x), { kind: "Argument", message: "total: `x`: the array was freed" });
    assert.deepEqual(zeros(fresh, "float32", [2]).data, Float32Array.of(0, 0));
});

test("scratch memory may grow the memory during a call", async () => {
    const fresh = await load();
    const x = keep(fresh, counting(1_000_001, Int32Array).reverse());
    const [before, out] = [x.data, zeros(fresh, "int32", [])];
    assert.equal(fresh.median(x, { out: { data: out.data, shape: [] } }).data[0], 500_000);
    assert.deepEqual([before.length, out.data[0]], [0, 500_000]);
});

test("arrays above 2 GiB are addressed, and 4 GiB is the limit", async () => {
    const fresh = await load();
    const filler = zeros(fresh, "float32", [2 ** 29]);
    const x = keep(fresh, Int32Array.of(5, 1, 3));
    assert.ok(x.data.byteOffset > 2 ** 31);
    assert.equal(fresh.median(x).data[0], 3);
    assert.throws(() => zeros(fresh, "float32", filler.shape), {
        kind: "Memory",
        message: /cannot allocate 2147483648/,
    });
});

test("an error has its source line, and no call leaks memory", async () => {
    const fresh = await load();
    const nextAddress = () => {
        const probe = zeros(fresh, "int8", [1 << 16]);
        const address = probe.data.byteOffset;
        probe.free();
        return address;
    };
    const first = nextAddress();
    const source = '    assert x >= 0, "x is negative"';
    assert.throws(() => fresh.halve([1, -1], { keep: true }), {
        constructor: KernelError,
        kind: "Assertion",
        message: `kernels.k:22:5: x is negative\n${source}`,
        location: { file: "kernels.k", line: 22, column: 5, source },
    });
    fresh.median(counting(5000, Int16Array));
    assert.equal(nextAddress(), first);
});

test("malformed arguments", () => {
    const data = new Float32Array(4);
    const endless = [];
    endless.push(endless);
    for (const [values, message] of [
        [[], "it has 1 parameter (`x`), but got 0 arguments"],
        [[data, data], "it has 1 parameter (`x`), but got 2 arguments; an output is passed as { out }"],
        [[data, { output: data }], "there is no option `output`; the options are out, sizes, keep"],
        [[data, { out: [data, data] }], "it has 1 result, but `out` has 2"],
        [[data, { out: 0 }], "the result is written to, but is read-only"],
        [[data, { sizes: { N: -1 } }], "N is given as -1, which is not a size"],
        [[undefined], /`x`: expected a number, a list, a typed array or \{ data, shape \}, but got undefined/],
        [[Promise.resolve(data)], /but got a Promise/],
        [[["1"]], /but got the string "1"/],
        [[[[1], [1, 2]]], "`x`: its lists differ in length or depth"],
        [[[data, data]], "`x`: a list holds numbers, not arrays; pass one array as { data, shape }"],
        [[[[1], k.total(data)]], /a list holds numbers, not arrays/],
        [[{ data, shape: Int32Array.of(2, 2) }], "`x`: a shape is a list of sizes, not an Int32Array"],
        [[{ data, shape: [4n] }], "`x`: a shape is a list of sizes, not [4n]"],
        [[endless], "`x`: an array has 65 dimensions, and the limit is 64"],
        [[new DataView(data.buffer)], "`x`: its data is a DataView, not a typed array"],
        [[{ data, shape: [2, 3] }], "`x`: the shape (2, 3) needs 6 elements, not 4"],
        [[{ data, shape: [-2, -2] }], "`x`: a shape is a list of sizes, not [-2,-2]"],
        [[{ data, dtype: "float64" }], "`x`: float64 is held in Float64Array, not in Float32Array"],
        [[{ data, dtype: "f4" }], /there is no dtype `f4`/],
        [[{ data, shape: [2, 2], strides: [1, 2] }], "`x`: it has strides, but arrays are in C order"],
    ]) {
        const expected = typeof message === "string" ? `total: ${message}` : message;
        assert.throws(() => k.total(...values), { kind: "Argument", message: expected });
    }
    assert.throws(() => k.total([2n ** 64n]), { kind: "Overflow" });
    assert.throws(() => keep({}, data), /expected what this module's load or loadGpu gave/);
    assert.throws(
        () => k.axpy(1, { re: 1, im: 1 }, 1),
        /The loops are:\n {2}\.\.\. \* float32, .*\n {2}\.\.\. \* float64, .*$/,
    );
});

test("a number that is out of range is named as the cause", () => {
    const counts = new Uint8Array(2);
    for (const by of [300, [1, 300]]) {
        assert.throws(() => k.bump(counts, by), /takes `by`: .*\n`by`: the number 300 does not fit uint8$/s);
    }
    assert.throws(() => k.bump(new Int8Array(2), 300), /int8 \(an inout is never cast\).*void$/s);
});

test("-0 keeps its sign as a float, and is 0 to a kernel of integers", () => {
    assert.deepEqual(k.axpy(1, -0, -0).data, Float64Array.of(-0));
    assert.deepEqual(k.then_([-0, 1]).data, Int32Array.of(1, 2));
    assert.throws(() => k.then_([-0, 0.5]), { kind: "Type" });
});

test("a stream cuts what has rows, and shares the rest", async () => {
    const [x, w] = [await stored(counting(14), [7, 2]), await stored(Float32Array.of(1, 100), [2])];
    const pieces = [];
    for await (const { start, end, result } of stream(k.project, [x, w], { rows: 3 }))
        pieces.push([start, end, ...result.data]);
    assert.deepEqual(pieces, [
        [0, 3, 100, 302, 504],
        [3, 6, 706, 908, 1110],
        [6, 7, 1312],
    ]);

    const fresh = await load();
    const [out, column] = [zeros(fresh, "float32", [7, 2]), [[0], [1], [2], [3], [4], [5], [6]]];
    // Each piece makes the memory grow under the output.
    for await (const { end } of stream(fresh.axpy, [column, w, x], { rows: 2, out })) zeros(fresh, "int8", [end << 20]);
    assert.deepEqual(out.data, fresh.axpy(column, await w.read(), await x.read()).data);
});

test("what a stream refuses", async () => {
    const x = await stored(counting(6), [3, 2]);
    await assert.rejects(stream(k.project, [x, counting(3)]).next(), {
        kind: "Shape",
        message: /^project: the size N/,
    });
    await assert.rejects(stream(k.total, [counting(3)]).next(), /no outer dimension to stream over/);
    await assert.rejects(stream(k.total, [x], { rows: 0 }).next(), /`rows` is 0, not a positive integer/);
    await assert.rejects(stream(k.axpy, [1, 1, x], { out: x }).next(), /the result is written to, but is read-only/);
    await assert.rejects(stream(Math.abs, [x]).next(), /stream takes a kernel/);
    assert.throws(() => k.total(x), { message: "total: `x` is in a file: read it first, or use stream" });
    assert.equal((await stream(k.total, [await stored(counting(0), [0, 2])]).next()).done, true);
});

test("where the module comes from", async () => {
    const bytes = readFileSync(`${folder}/kernels.wasm`);
    for (const wasm of [bytes, new Response(bytes), new WebAssembly.Module(bytes), "kernels.wasm"]) {
        assert.equal((await load({ wasm })).then_(1).data[0], 2);
    }
    assert.equal(backend(await load({ variant: "simd128" })), "simd128");
    await assert.rejects(load({ variant: "avx2" }), /there is no variant `avx2`/);
    await assert.rejects(load({ wasm: "missing.wasm" }), { kind: "Io", message: /cannot fetch file:.*missing.wasm/ });
    await assert.rejects(load({ wasm: new Response("", { status: 404 }) }), /the server answered 404/);
    await assert.rejects(load({ wasm: new Response("<!doctype html>") }), /the module is not WebAssembly/);
    await assert.rejects(load({ wasm: Promise.resolve(bytes) }), { kind: "Argument", message: /is a Promise/ });
    await assert.rejects(load({ wasm: "http://[" }), { kind: "Io", message: /Invalid URL/ });
    await assert.rejects(load({ wasm: bytes.subarray(0, 99) }), { kind: "Backend", message: /cannot compile/ });
    await assert.rejects(load({ wasm: bytes.subarray(0, 8) }), {
        kind: "Table",
        message: /not the one that was built/,
    });
    await assert.rejects(loadGpu(), { kind: "Backend", message: /WebGPU is not available here/ });
});
