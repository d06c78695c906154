// Files by name: both formats from every kind of source, and what goes wrong with them.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, truncateSync, writeFileSync } from "node:fs";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import { castElements } from "../src/casts.js";
import { DTYPE_NAMES, newDense } from "../src/dtypes.js";
import { Files } from "../src/files.js";
import { REPOSITORY, temporaryFolder } from "./support/build.js";
import { sendRange, serve } from "./support/server.js";
import { npyHeader, servedTable } from "./support/tables.js";

const folder = temporaryFolder();
execFileSync(process.env.PYTHON ?? "python3", [`${REPOSITORY}/runtime/js/test/support/fixtures.py`, folder]);
const routes = { files: folder };
const server = await serve(routes);
after(server.close);

const bytesOf = (name) => Uint8Array.from(readFileSync(`${folder}/${name}`));
const SOURCES = {
    memory: bytesOf,
    "a Blob": (name) => new Blob([bytesOf(name)]),
    "a server": (name) => `${server.origin}/files/${name}`,
    "a disk": (name) => pathToFileURL(`${folder}/${name}`),
};

function holding(source) {
    const files = new Files();
    files.register("x", source);
    return files;
}

function counting(dtype, values = Array.from({ length: 24 }, (_, n) => n), shape = [2, 3, 4]) {
    const array = newDense(dtype, shape);
    castElements(Uint8Array.from(values), dtype === "bool" ? "bool" : "uint8", array.data, dtype);
    if (dtype === "bool") array.data.set(values.map(Boolean));
    return array;
}

function safetensors(header, data = []) {
    const text = new TextEncoder().encode(typeof header === "string" ? header : JSON.stringify(header));
    return Uint8Array.from([...new Uint8Array(BigUint64Array.of(BigInt(text.length)).buffer), ...text, ...data]);
}

for (const [where, source] of Object.entries(SOURCES)) {
    test(`what NumPy and safetensors write loads from ${where}`, async () => {
        const load = (name) => holding(source(name)).load("x");
        const tensors = holding(source("all.safetensors"));
        for (const dtype of DTYPE_NAMES.filter((name) => name !== "bfloat16")) {
            for (const kind of ["", "-fortran", "-big"]) {
                assert.deepEqual(await load(`${dtype}${kind}.npy`), counting(dtype), dtype + kind);
            }
            if (dtype !== "complex128") assert.deepEqual(await tensors.load("x", dtype), counting(dtype));
        }
        assert.equal((await tensors.list("x")).length, 13);
        for (const major of [2, 3]) assert.deepEqual(await load(`version-${major}.npy`), counting("int32"));
        assert.deepEqual(await load("scalar.npy"), { data: Float64Array.of(2.5), shape: [], dtype: "float64" });
        assert.deepEqual(await load("empty.npy"), newDense("float32", [0, 3]));
    });

    test(`rows are read from ${where}`, async () => {
        const stored = await holding(source("int16-big.npy")).open("x");
        const row = (n) => Array.from({ length: 12 }, (_, at) => 12 * n + at);
        assert.deepEqual(await stored.slice(1, 2), counting("int16", row(1), [1, 3, 4]));
        assert.deepEqual(await stored.slice(1), await stored.slice(1, 2));
        assert.deepEqual(await stored.slice(), await stored.read());
        assert.deepEqual(await stored.rows([1, 0n, 1]), counting("int16", [1, 0, 1].flatMap(row), [3, 3, 4]));
        assert.deepEqual(await stored.slice(2, 2), newDense("int16", [0, 3, 4]));
        assert.deepEqual(await stored.rows([]), newDense("int16", [0, 3, 4]));
    });
}

test("a buffer is moved, and its arrays are views of it", async () => {
    const bytes = bytesOf("float32.npy");
    const files = holding(bytes.buffer);
    assert.equal(bytes.length, 0);
    assert.equal((await files.load("x")).data.buffer, (await files.load("x")).data.buffer);
    assert.throws(() => holding(bytes), { kind: "Argument", message: "x: its buffer has already been moved" });
    assert.throws(() => holding(new Uint8Array(9).subarray(1)), /only a whole buffer can be moved/);
    assert.throws(() => holding("data/table.npy"), { kind: "Argument", message: /pathToFileURL/ });
    assert.throws(() => holding(7), { message: "x: expected an ArrayBuffer, a Blob or a URL, but got 7" });
});

