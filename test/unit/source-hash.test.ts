import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { Code } from "../../constructs";
import { read } from "../support/code";
import { folder, type Tree } from "../support/files";

const hashIn = (root: string): string => read(Code.bundle(path.join(root, "src/main.ts"))).sourceHash;

const OWN = {
  "src/main.ts": `import shout from "shout"; import { word } from "../lib/word"; import "node:fs";
    import data from "./data.json" with { type: "json" }; import one from "data:text/javascript,export default 1";
    export default () => shout(word + data + one);`,
  "src/data.json": "1",
  "lib/word.ts": 'export const word = "hi";',
};
const SHOUT = { "index.js": 'module.exports = require("./loud");', "loud.js": "module.exports = String;" };
const under = (prefix: string, tree: Tree): Tree =>
  Object.fromEntries(Object.entries(tree).map(([name, content]) => [`${prefix}/${name}`, content]));
const PROJECT = { ...OWN, ...under("node_modules/shout", SHOUT) };

test("it is the content hash for code that is not bundled", () => {
  const code = read(Code.fromDirectory(folder(OWN)));
  expect(code.sourceHash).toBe(code.hash);
});

test("it holds nothing of esbuild's, so its value can be written down", () => {
  const sha256 = (text: string): string => createHash("sha256").update(text).digest("hex");
  const entry = JSON.stringify(["main.ts", sha256("export default 1"), {}]);
  expect(hashIn(folder({ "src/main.ts": "export default 1" }))).toBe(sha256(entry));
});

test("it is the same wherever the project is, and wherever a linked dependency is", () => {
  const linked = folder({ ...OWN, "node_modules/.keep": "" });
  fs.symlinkSync(folder(SHOUT), path.join(linked, "node_modules/shout"));
  const deeper = path.join(folder(under("a/b", PROJECT)), "a/b");
  const expected = expect.stringMatching(/^[0-9a-f]{64}$/);
  expect([...new Set([folder(PROJECT), linked, deeper].map(hashIn))]).toEqual([expected]);
});

const FIELDS = '{ "compilerOptions": { "useDefineForClassFields": false } }';

test.each<[string, boolean, Tree]>([
  ["an imported file", true, { "lib/word.ts": 'export const word = "ho";' }],
  ["a file imported with attributes", true, { "src/data.json": "2" }],
  ["a dependency", true, { "node_modules/shout/loud.js": "module.exports = Number;" }],
  [
    "a tsconfig with comments",
    true,
    { "tsconfig.json": '\uFEFF{ /* a */ "compilerOptions": { "target": "ES2020", }, }' },
  ],
  ["an imported file's tsconfig", true, { "lib/tsconfig.json": FIELDS }],
  ["a tsconfig's base", true, { "tsconfig.json": '{ "extends": ["./base"] }', "base.json": FIELDS }],
  [
    "a base in a package",
    true,
    { "tsconfig.json": '{ "extends": "base" }', "node_modules/base/tsconfig.json": FIELDS },
  ],
  ["a file that nothing imports", false, { "src/other.ts": "1" }],
  ["options that only tsc reads", false, { "tsconfig.json": '{ "compilerOptions": { "noEmit": true }, "files": [] }' }],
  ["a base that is missing, or the file itself", false, { "tsconfig.json": '{ "extends": ["no", "./tsconfig"] }' }],
])("%s changes it: %s", (_what, changes, tree) => {
  expect(hashIn(folder({ ...PROJECT, ...tree })) !== hashIn(folder(PROJECT))).toBe(changes);
});
