// The examples of docs/web.md, as one module in a page. Their comments are what they print.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";

import { REPOSITORY, build, temporaryFolder } from "./support/build.js";
import { withPage } from "./support/chromium.js";
import { script } from "./support/server.js";
import { servedTable } from "./support/tables.js";

test("the manual's examples print what they show", async () => {
    const text = readFileSync(`${REPOSITORY}/docs/web.md`, "utf8");
    const blocks = (language) =>
        [...text.matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, "gs"))].map(([, code]) => code).join("");
    const [source, examples] = [`${temporaryFolder()}/kernels.k`, blocks("js")];
    writeFileSync(source, blocks("python"));
    const routes = {
        build: build(source),
        data: servedTable(1000, 16),
        "manual.js": script(examples),
    };
    const run = async () => {
        const lines = [];
        const plain = (_, value) => (ArrayBuffer.isView(value) ? [...value] : value);
        console.log = (...values) =>
            lines.push(
                values.map((value) => (typeof value === "string" ? value : JSON.stringify(value, plain))).join(" "),
            );
        await import("/manual.js");
        return lines.join("\n");
    };
    const shown = [...examples.matchAll(/\/\/ (.*)/g)].map(([, line]) => line);
    assert.equal(await withPage(routes, (page) => page.evaluate(run)), shown.join("\n"));
});
