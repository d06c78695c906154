// The other end of wasm.rs: the least host that docs/wasm.md allows.

import assert from "node:assert";
import { readSync, writeSync } from "node:fs";
import { setFlagsFromString } from "node:v8";

const END = Number(process.argv[2]);
const PAGE = 1 << 16;
const POISON = 0xa5;

function read(length) {
    const bytes = Buffer.allocUnsafe(length);
    for (let done = 0, count; done < length; done += count) {
        count = readSync(0, bytes, done, length - done);
        if (count === 0) process.exit();
    }
    return bytes;
}

const receive = () => read(read(4).readUInt32LE());

function send(bytes) {
    for (let done = 0; done < bytes.length;) done += writeSync(1, bytes, done);
}

function start(module) {
    const blocks = new Set();
    let top;
    const host = {
        allocate(size) {
            if (size > 1 << 28) return 0;
            // Each block is misaligned, and holds nothing that a loop could rely on.
            const address = top + 1;
            top = address + size;
            blocks.add(address);
            memory.fill(POISON, address, top);
            return address;
        },
        release: (address) => assert(blocks.delete(address), "a loop released what it did not hold"),
    };
    const { exports } = new WebAssembly.Instance(module, { host });
    exports.memory.grow((END - exports.memory.buffer.byteLength) / PAGE);
    const memory = Buffer.from(exports.memory.buffer);

    return (name, dimensions, steps, image) => {
        const base = END - image.length;
        memory.set(image, base);
        top = END - (1 << 30);
        const status = BigInt64Array.of(BigInt(exports[name](base, base + dimensions, base + steps)));
        assert.equal(blocks.size, 0, "a loop kept scratch memory");
        const details = memory.subarray(exports.details.value, exports.details.value + 16);
        return Buffer.concat([Buffer.from(status.buffer), details, memory.subarray(base)]);
    };
}

function relaxedVariant(module) {
    const [[probe], [relaxed]] = ["probe", "relaxed"].map((name) => WebAssembly.Module.customSections(module, name));
    if (!relaxed) return undefined;
    if (!WebAssembly.validate(probe)) setFlagsFromString("--experimental-wasm-relaxed-simd");
    const { fuses } = new WebAssembly.Instance(new WebAssembly.Module(probe)).exports;
    assert.equal(fuses(), 1, "these tests need Node 20 or later, on a CPU with FMA");
    return start(new WebAssembly.Module(relaxed));
}

const module = new WebAssembly.Module(receive());
const plain = start(module);
const variants = [plain, relaxedVariant(module) ?? plain];
send(Buffer.of(0));
for (;;) {
    const [variant, name, dimensions, steps] = receive().toString().split(" ");
    send(variants[variant](name, Number(dimensions), Number(steps), receive()));
}
