// Runs the wasm32 build under node: node run.mjs scenarios.wasm ARGUMENT...
// The imports are those of src/host.rs.
import { readFileSync, writeFileSync } from "node:fs";

const [program, ...args] = process.argv.slice(2);
let ready;

// Addresses arrive as signed numbers, and the buffer is replaced whenever the memory grows.
const bytes = (address, length) => Buffer.from(instance.exports.memory.buffer, address >>> 0, length);
const text = (address, length) => bytes(address, length).toString();

const host = {
    arguments: () => (ready = Buffer.from(args.join("\0"))).length,
    open: (path, length) => (ready = readFileSync(text(path, length))).length,
    take: (target) => ready.copy(bytes(target, ready.length)),
    write: (path, length, data, size) => writeFileSync(text(path, length), bytes(data, size)),
    print: (line, length) => writeFileSync(1, bytes(line, length)),
    fail: (message, length) => {
        throw new Error(text(message, length));
    },
};
const { instance } = await WebAssembly.instantiate(readFileSync(program), { host });
instance.exports.main(0, 0);
