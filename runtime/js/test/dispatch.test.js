// The host's side of tests/dispatch/cases.txt. tests/suite/dispatch.rs reads the same table.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { REPOSITORY, build } from "./support/build.js";
import { readCases, runCase } from "./support/cases.js";

const cases = readCases(readFileSync(`${REPOSITORY}/tests/dispatch/cases.txt`, "utf8"));
const { load, keep } = await import(`${build("tests/dispatch/kernels.k")}/kernels.js`);
const k = await load();

for (const [where, place] of [["JavaScript's"], ["the module's", (array) => keep(k, array)]]) {
    test(`the table of cases, with arrays in ${where} memory`, async () => {
        assert.ok(cases.length > 300);
        const failures = [];
        for (const line of cases) {
            const { actual, expected } = await runCase(k, line, place);
            if (actual !== expected) failures.push(`${line}\n    ${actual}`);
        }
        assert.equal(failures.join("\n"), "");
    });
}
