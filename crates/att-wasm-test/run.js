// Usage: node run.js MODULE FILE...
const fs = require("node:fs");
const path = require("node:path");

const [modulePath, ...files] = process.argv.slice(2);
// No imports are given, so this fails if the libraries come to need any.
const wasm = new WebAssembly.Instance(new WebAssembly.Module(fs.readFileSync(modulePath))).exports;

for (const file of files) {
  for (const bytes of [Buffer.from(path.basename(file)), fs.readFileSync(file)]) {
    const address = wasm.add_buffer(bytes.length);
    new Uint8Array(wasm.memory.buffer).set(bytes, address);
  }
}
const address = wasm.describe();
const memory = new Uint8Array(wasm.memory.buffer);
process.stdout.write(memory.slice(address, memory.indexOf(0, address)));
