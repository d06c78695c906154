// The page in examples/web, served by its own command. $SCREENSHOTS names a folder for pictures of it.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { after, test } from "node:test";

import { KERNELC, REPOSITORY, temporaryFolder } from "./support/build.js";
import { launch } from "./support/chromium.js";
import { npyHeader } from "./support/tables.js";

async function servePage() {
    const folder = temporaryFolder();
    cpSync(`${REPOSITORY}/examples/web`, folder, { recursive: true });
    const server = spawn(`${folder}/serve`, ["0"], { env: { ...process.env, KERNELC } });
    after(() => server.kill());
    let said = "";
    for (const output of [server.stdout, server.stderr]) output.on("data", (text) => (said += text));
    const ended = once(server, "close");
    while (!/http:\S+\//.test(said)) {
        await Promise.race([once(server.stdout, "data"), ended]);
        assert.equal(server.exitCode, null, said);
    }
    return /http:\S+\//.exec(said)[0];
}

const [address, browser, folder] = [await servePage(), await launch(), temporaryFolder()];
after(() => browser.close());

const PHONE = { viewport: { width: 360, height: 640 }, hasTouch: true, isMobile: true };
const [BLACK, RED, WHITE, ODD, LINE] = [0xff000000, 0xff0000ff, 0xffffffff, 0xffff8000, 0xff59b3f0];

