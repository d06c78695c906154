// The other end of browser.rs. It prints the path of a socket, on which a request and its answer are lines of JSON.
// The page is served the folder that the socket is in.

import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";

import { temporaryFolder } from "../../../runtime/js/test/support/build.js";
import { openPage } from "../../../runtime/js/test/support/chromium.js";

/** It only ends a shader that would never compile or return. */
const PATIENCE_SECONDS = 60;

/** Runs in the page, and so names nothing outside itself. `state` lasts as long as one connection. */
async function answer([state, line]) {
    const containers = {
        bool: Uint8Array,
        int8: Int8Array,
        uint8: Uint8Array,
        int16: Int16Array,
        uint16: Uint16Array,
        int32: Int32Array,
        uint32: Uint32Array,
        int64: BigInt64Array,
        uint64: BigUint64Array,
        float16: Uint16Array,
        bfloat16: Uint16Array,
        float32: Float32Array,
        float64: Float64Array,
        complex64: Float32Array,
        complex128: Float64Array,
    };
    function decode({ dtype, shape, bytes, literal }) {
        const data = new containers[dtype](Uint8Array.from(bytes).buffer);
        if (!literal) return { dtype, shape, data };
        const values = data.values();
        const next = () => values.next().value;
        const number = { bool: () => next() !== 0, complex128: () => ({ re: next(), im: next() }) }[dtype] ?? next;
        const nest = ([size, ...rest]) =>
            size === undefined ? number() : Array.from({ length: size }, () => nest(rest));
        return nest(shape);
    }
    function encode({ dtype, shape, data }) {
        return { dtype, shape, bytes: [...new Uint8Array(data.buffer, data.byteOffset, data.byteLength)] };
    }

    const { folder, kernel, inputs, like, updated, gpu } = JSON.parse(line);
    try {
        if (folder) {
            const { load, loadGpu } = await import(`/built/${folder}/test.js`);
            [state.wasm, state.gpu] = [await load(), await loadGpu()];
            return "null";
        }
        const parameters = inputs.map(decode);
        const options = like.length > 0 ? { out: like.map(decode) } : {};
        const results = (await (gpu ? state.gpu : state.wasm)[kernel](...parameters, options)) ?? [];
        return JSON.stringify([results, updated.map((at) => parameters[at])].flat().map(encode));
    } catch ({ kind, message, location }) {
        // A fault's message has its place before it, and its source line after.
        const place = location && `${location.file}:${location.line}:${location.column}: `;
        const bare = place ? message.slice(place.length, message.lastIndexOf("\n")) : message;
        return JSON.stringify({ kind, message: bare, location });
    }
}

const root = temporaryFolder();
let browser = openPage({ built: root });

/** A stuck shader holds up the whole browser, so the tests after it get a new one. */
async function converse(socket) {
    const used = browser;
    const { page, close } = await used;
    const state = await page.evaluateHandle(() => ({}));
    for await (const line of createInterface({ input: socket })) {
        const late = setTimeout(1000 * PATIENCE_SECONDS, undefined, { ref: false });
        const reply = await Promise.race([page.evaluate(answer, [state, line]), late]);
        if (reply === undefined) {
            if (browser === used) browser = close().then(() => openPage({ built: root }));
            throw new Error(`the browser gave no answer in ${PATIENCE_SECONDS} s`);
        }
        socket.write(`${reply}\n`);
    }
    await state.dispose();
}

const server = createServer((socket) => {
    socket.on("error", () => socket.destroy());
    converse(socket).catch(({ message }) => socket.end(`${JSON.stringify({ kind: "Backend", message })}\n`));
});
await browser;
await once(server.listen(join(root, "socket")), "listening");
console.log(server.address());
await once(process.stdin.resume(), "end");
server.close();
await (await browser).close();
