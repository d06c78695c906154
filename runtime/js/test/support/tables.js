// Files that are made up as they are read.

import { sendRange } from "./server.js";

export function npyHeader(text) {
    const padded = `${text.padEnd(117)}\n`;
    return Uint8Array.from(
        Buffer.from(`\x93NUMPY\x01\x00${String.fromCharCode(padded.length)}\x00${padded}`, "latin1"),
    );
}

/**
 * A handler that serves a float32 .npy table. Row `r` has `r` and then ones, so `rows` must be at most 2^24.
 * Its `served` counts the bytes that were sent.
 */
export function servedTable(rows, columns) {
    const header = npyHeader(`{'descr': '<f4', 'fortran_order': False, 'shape': (${rows}, ${columns}), }`);
    const rowBytes = 4 * columns;
    const batch = Math.ceil(2 ** 20 / rowBytes);
    function* chunks(start, end) {
        if (start < header.length) yield header.subarray(start, end);
        for (let at = Math.max(start, header.length); at < end;) {
            const first = Math.floor((at - header.length) / rowBytes);
            const skipped = at - header.length - first * rowBytes;
            const count = Math.min(batch, Math.ceil((skipped + end - at) / rowBytes));
            const values = new Float32Array(count * columns).fill(1);
            for (let row = 0; row < count; row++) values[row * columns] = first + row;
            const bytes = new Uint8Array(values.buffer).subarray(skipped, skipped + end - at);
            handler.served += bytes.length;
            at += bytes.length;
            yield bytes;
        }
    }
    const handler = (request, response) => sendRange(request, response, header.length + rows * rowBytes, chunks);
    handler.served = 0;
    return handler;
}
