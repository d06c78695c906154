import js from "@eslint/js";
import globals from "globals";

export default [
    { ignores: ["**/target/", "**/build/"] },
    js.configs.recommended,
    {
        rules: {
            eqeqeq: "error",
            "no-shadow": "error",
            "no-var": "error",
            "prefer-const": "error",
        },
    },
    // The host runs in pages, workers and Node, so it names only what they share.
    { languageOptions: { globals: globals["shared-node-browser"] } },
    { ignores: ["runtime/js/src/**"], languageOptions: { globals: { ...globals.browser, ...globals.node } } },
];