test("an unpadded header, bfloat16, and a Python 2 shape", async () => {
    const header = '{"ab":{"dtype":"BF16","shape":[1],"data_offsets":[0,2]}} ';
    assert.equal(header.length % 2, 1);
    const expected = { data: Uint16Array.of(0x3f80), shape: [1], dtype: "bfloat16" };
    assert.deepEqual(await holding(safetensors(header, [0x80, 0x3f])).load("x"), expected);
    const old = new Blob([npyHeader(`{"shape": (2L, 0L), "fortran_order": False, "descr": "|u1"}`)]);
    assert.deepEqual(await holding(old).load("x"), newDense("uint8", [2, 0]));
});

test("a Blob is read in several chunks", async () => {
    const data = new Uint32Array(5_000_000).map((_, at) => at);
    const header = npyHeader(`{'descr': '<u4', 'fortran_order': False, 'shape': (${data.length},)}`);
    assert.deepEqual((await holding(new Blob([header, data])).load("x")).data, data);
});

test("chosen rows of a table past 4 GiB are fetched alone", async () => {
    routes.table = servedTable(1_400_000, 1024);
    const stored = await holding(`${server.origin}/table`).open("x");
    const indices = [1_399_999, 3, 1_048_576, 4, 3];
    const { data, shape } = await stored.rows(indices);
    assert.deepEqual([shape, indices.map((_, at) => data[1024 * at])], [[5, 1024], indices]);
    assert.equal(routes.table.served, 4 * 4096);
});

test("a flat array has the order of its file", async () => {
    const open = (name) => holding(bytesOf(name)).open("x");
    const [c, fortran, scalar] = await Promise.all(["int8.npy", "int8-fortran.npy", "scalar.npy"].map(open));
    assert.deepEqual([c.fortranOrder, ...(await c.flat().slice(1, 4)).data], [false, 1, 2, 3]);
    assert.deepEqual([fortran.fortranOrder, ...(await fortran.flat().slice(1, 4)).data], [true, 12, 4, 16]);
    assert.deepEqual((await scalar.flat().read()).shape, [1]);
});

test("names and rows that are not there", async () => {
    const files = holding(bytesOf("all.safetensors"));
    await assert.rejects(files.load("y"), { kind: "NotFound", message: /registered as `y`; the files are: `x`$/ });
    await assert.rejects(files.load("x"), /x: name an array; it holds `uint64`, .* and 1 more$/);
    await assert.rejects(files.load("x", "__metadata__"), /x: there is no array `__metadata__`/);
    const stored = await files.open("x", "int8");
    for (const row of [2, -1, 0.5]) await assert.rejects(stored.rows([row]), { kind: "Index" });
    await assert.rejects(stored.rows(1), { message: "x: expected a list of rows, but got 1" });
    await assert.rejects(stored.slice(0.5), { message: "x: a row's number is an integer, not 0.5" });
    await assert.rejects(stored.slice(1, 3), { message: "x: rows 1 to 3 are out of bounds for size 2" });
    await assert.rejects((await holding(bytesOf("int8-fortran.npy")).open("x")).rows([0]), /in Fortran order/);
    await assert.rejects((await holding(bytesOf("scalar.npy")).open("x")).slice(0, 0), /no dimensions/);
    files.unregister("x");
    await assert.rejects(files.list("x"), /the files are: none$/);
});

