import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { Testing } from "cdktf";
import { afterEach, expect, test, vi } from "vitest";
import { Code, zipDirectory } from "../../constructs";
import { literalOf, writeArchive } from "../../src/archive/packing";
import { read } from "../support/code";
import { folder, writeTree } from "../support/files";
import { functionIn, newStack } from "../support/synth";

afterEach(() => vi.restoreAllMocks());

/** Changes one byte, and neither the size nor the time. */
function edit(file: string): void {
  const [bytes, { atime, mtime }] = [fs.readFileSync(file), fs.statSync(file)];
  bytes[100] ^= 1;
  fs.writeFileSync(file, bytes);
  fs.utimesSync(file, atime, mtime);
}

test.each<[string, number, (file: string) => void]>([
  ["an edited file", 300_000, edit],
  ["an edited file that is streamed", 2_000_000, edit],
  ["a deleted file", 300_000, fs.rmSync],
  ["a deleted file that is streamed", 2_000_000, fs.rmSync],
])("%s stops the synth, and leaves no archive", (_what, size, change) => {
  const root = folder({ "main.py": "x", "data.bin": randomBytes(size) });
  const app = Testing.app({ outdir: folder() });
  functionIn(newStack({}, "app", app), "fn", { code: Code.fromDirectory(root) });
  change(path.join(root, "data.bin"));
  expect(() => app.synth()).toThrow(/app\/fn\/Package: .*data\.bin changed during the synth/);
  expect(fs.readdirSync(path.join(app.outdir, "stacks/app/assets/fission"))).toEqual(["deploy-step.cjs"]);
});

test("an edited ready archive is not written", () => {
  const root = folder({ "app.zip": zipDirectory(folder({ "main.py": randomBytes(300_000) })).bytes });
  const code = read(Code.fromFile(path.join(root, "app.zip")));
  edit(path.join(root, "app.zip"));
  expect(() => writeArchive(code, path.join(root, "out"))).toThrow(/app\.zip changed/);
});

test.each([
  ["main.py", 400_000],
  ["main.py", 2_000_000],
  ["near-the-limit.tar", 262_000],
])("an edited %s of %i bytes makes no literal", (name, size) => {
  const file = path.join(folder({ [name]: Buffer.alloc(size) }), name);
  const code = read(Code.fromFile(file));
  edit(file);
  expect(() => literalOf(code)).toThrow(`${name} changed`);
});

/** Runs `save` just before the first read of a file's content. */
function beforeFirstRead(name: string, save: () => void): void {
  const { readFileSync } = fs;
  const spy = vi.spyOn(fs, "readFileSync").mockImplementation(((file: string, options: any) => {
    if (String(file).endsWith(name)) {
      spy.mockRestore();
      save();
    }
    return readFileSync(file, options);
  }) as any);
}

test("a small file that grows before it is read is too large for a literal", () => {
  const root = folder({ "main.py": "x" });
  beforeFirstRead("main.py", () => writeTree(root, { "main.py": randomBytes(300_000) }));
  expect(literalOf(read(Code.fromDirectory(root)))).toBeUndefined();
});

test("a bundle's two hashes are of the same save", () => {
  const root = folder({ "entry.ts": "export default 1" });
  beforeFirstRead("entry.ts", () => writeTree(root, { "entry.ts": "export default 22" }));
  const [first, second] = [1, 2].map(() => read(Code.bundle(path.join(root, "entry.ts"))));
  expect([first.hash, first.sourceHash]).toEqual([second.hash, second.sourceHash]);
});

test("the hash of large code is stable", () => {
  const root = folder({ "main.py": "x", "data.bin": Buffer.alloc(2_000_000) });
  expect(read(Code.fromDirectory(root)).hash).toMatchInlineSnapshot(
    `"9508136b355ab7c54de656e9c251b74420145f1d3be663c3c73a0c09c51909ff"`,
  );
});
