// A server on loopback for folders and for generated files, with byte ranges.

import { once } from "node:events";
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { pipeline } from "node:stream/promises";

const TYPES = { ".html": "text/html", ".js": "text/javascript", ".wasm": "application/wasm" };

/**
 * `routes` maps the first part of a path to a folder or to a request handler. The path `/` is an empty page.
 * Gives `{ origin, close }`.
 */
export async function serve(routes) {
    const server = createServer(async (request, response) => {
        const [, first, ...rest] = new URL(request.url, "http://127.0.0.1").pathname.split("/");
        try {
            if (first === "") response.writeHead(200, { "Content-Type": "text/html" }).end("<!doctype html>");
            else if (typeof routes[first] === "function") await routes[first](request, response);
            else await sendFile(join(routes[first], ...rest), request, response);
        } catch {
            if (response.headersSent) response.destroy();
            else response.writeHead(404).end();
        }
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    return {
        origin: `http://127.0.0.1:${server.address().port}`,
        close() {
            server.close();
            server.closeAllConnections();
        },
    };
}

/** Answers with a file of `size` bytes, or the requested range of it. `chunks(start, end)` gives its bytes. */
export function sendRange(request, response, size, chunks) {
    const range = /^bytes=(\d+)-(\d+)$/.exec(request.headers.range ?? "");
    const [start, end] = range ? [Number(range[1]), Math.min(Number(range[2]) + 1, size)] : [0, size];
    if (range && start >= end) return response.writeHead(416).end();
    if (range) response.setHeader("Content-Range", `bytes ${start}-${end - 1}/${size}`);
    response.writeHead(range ? 206 : 200, { "Content-Length": end - start });
    return start === end ? response.end() : pipeline(chunks(start, end), response);
}

/** A handler that answers with this JavaScript. */
export function script(text) {
    return (_, response) => response.writeHead(200, { "Content-Type": TYPES[".js"] }).end(text);
}

async function sendFile(path, request, response) {
    const { size } = await stat(path);
    response.setHeader("Content-Type", TYPES[extname(path)] ?? "application/octet-stream");
    await sendRange(request, response, size, (start, end) => createReadStream(path, { start, end: end - 1 }));
}
