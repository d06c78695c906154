// A polynomial kernel against a plain JS loop, in Chromium and in Node, and the size of its build.
// `node benchmarks/polynomial.js` needs `npm ci`, chromium, and a kernelc in $KERNELC. It fails if a target is missed.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";

import { build, temporaryFolder } from "../runtime/js/test/support/build.js";
import { withPage } from "../runtime/js/test/support/chromium.js";

const [LEAST_SPEED, MOST_KIB] = [3, 100];

const suite = readFileSync(new URL("peers/suite/kernels.k", import.meta.url), "utf8");
const source = join(temporaryFolder(), "polynomial.k");
writeFileSync(source, /^COEFFICIENTS.*?return p\n/ms.exec(suite)[0]);
const folder = build(source);

/** Runs in the engine, and so names nothing outside itself. */
async function measure(url) {
    const { load, keep, backend } = await import(url);
    const kernels = await load();
    const x = Float32Array.from({ length: 1 << 15 }, (_, n) => Math.sin(n));
    const [expected, y] = [x.slice(), x.slice()];
    const [keptX, keptY] = [keep(kernels, x), keep(kernels, y)];

    // Written out, with its coefficients as constants, it is faster than a loop over them.
    function plain(input, output) {
        for (let n = 0; n < input.length; n++) {
            const t = input[n];
            const high = (((((0.07 * t - 0.08) * t + 0.09) * t - 0.1) * t + 0.11) * t - 0.12) * t + 0.14;
            output[n] = (((((high * t - 0.17) * t + 0.2) * t - 0.25) * t + 0.33) * t - 0.5) * t + 1;
        }
    }
    const contestants = [
        () => plain(x, expected),
        () => kernels.poly12(keptX, { out: keptY }),
        () => kernels.poly12(x, { out: y }),
    ];
    const best = contestants.map(() => Infinity);
    for (let round = 0; round < 15; round++) {
        contestants.forEach((run, at) => {
            const start = performance.now();
            for (let n = 0; n < 500; n++) run();
            best[at] = Math.min(best[at], performance.now() - start);
        });
    }
    for (const result of [y, keptY.data]) {
        if (!result.every((value, n) => Math.abs(value - expected[n]) < 1e-5)) throw new Error("a result is wrong");
    }
    return { variant: backend(kernels), kept: best[0] / best[1], copied: best[0] / best[2] };
}

const inPage = (page) => page.evaluate(measure, "/build/kernels.js");
const speeds = {
    Chromium: await withPage({ build: folder }, inPage, { webgpu: false }),
    Node: await measure(pathToFileURL(join(folder, "kernels.js"))),
};
for (const [engine, { variant, kept, copied }] of Object.entries(speeds)) {
    console.log(`${engine}, ${variant}: ${kept.toFixed(1)}× on kept arrays, ${copied.toFixed(1)}× with copies`);
}
const [script, module] = ["js", "wasm"].map(
    (it) => gzipSync(readFileSync(join(folder, `kernels.${it}`))).length / 1024,
);
console.log(`Gzipped: ${script.toFixed(1)} KiB of JS and ${module.toFixed(1)} KiB of WebAssembly`);

if (Object.values(speeds).some(({ kept }) => kept < LEAST_SPEED) || script + module >= MOST_KIB) {
    console.error(`error: the targets are ${LEAST_SPEED}× and ${MOST_KIB} KiB`);
    process.exitCode = 1;
}
