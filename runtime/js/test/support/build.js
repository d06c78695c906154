// Builds kernels for the web with $KERNELC, or with Cargo's debug build.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const REPOSITORY = fileURLToPath(new URL("../../../..", import.meta.url));
export const KERNELC = resolve(process.env.KERNELC ?? join(REPOSITORY, "target/debug/kernelc"));

/** A folder that is removed when the process ends. */
export function temporaryFolder() {
    const folder = mkdtempSync(join(tmpdir(), "kernelc-web-"));
    process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
    return folder;
}

/** Gives the folder that has kernels.js. `source` is relative to the repository. */
export function build(source) {
    const [path, folder] = [resolve(REPOSITORY, source), temporaryFolder()];
    const command = ["build", basename(path), "--target", "wasm32", "--name", "kernels", "-o", folder];
    execFileSync(KERNELC, command, { cwd: dirname(path), stdio: ["ignore", "ignore", "inherit"] });
    return folder;
}
