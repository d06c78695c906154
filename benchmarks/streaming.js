// The memory that Chromium takes to stream a 5 GiB table through a kernel: node benchmarks/streaming.js [server|file]
// It needs Linux, `npm ci`, chromium, and a kernelc in $KERNELC. It fails if the page or the browser passes the limit.

import { closeSync, ftruncateSync, openSync, readFileSync, writeSync } from "node:fs";

import { build, temporaryFolder } from "../runtime/js/test/support/build.js";
import { withPage } from "../runtime/js/test/support/chromium.js";
import { script } from "../runtime/js/test/support/server.js";
import { npyHeader, servedTable } from "../runtime/js/test/support/tables.js";

/** @import { Page } from "playwright-core" */

const MIB = 2 ** 20;
const LIMIT = 256 * MIB;
const [ROWS, COLUMNS] = [1280 * 1024, 1024];

const SOURCES = {
    server: { prepare: () => "/table", sum: (ROWS * (ROWS - 1)) / 2 + ROWS * (COLUMNS - 1) },
    file: { prepare: chooseSparseFile, sum: 42 },
};

const WORKER = `onconnect = ({ ports: [port] }) => {
    port.onmessage = async ({ data }) => port.postMessage(await (${sumTable})(data).catch(String));
};`;

const routes = {
    build: build("runtime/js/test/kernels.k"),
    table: servedTable(ROWS, COLUMNS),
    "worker.js": script(WORKER),
};
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SOURCES)) {
    await withPage(routes, (page) => measure(page, name), { webgpu: false });
}

/** @type {(page: Page, name: keyof typeof SOURCES) => Promise<void>} */
async function measure(page, name) {
    const source = await SOURCES[name].prepare(page);
    const session = await page.context().browser().newBrowserCDPSession();
    const { processInfo: processes } = await session.send("SystemInfo.getProcessInfo");
    const total = () => processes.reduce((sum, { id }) => sum + memory(id, "RssAnon") + memory(id, "RssShmem"), 0);
    const [idle, started] = [total(), performance.now()];
    let peak = idle;
    const sampler = setInterval(() => (peak = Math.max(peak, total())), 20);
    const sum = await page.evaluate(askWorker, source).finally(() => clearInterval(sampler));
    const seconds = (performance.now() - started) / 1000;
    if (sum !== SOURCES[name].sum) throw new Error(`the sum is ${sum}, and should be ${SOURCES[name].sum}`);

    const renderers = processes.filter(({ type }) => type === "renderer");
    const pagePeak = Math.max(...renderers.map(({ id }) => memory(id, "VmHWM")));
    const [ofPage, growth] = [pagePeak, peak - idle].map((bytes) => `${Math.round(bytes / MIB)} MiB`);
    console.log(
        `${name}: the page's process peaked at ${ofPage}, and all processes grew by ${growth}, in ${seconds.toFixed(1)} s`,
    );
    if (Math.max(pagePeak, peak - idle) >= LIMIT) process.exitCode = 1;
}

/**
 * The debugger that drives a page keeps a copy of each response, but it leaves a shared worker alone.
 * @param {string | File} source
 */
function askWorker(source) {
    const { port } = new SharedWorker("/worker.js", { type: "module" });
    port.postMessage(source);
    return new Promise((resolve) => (port.onmessage = ({ data }) => resolve(data)));
}

/** @param {string | File} source */
async function sumTable(source) {
    const { Files, load, stream } = await import("/build/kernels.js");
    const [k, files] = [await load(), new Files()];
    files.register("table.npy", source);
    let sum = 0;
    for await (const { result } of stream(k.total, [await files.open("table.npy")])) {
        for (const value of result.data) sum += value;
    }
    return sum;
}

/**
 * A `File` as a user would choose it. It is zeros, but for a last element of 42.
 * @param {Page} page
 */
async function chooseSparseFile(page) {
    const path = `${temporaryFolder()}/table.npy`;
    const file = openSync(path, "w");
    const start = writeSync(
        file,
        npyHeader(`{'descr': '<f4', 'fortran_order': False, 'shape': (${ROWS}, ${COLUMNS})}`),
    );
    ftruncateSync(file, start + 4 * ROWS * COLUMNS);
    writeSync(file, Float32Array.of(42), 0, 4, start + 4 * ROWS * COLUMNS - 4);
    closeSync(file);
    await page.setContent('<input type="file">');
    await page.setInputFiles("input", path);
    return page.evaluateHandle(() => document.querySelector("input").files[0]);
}

/**
 * In bytes. A process that has ended has none.
 * @type {(id: number, field: string) => number}
 */
function memory(id, field) {
    try {
        return 1024 * Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${id}/status`, "utf8"))[1]);
    } catch {
        return 0;
    }
}
