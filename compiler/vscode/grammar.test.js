/** Runs the grammar through the tokenizer that VS Code uses. */

const assert = require("node:assert/strict");
const { readFileSync } = require("node:fs");
const { test } = require("node:test");
const oniguruma = require("vscode-oniguruma");
const { INITIAL, Registry } = require("vscode-textmate");

/**
 * Each piece of a text that has a scope, with the first two words of its innermost.
 * @param {string} text
 * @returns {Promise<string[]>}
 */
async function colours(text) {
    await oniguruma.loadWASM(readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")));
    const registry = new Registry({ onigLib: Promise.resolve(oniguruma), loadGrammar: async () => null });
    const grammar = await registry.addGrammar(require("./grammar.json"));
    let state = INITIAL;
    return text.split("\n").flatMap((line) => {
        const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
        state = ruleStack;
        const scoped = tokens.filter(({ scopes }) => scopes.length > 1);
        return scoped.map(
            (it) => `${line.slice(it.startIndex, it.endIndex)} ${it.scopes.at(-1).split(".", 2).join(".")}`,
        );
    });
}

test("a header's words are special only there", async () => {
    const text = "kernel f[T: half](\n    half: inout N * T,  # in\n) -> int8:\n    kernel = half + inout";
    assert.deepEqual(await colours(text), [
        "kernel storage.type",
        "f entity.name",
        "T variable.parameter",
        "half support.type",
        "half variable.parameter",
        "inout storage.modifier",
        "N entity.name",
        "* keyword.operator",
        "T entity.name",
        "# in comment.line",
        "-> keyword.operator",
        "int8 support.type",
        "= keyword.operator",
        "+ keyword.operator",
    ]);
});

test("numbers and strings end where Python's do", async () => {
    assert.deepEqual(await colours("x1[..., 0xFF, 1.5e-3j, 'a#', '''\nif''', None]"), [
        "... constant.language",
        "0xFF constant.numeric",
        "1.5e-3j constant.numeric",
        ...["'", "a#", "'", "'''", "if", "'''"].map((piece) => `${piece} string.quoted`),
        "None constant.language",
    ]);
});
