// Runs loops for webassembly.py, in Chromium or in Node. A request and its answer are each a line of JSON.

import { createInterface } from "node:readline";

import { withPage } from "../../runtime/js/test/support/chromium.js";

/** Runs in the engine, and so names nothing outside itself. */
async function answer([command, variant, ...rest]) {
    globalThis.loops ??= {};
    if (command === "time") {
        const [call, start] = [globalThis.loops[variant], performance.now()];
        for (let n = 0; n < rest[0]; n++) call();
        return (performance.now() - start) / 1000;
    }
    const [name, encodedModule, encodedArena, offsets, dimensions, steps] = rest;
    const decode = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
    const [whole, arena] = [await WebAssembly.compile(decode(encodedModule)), decode(encodedArena)];
    const [inner] = WebAssembly.Module.customSections(whole, variant);

    const PAGE = 1 << 16;
    let [top, held] = [0, 0];
    const host = { allocate: (bytes) => (held++, (top += bytes) - bytes), release: () => --held || (top = scratch) };
    const { exports } = await WebAssembly.instantiate(inner ? await WebAssembly.compile(inner) : whole, { host });
    const tables = exports.memory.grow(512) * PAGE;
    const [base, scratch] = [tables + PAGE, tables + PAGE + arena.length];
    top = scratch;

    const words = [...offsets.map((offset) => base + offset), ...dimensions, ...steps];
    new BigInt64Array(exports.memory.buffer, tables).set(words.map(BigInt));
    const arrays = new Uint8Array(exports.memory.buffer, base, arena.length);
    arrays.set(arena);
    const [loop, sizes] = [exports[name], tables + 8 * offsets.length];
    globalThis.loops[variant] = () => {
        if (loop(tables, sizes, sizes + 8 * dimensions.length)) throw new Error(`${name} failed`);
    };
    globalThis.loops[variant]();
    return btoa(Array.from(arrays, (byte) => String.fromCharCode(byte)).join(""));
}

async function serve(run) {
    for await (const line of createInterface({ input: process.stdin })) {
        console.log(JSON.stringify(await run(JSON.parse(line))));
    }
}

if (process.argv[2] === "node") await serve(answer);
else await withPage({}, (page) => serve((request) => page.evaluate(answer, request)), { webgpu: false });
