// Where a file's bytes are: in memory, in a Blob, behind a server's byte ranges, or on Node's disk.

import { KernelError, causedBy, valueText } from "./errors.js";
import { isDetached } from "./operands.js";

/**
 * @typedef {object} Source
 * @property {() => Promise<number>} size
 * @property {(start: number, into: Uint8Array) => Promise<number>} read Gives how many bytes there were.
 * @property {Uint8Array} [resident] All the bytes, if they are in memory.
 */

const BLOB_CHUNK_BYTES = 16 << 20;
const CHUNK_BYTES = 1 << 19;
/** @type {ArrayBuffer[]} */
const spareChunks = [];

/**
 * @param {unknown} source
 * @returns {Source}
 */
export function toSource(source) {
    if (source instanceof ArrayBuffer || source instanceof Uint8Array) return memorySource(source);
    if (source instanceof Blob) return blobSource(source);
    if (source instanceof Request) return serverSource(source);
    if (source instanceof URL || typeof source === "string") {
        return String(source).startsWith("file:") ? diskSource(new URL(source)) : serverSource(toRequest(source));
    }
    throw new KernelError("Argument", `expected an ArrayBuffer, a Blob or a URL, but got ${valueText(source)}`);
}

/** @returns {Promise<typeof import("node:fs/promises")>} */
export function nodeFiles() {
    // A variable hides the name from bundlers, which would look for it on behalf of a browser.
    const name = "node:fs/promises";
    return import(/* webpackIgnore: true */ /* @vite-ignore */ name).catch((cause) => {
        throw new Error("only Node can read a file: URL, so serve the file over HTTP", { cause });
    });
}

/**
 * A relative address is resolved now, since the page's own may change.
 * @param {URL | string} address
 */
function toRequest(address) {
    try {
        return new Request(address);
    } catch (cause) {
        throw causedBy("Argument", "expected a URL, such as Node's pathToFileURL makes of a path", cause);
    }
}

/**
 * @param {ArrayBuffer | Uint8Array} source
 * @returns {Source}
 */
function memorySource(source) {
    const buffer = source instanceof Uint8Array ? source.buffer : source;
    if (isDetached(buffer)) throw new KernelError("Argument", "its buffer has already been moved");
    if (source.byteLength !== buffer.byteLength) {
        throw new KernelError(
            "Argument",
            "only a whole buffer can be moved; register new Blob([bytes]) to copy a part",
        );
    }
    let resident;
    try {
        resident = new Uint8Array(structuredClone(buffer, { transfer: [/** @type {ArrayBuffer} */ (buffer)] }));
    } catch (cause) {
        throw causedBy("Argument", "its buffer cannot be moved", cause);
    }
    return {
        resident,
        size: async () => resident.length,
        async read(start, into) {
            const part = resident.subarray(start, start + into.length);
            into.set(part);
            return part.length;
        },
    };
}

/**
 * @param {Blob} blob
 * @returns {Source}
 */
function blobSource(blob) {
    return {
        size: async () => blob.size,
        // Not `drain`: in Chromium, reading a Blob's stream into one's own buffer has stalled on long runs.
        async read(start, into) {
            let filled = 0;
            for (let at = 0; at < into.length && filled === at; at += BLOB_CHUNK_BYTES) {
                const part = blob.slice(start + at, start + Math.min(at + BLOB_CHUNK_BYTES, into.length));
                const chunk = new Uint8Array(await part.arrayBuffer());
                into.set(chunk, at);
                filled += chunk.length;
            }
            return filled;
        },
    };
}

/**
 * @param {URL} url
 * @returns {Source}
 */
function diskSource(url) {
    return {
        size: async () => (await (await nodeFiles()).stat(url)).size,
        async read(start, into) {
            const file = await (await nodeFiles()).open(url);
            try {
                let filled = 0;
                while (filled < into.length) {
                    const { bytesRead } = await file.read(
                        into,
                        filled,
                        Math.min(into.length - filled, 1 << 30),
                        start + filled,
                    );
                    if (bytesRead === 0) break;
                    filled += bytesRead;
                }
                return filled;
            } finally {
                await file.close();
            }
        },
    };
}

/**
 * @param {Request} request
 * @returns {Source}
 */
function serverSource(request) {
    /** @type {string | undefined} */
    let firstVersion;
    /** @type {(start: number, into: Uint8Array) => Promise<{ size: number, filled: number }>} */
    const fetchRange = async (start, into) => {
        const headers = new Headers(request.headers);
        const asked = `${start}-${start + into.length - 1}`;
        headers.set("Range", `bytes=${asked}`);
        const response = await fetch(request, { headers, cache: "no-store" });
        try {
            const size = rangedSize(response, asked);
            const version = [size, response.headers.get("ETag"), response.headers.get("Last-Modified")].join();
            if (version !== (firstVersion ??= version))
                throw new Error("it has changed on the server: register it again");
            return { size, filled: response.body ? await drain(response.body, into) : 0 };
        } finally {
            // A server that ignores the range would otherwise go on to send the whole file.
            if (!response.bodyUsed) response.body?.cancel().catch(() => {});
        }
    };
    return {
        size: async () => (await fetchRange(0, new Uint8Array(1))).size,
        read: async (start, into) => (await fetchRange(start, into)).filled,
    };
}

/**
 * The whole file's size, if the response is the range that was asked for.
 * @param {Response} response
 * @param {string} asked
 */
function rangedSize({ status, headers }, asked) {
    if (status === 200)
        throw new Error("the server ignores byte ranges: fetch the file, and register its buffer or Blob");
    if (status !== 206) throw new Error(`the server answered ${status} for bytes ${asked}`);
    const range = headers.get("Content-Range");
    if (range === null) throw new Error("the server sent no Content-Range, or does not expose it to this origin");
    const [, sent, size] = /^bytes (\d+-\d+)\/(\d+)$/.exec(range) ?? [];
    if (sent !== asked) throw new Error(`the server was asked for bytes ${asked}, but sent "${range}"`);
    return Number(size);
}

/**
 * Gives how many bytes the stream had. Where the engine can, it reads through one buffer: a new one for each chunk
 * would pile up hundreds of MiB before they are collected.
 * @param {ReadableStream<Uint8Array>} stream
 * @param {Uint8Array} into
 */
async function drain(stream, into) {
    let reader;
    try {
        reader = stream.getReader({ mode: "byob" });
    } catch {
        reader = stream.getReader();
    }
    let [filled, spare] = [0, spareChunks.pop() ?? new ArrayBuffer(CHUNK_BYTES)];
    for (;;) {
        const { done, value } = await reader.read(new Uint8Array(spare));
        // Such a read moves the buffer, and hands it back in its value.
        if (spare.byteLength === 0) spare = /** @type {ArrayBuffer} */ (value?.buffer);
        if (done) break;
        if (filled + value.length > into.length) {
            await reader.cancel();
            throw new Error(`got more than the ${into.length} bytes that were asked for`);
        }
        into.set(value, filled);
        filled += value.length;
    }
    if (spare) spareChunks.push(spare);
    return filled;
}
