// Headless Chromium, from $CHROMIUM or the path.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import { chromium } from "playwright-core";

import { serve } from "./server.js";

/** SwiftShader stands in for a GPU. Without it and a real one, WebGPU has no adapter. */
const WEBGPU = ["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader"];
const LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";

export function launch({ webgpu = true } = {}) {
    const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
    const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
    if (!executablePath) throw new Error("these tests need chromium on the path, or $CHROMIUM");
    return chromium.launch({ executablePath, args: [LOOPBACK_ONLY, ...(webgpu ? WEBGPU : ["--disable-gpu"])] });
}

/** An empty page of a server with these routes (see `serve`). Gives `{ page, origin, close }`. */
export async function openPage(routes, options) {
    const browser = await launch(options);
    const server = await serve(routes);
    const page = await browser.newPage();
    await page.goto(server.origin);
    return { page, origin: server.origin, close: () => browser.close().finally(server.close) };
}

export async function withPage(routes, body, options) {
    const { page, close } = await openPage(routes, options);
    try {
        return await body(page);
    } finally {
        await close();
    }
}
