import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { files: ["att-viewer/web/**"], languageOptions: { globals: globals.browser } },
  { files: ["att-wasm-test/**"], languageOptions: { globals: globals.node } },
];