/** The page with its first picture drawn, and ways to use it. */
async function open(context, device = { viewport: { width: 1340, height: 730 } }) {
    const page = await browser.newPage(device);
    context.after(() => page.close());
    // A software GPU on a busy machine takes many seconds for a frame.
    page.setDefaultTimeout(120_000);
    const canvas = page.locator("canvas");
    const shown = (selector, text) => page.locator(selector, { hasText: text }).waitFor();
    await page.goto(address);
    await shown("#wasm-time", "ms");
    return {
        page,
        canvas,
        shown,
        photograph: (name) =>
            process.env.SCREENSHOTS && page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png` }),
        /** Every `step`th pixel from `first` on. */
        pixels: (step, first = 0) =>
            canvas.evaluate(
                (own, [every, from]) => {
                    const { data } = own.getContext("2d").getImageData(0, 0, own.width, own.height);
                    return [...new Uint32Array(data.buffer, 4 * from).filter((_, at) => at % every === 0)];
                },
                [step, first],
            ),
        async choose(path, caption) {
            await page.setInputFiles("#file", path);
            if (caption) await shown("#caption", caption);
        },
        async aspect() {
            const { width, height } = await canvas.boundingBox();
            return Number((width / height).toFixed(2));
        },
        legend: async () => (await page.innerText("#legend")).trim(),
    };
}

/** Writes a .npy file, and gives its path. */
function npy(name, descr, shape, data, order = "False") {
    const header = npyHeader(
        `{'descr': '${descr}', 'fortran_order': ${order}, 'shape': (${shape.map((n) => `${n},`).join("")})}`,
    );
    writeFileSync(`${folder}/${name}`, Buffer.concat([header, new Uint8Array(data.buffer)]));
    return `${folder}/${name}`;
}

const small = (name) => npy(name, "<f8", [2, 2], Float64Array.of(-3, 0, NaN, 6));

function areAlike(first, second) {
    // The iteration is chaotic, so a difference in the last bit shows at some points.
    const isClose = (a, b) => [0, 8, 16].every((shift) => Math.abs(((a >> shift) & 255) - ((b >> shift) & 255)) <= 2);
    return first.filter((pixel, at) => isClose(pixel, second[at])).length > 0.9 * first.length;
}

test("both engines draw, each time is of the picture in view, and one can come back to the page", async (context) => {
    const { page, canvas, shown, pixels, photograph, choose } = await open(context);
    const onWasm = await pixels(101);
    assert.ok(new Set(onWasm).size > 200);
    await page.check("[value=gpu]");
    await shown("#gpu-time", "ms");
    await photograph("julia");
    assert.ok(areAlike(await pixels(101), onWasm));
    assert.match(await page.textContent("#wasm-time"), /ms/);

    await choose(npy("line.npy", "<f4", [3], Float32Array.of(0, NaN, 1)), "line.npy");
    assert.deepEqual([...new Set(await pixels(7))].sort(), [BLACK, LINE, ODD]);
    assert.equal(await page.textContent("#wasm-time"), "–");
    await choose(npy("dots.npy", "|u1", [2, 2, 3], new Uint8Array(12).fill(255, 0, 4)), "dots.npy");
    assert.deepEqual(await pixels(1), [WHITE, RED, BLACK, BLACK]);

    await page.goto(`${address}jsconfig.json`);
    await page.goBack();
    await shown("#wasm-time", "ms");
    assert.equal(await page.textContent("#error"), "");

    // Every frame now seems to take 231 ms.
    await page.evaluate(() => {
        let time = 0;
        performance.now = () => (time += 231);
    });
    await canvas.hover();
    await page.mouse.wheel(0, -600);
    await shown("#wasm-time", "231.0 ms");
    assert.ok(!areAlike(await pixels(101), onWasm));
});

test("each array is shown as what it is", async (context) => {
    const { page, pixels, photograph, choose, aspect, legend } = await open(context);

    await choose(small("<b>.npy"), "<b>.npy: 2 * 2 * float64");
    await photograph("heat");
    assert.deepEqual(await pixels(1), [BLACK, RED, ODD, WHITE]);
    assert.match(await legend(), /^From -3 to 6\s+NaN or infinite: 1$/);

    const photo = new Uint8Array(200 * 300 * 3).map((_, at) => [10, 20, Math.floor(at / 900)][at % 3]);
    await choose(npy("photo.npy", "|u1", [200, 300, 3], photo), "200 * 300 * 3 * uint8");
    await photograph("image");
    assert.deepEqual(await pixels(100 * 300), [0xff00140a, 0xff64140a]);
    assert.deepEqual([await aspect(), await legend()], [1.5, "From 0 to 199"]);

    const wave = new Float32Array(1000).map((_, at) => (at === 500 ? NaN : at));
    await choose(npy("ramp.npy", "<f4", [1000, 1], wave), "ramp.npy");
    await photograph("plot");
    const height = async (x) => 1 - (await pixels(960, x)).indexOf(LINE) / 640;
    for (const x of [96, 700, 900]) assert.ok(Math.abs((await height(x)) - x / 960) < 0.03, `column ${x}`);
    assert.equal((await pixels(960, 480))[0], ODD);

    // It is in Fortran order and takes two pieces. Its greatest value is in a row that is not shown.
    const rows = new Float32Array(2100 * 2100).map((_, at) => (at % 2100 < 1050 ? 0 : 1)).fill(3, -1);
    await choose(npy("T.npy", "<f4", [2100, 2100], rows, "True"), "2100 * 2100 * float32, sampled to 1024 × 1024");
    assert.deepEqual(await pixels(511 * 1024, 1023), [BLACK, BLACK, RED]);
    assert.equal(await aspect(), 1);
    assert.match(await legend(), /^From 0 to 3\s/);

    const stack = new Float32Array(16).map((_, at) => [3, 4][at % 2] * (at >> 1 < 4 ? at >> 1 : 3));
    await choose(npy("z.npy", "<c8", [2, 2, 2], stack), "complex64, magnitudes, the first matrix");
    assert.deepEqual(await pixels(1), [BLACK, RED, 0xff00ffff, WHITE]);

    await choose(npy("thin.npy", "<i8", [900, 2], new BigInt64Array(1800)), "thin.npy");
    assert.ok((await aspect()) > 0.1);
    await choose(npy("one.npy", "<f2", [], Uint16Array.of(0x3e00)), "one.npy: float16");
    assert.match(await legend(), /^From 1.5 to 1.5\s/);
    await choose(npy("nan.npy", "<f4", [2], Float32Array.of(NaN, Infinity)), "nan.npy");
    assert.deepEqual([await legend(), ...new Set(await pixels(7))], ["NaN or infinite: 2", ODD]);
    assert.equal(await page.textContent("#error"), "");
});

test("the last choice wins, even if it is the same file", async (context) => {
    const { page, shown, choose } = await open(context);
    await choose(small("again.npy"), "again.npy");
    await page.click("#reset");
    await shown("#caption", "c = ");
    // A browser reports a choice only if it differs from what the input holds.
    assert.equal(await page.inputValue("#file"), "");
    await choose(small("again.npy"), "again.npy");

    const dataTransfer = await page.evaluateHandle(
        (bytes) => {
            const { slice } = Blob.prototype;
            const held = new Promise((resolve) => (window.release = resolve));
            File.prototype.slice = function (start, end) {
                const part = slice.call(this, start, end);
                if (this.name !== "slow.npy" || end < this.size) return part;
                return { arrayBuffer: () => (window.lastRead = held.then(() => part.arrayBuffer())) };
            };
            const transfer = new DataTransfer();
            transfer.items.add(new File([Uint8Array.from(bytes)], "slow.npy"));
            return transfer;
        },
        [...readFileSync(small("slow.npy"))],
    );
    await page.dispatchEvent("#drop", "drop", { dataTransfer });
    await page.waitForFunction(() => "lastRead" in window);
    assert.ok(await page.isVisible("progress"));
    await choose(small("quick.npy"), "quick.npy");
    await page.evaluate(async () => {
        window.release();
        await window.lastRead;
        for (let frame = 0; frame < 5; frame++) await new Promise(requestAnimationFrame);
    });
    assert.match(await page.textContent("#caption"), /^quick/);
    assert.deepEqual([await page.textContent("#error"), await page.isVisible("progress")], ["", false]);
});

test("on a phone, a pinch zooms, and errors and long names stay on the screen", async (context) => {
    const { page, canvas, shown, pixels, photograph, choose } = await open(context, PHONE);
    const { x, y, width, height } = await canvas.boundingBox();
    const [devtools, before] = [await page.context().newCDPSession(page), await pixels(101)];
    const touch = (type, ...offsets) =>
        devtools.send("Input.dispatchTouchEvent", {
            type,
            touchPoints: offsets.map((offset, id) => ({ id, x: x + width / 2 + offset, y: y + height / 2 })),
        });
    const pinch = async (from, to) => {
        await touch("touchStart", -from, from);
        await touch("touchMove", -to, to);
        await touch("touchEnd");
        await page.evaluate(() => new Promise(requestAnimationFrame));
        await shown("#wasm-time", "ms");
        return pixels(101);
    };
    assert.ok(!areAlike(await pinch(32, 128), before));
    assert.ok(areAlike(await pinch(128, 32), before));

    const name = "long".repeat(50);
    await page.locator("#drop").scrollIntoViewIfNeeded();
    await choose(npy(`${name}.npy`, "<f8", [2, 2], Float64Array.of(1)));
    await shown("#error", new RegExp(`^${name}.npy: truncated`));
    await photograph("error");
    const isOnScreen = (selector) =>
        page.$eval(selector, (own) => {
            const { left, top, right, bottom } = own.getBoundingClientRect();
            return left >= 0 && top >= 0 && right <= 360 && bottom <= 640 && own.scrollWidth <= 360;
        });
    assert.ok(await isOnScreen("#error"));
    await choose(small(`${name}.npy`), name);
    await photograph("phone");
    assert.deepEqual([await isOnScreen("canvas"), await isOnScreen("#caption")], [true, true]);
    assert.equal(await page.textContent("#error"), "");
});
