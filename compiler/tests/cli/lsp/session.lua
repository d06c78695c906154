-- Edits a file in Neovim, by the commands that its keys run. An error here fails the test.

local function await(what, condition)
    assert(vim.wait(60000, condition, 10), "never saw " .. what)
end

local function text(buffer)
    return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, true), "\n")
end

local function move_to(pattern)
    vim.fn.cursor(1, 1)
    assert(vim.fn.search(pattern) > 0, pattern)
end

vim.fn.writefile({ "def twice(a):", "    return 2 * a" }, "common.k")
vim.fn.writefile({
    "from common import twice",
    "kernel f(x:...*N*float32)->...*float32:",
    "  steps = x[1:]-x[:-1]",
    "  assert N > 1, '😀'; return sum(twice(stpes))",
}, "k.k")
vim.cmd.edit("k.k")
local buffer = vim.api.nvim_get_current_buf()

await("the error", function() return #vim.diagnostic.get(buffer) == 1 end)
local found = vim.diagnostic.get(buffer)[1]
assert(vim.api.nvim_buf_get_text(buffer, found.lnum, found.col, found.end_lnum, found.end_col, {})[1] == "stpes")

assert(vim.fn.synIDattr(vim.fn.synID(2, 1, 1), "name") == "pythonStatement", "`kernel` has no colour")

move_to("steps")
vim.lsp.buf.hover()
await("a hover", function() return vim.b[buffer].lsp_floating_preview ~= nil end)
local hover = text(vim.api.nvim_win_get_buf(vim.b[buffer].lsp_floating_preview))
assert(hover:find("steps: (N - 1) * float32", 1, true), hover)

move_to("stpes")
vim.lsp.buf.code_action({ apply = true })
await("the fix", function() return #vim.diagnostic.get(buffer) == 0 end)

move_to("twice(")
vim.lsp.buf.rename("doubled")
await("the new name", function() return text(buffer):find("doubled") ~= nil end)

vim.cmd.write()
local expected = [[
from common import doubled


kernel f(x: ... * N * float32) -> ... * float32:
    steps = x[1:] - x[:-1]
    assert N > 1, "😀"
    return sum(doubled(steps))]]
assert(table.concat(vim.fn.readfile("k.k"), "\n") == expected, text(buffer))

await("a hint", function() return #vim.lsp.inlay_hint.get({ bufnr = buffer }) > 0 end)

move_to("doubled(")
vim.lsp.buf.definition()
await("the definition", function() return vim.fn.expand("%:t") == "common.k" end)
assert(vim.fn.getline(".") == "def doubled(a):")
