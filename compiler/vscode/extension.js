/** Starts `kernelc lsp`, and again whenever `kernelc.path` changes. */

const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @type {LanguageClient | undefined} */
let client;

/** @param {import("vscode").ExtensionContext} context */
exports.activate = async (context) => {
    const files = workspace.createFileSystemWatcher("**/*.k");
    const start = async () => {
        await exports.deactivate();
        const command = workspace.getConfiguration("kernelc").get("path", "kernelc");
        const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "kernelc" }));
        const options = { documentSelector, synchronize: { fileEvents: files } };
        client = new LanguageClient("kernelc", "kernelc", { command, args: ["lsp"] }, options);
        await client.start();
    };
    const settings = workspace.onDidChangeConfiguration((it) => it.affectsConfiguration("kernelc.path") && start());
    context.subscriptions.push(files, settings);
    await start();
};

/** @returns {Promise<void> | undefined} */
exports.deactivate = () => (client?.isRunning() ? client.dispose() : undefined);