test("damaged and unsupported files", async () => {
    const npy = (entries) => npyHeader(`{'descr': '<f4', 'fortran_order': False, ${entries}}`);
    const tensor = (fields) => safetensors({ a: { dtype: "F32", shape: [1], data_offsets: [0, 4], ...fields } });
    for (const [bytes, message] of [
        [bytesOf("objects.npy"), /pickled Python objects/],
        [bytesOf("records.npy"), /structured dtypes/],
        [bytesOf("text.npy"), /the dtype "<U1" is not supported/],
        [bytesOf("int8.npy").with(6, 4), /version 4.0 is unknown/],
        [bytesOf("version-2.npy").with(11, 1), /the header claims \d+ bytes/],
        [npy(""), /the header lacks 'shape'/],
        [npy("'shape': (-1,)"), /the header is damaged at "'shape': \(-1,\)"/],
        [npy("'shape': True"), /'shape' is True/],
        [npy("'shape': (), 'extra': True"), /unknown key "extra"/],
        [npy("'shape': (4294967296, 4294967296, 0)"), /is too large/],
        [npy("'shape': (3,)"), /truncated: the array would end at byte 140, but there are only 128/],
        [safetensors("{oops"), /the header is damaged/],
        [safetensors({ a: null }), /the dtype undefined is not supported/],
        [tensor({ dtype: "F8_E4M3" }), /the tensor `a`: the dtype "F8_E4M3" is not supported/],
        [tensor({ shape: [-1] }), /its "shape" is not a list of sizes/],
        [tensor({ data_offsets: [0, 8] }), /1 \* float32 takes 4 bytes, but its "data_offsets" are \[0, 8\]/],
        [tensor({}), /truncated: the array/],
        [safetensors('{"a": {"dtype": "U8"}, "\\u0061": {"dtype": "U8"}}'), /several tensors are named `a`/],
        [new TextEncoder().encode("<!doctype html>"), /not a .npy or safetensors file/],
        [new TextEncoder().encode("1,2\n"), /not a .npy or safetensors file/],
    ]) {
        await assert.rejects(holding(bytes).load("x"), { kind: "Io", message });
    }
});

test("a file that is cut short or changed anywhere loads or fails cleanly", async () => {
    for (const whole of [
        bytesOf("int8.npy"),
        safetensors({ a: { dtype: "U8", shape: [1], data_offsets: [0, 1] } }, [7]),
    ]) {
        for (let at = 0; at < whole.length; at++) {
            await assert.rejects(holding(whole.slice(0, at)).load("x"), { kind: "Io" });
            for (const byte of [0, 44, 57, 255]) {
                await holding(whole.with(at, byte))
                    .load("x")
                    .catch((error) => assert.equal(error.name, "KernelError"));
            }
        }
    }
});

test("servers that fail, ignore ranges or send too little", async () => {
    const bytes = bytesOf("float64.npy");
    const honest = (request, response) =>
        sendRange(request, response, bytes.length, (from, to) => [bytes.subarray(from, to)]);
    const partial = (headers, body) => (_, response) => response.writeHead(206, headers).end(body);
    const range = { "Content-Range": "bytes 128-319/320" };
    for (const [handler, message] of [
        [(_, response) => response.end(bytes), /x: cannot read the array: the server ignores byte ranges/],
        [(_, response) => response.writeHead(503).end(), /the server answered 503 for bytes 128-319/],
        [(_, response) => response.destroy(), /x: cannot read the array: /],
        [
            (_, response) => response.writeHead(206, range).write("cut", () => response.destroy()),
            /cannot read the array: /,
        ],
        [partial(range, bytes.subarray(128, 200)), /got only 72 of 192 bytes from byte 128/],
        [partial(range, bytes), /got more than the 192 bytes/],
        [partial({}, bytes), /no Content-Range/],
        [partial({ "Content-Range": "bytes 0-191/320" }), /asked for bytes 128-319, but sent "bytes 0-191\/320"/],
        [partial({ ...range, ETag: '"2"' }, bytes.subarray(128)), /it has changed on the server/],
    ]) {
        routes.moody = honest;
        const stored = await holding(`${server.origin}/moody`).open("x");
        routes.moody = handler;
        await assert.rejects(stored.read(), { kind: "Io", message });
    }
    const files = holding(new Request(`${server.origin}/later`, { headers: { "X-Who": "me" } }));
    await assert.rejects(files.open("x"), { message: "x: cannot open it: the server answered 404 for bytes 0-0" });
    routes.later = (request, response) =>
        request.headers["x-who"] === "me" ? honest(request, response) : response.destroy();
    assert.deepEqual(await files.load("x"), counting("float64"));
});

test("a file on disk that shrinks", async () => {
    writeFileSync(`${folder}/shrinks.npy`, bytesOf("int8.npy"));
    const stored = await holding(SOURCES["a disk"]("shrinks.npy")).open("x");
    truncateSync(`${folder}/shrinks.npy`, 130);
    await assert.rejects(stored.read(), { kind: "Io", message: /got only 2 of 24 bytes/ });
});
