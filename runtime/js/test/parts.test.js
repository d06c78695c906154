// Parts of the host whose cases are too many to reach through kernels.

import assert from "node:assert/strict";
import { test } from "node:test";

import { castElements, scalarWriter } from "../src/casts.js";
import { Heap } from "../src/heap.js";

for (const [dtype, infinity, least, one] of [
    ["float16", 0x7c00, 2 ** -24, 0x3c00],
    ["bfloat16", 0x7f80, 2 ** -133, 0x3f80],
]) {
    test(`every ${dtype} decodes, and numbers round once to even`, () => {
        const values = new Float64Array(infinity + 2);
        castElements(Uint16Array.from(values.keys()), dtype, values, "float64");
        assert.deepEqual(
            [0, 1, one, infinity, infinity + 1].map((bits) => values[bits]),
            [0, least, 1, Infinity, NaN],
        );
        const rounded = new Uint16Array(5);
        const write = scalarWriter(rounded, dtype);
        for (let bits = 0; bits < infinity; bits++) {
            const [low, high] = [
                values[bits],
                bits + 1 < infinity ? values[bits + 1] : 2 * values[bits] - values[bits - 1],
            ];
            const middle = (low + high) / 2;
            [low, -low, middle * (1 - 2 ** -52), middle, middle * (1 + 2 ** -52)].forEach((value, at) =>
                write(at, value),
            );
            assert.equal(rounded.join(), [bits, bits | 0x8000, bits, (bits + 1) & ~1, bits + 1].join());
        }
    });
}

test("blocks never overlap, and freed ones merge", () => {
    const heap = new Heap(new WebAssembly.Memory({ initial: 1 }), 1024);
    const live = [];
    let seed = 1;
    const below = (bound) => (seed = (seed * 48271) % 0x7fffffff) % bound;
    for (let step = 0; step < 3000; step++) {
        if (live.length > 0 && below(2)) heap.release(live.splice(below(live.length), 1)[0].start);
        else {
            const bytes = below(2 ** below(18));
            const start = heap.allocate(bytes);
            assert.ok(start >= 1024 && start % 64 === 0 && start + bytes <= heap.buffer.byteLength);
            assert.ok(live.every((other) => other.end <= start || start + (bytes || 1) <= other.start));
            live.push({ start, end: start + (bytes || 1) });
        }
    }
    for (const { start } of live) heap.release(start);
    assert.equal(heap.allocate(heap.buffer.byteLength), 1024);
});

test("a memory that cannot grow is an error that leaves the heap usable", () => {
    const heap = new Heap(new WebAssembly.Memory({ initial: 9, maximum: 10 }), 64);
    assert.throws(() => heap.allocate(10 << 16), { kind: "Memory" });
    assert.deepEqual(
        [2 ** 32, 2 ** 63, -1, NaN].map((bytes) => heap.tryAllocate(bytes)),
        [0, 0, 0, 0],
    );
    assert.equal(heap.allocate((10 << 16) - 64), 64);
});
