// The page in examples/web, served by its own command. $SCREENSHOTS names a folder for pictures of it.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync } from "node:fs";
import { test } from "node:test";

import { KERNELC, REPOSITORY, temporaryFolder } from "./support/build.js";
import { launch } from "./support/chromium.js";
import { npyHeader } from "./support/tables.js";

async function servePage(context) {
    const folder = temporaryFolder();
    cpSync(`${REPOSITORY}/examples/web`, folder, { recursive: true });
    const server = spawn(`${folder}/serve`, ["0"], { env: { ...process.env, KERNELC } });
    context.after(() => server.kill());
    let said = "";
    for (const output of [server.stdout, server.stderr]) output.on("data", (text) => (said += text));
    const ended = once(server, "close");
    while (!/http:\S+\//.test(said)) {
        await Promise.race([once(server.stdout, "data"), ended]);
        assert.equal(server.exitCode, null, said);
    }
    return /http:\S+\//.exec(said)[0];
}

test("the example page draws on both engines, zooms, and shows a dropped file", async (context) => {
    const [address, browser] = [await servePage(context), await launch()];
    context.after(() => browser.close());
    const page = await browser.newPage({ viewport: { width: 1340, height: 730 } });
    // A software GPU on a busy machine takes many seconds for a frame.
    page.setDefaultTimeout(120_000);
    const shown = (selector, text) => page.locator(selector, { hasText: text }).waitFor();
    const photograph = (name) =>
        process.env.SCREENSHOTS && page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png` });
    const canvas = page.locator("canvas");
    const pixels = (stride) =>
        canvas.evaluate((own, step) => {
            const { data } = own.getContext("2d").getImageData(0, 0, own.width, own.height);
            return [...new Uint32Array(data.buffer).filter((_, at) => at % step === 0)];
        }, stride);
    const drop = async (name, ...parts) => {
        const dataTransfer = await page.evaluateHandle(
            ([own, bytes]) => {
                const transfer = new DataTransfer();
                transfer.items.add(new File([Uint8Array.from(bytes)], own));
                return transfer;
            },
            [name, parts.flatMap((part) => [...new Uint8Array(part.buffer)])],
        );
        await page.dispatchEvent("#drop", "drop", { dataTransfer });
    };

    await page.goto(address);
    await shown("#wasm-time", "ms");
    const onWasm = await pixels(101);
    assert.ok(new Set(onWasm).size > 200);

    await page.check("[value=gpu]");
    await shown("#gpu-time", "ms");
    await photograph("julia");
    // The iteration is chaotic, so a difference in the last bit shows at some points.
    const isClose = (a, b) => [0, 8, 16].every((shift) => Math.abs(((a >> shift) & 255) - ((b >> shift) & 255)) <= 2);
    assert.ok((await pixels(101)).filter((pixel, at) => isClose(pixel, onWasm[at])).length > 0.9 * onWasm.length);

    await page.check("[value=wasm]");
    await canvas.hover();
    await page.mouse.wheel(0, -600);
    await page.waitForFunction(
        (corner) => {
            const { data } = document.querySelector("canvas").getContext("2d").getImageData(0, 0, 1, 1);
            return Math.abs(data[2] - corner) > 5;
        },
        (onWasm[0] >> 16) & 255,
    );

    const header = npyHeader("{'descr': '<f8', 'fortran_order': False, 'shape': (2, 2), }");
    await drop("<b>.npy", header, Float64Array.of(-3, 0, NaN, 6));
    await shown("#caption", "<b>.npy: 2 * 2 * float64");
    await photograph("heat");
    assert.deepEqual(await pixels(1), [0xff000000, 0xff0000ff, 0xffff0000, 0xffffffff]);
    assert.equal(await page.textContent("#error"), "");

    await drop("short.npy", header);
    await shown("#error", "short.npy: truncated");
});
