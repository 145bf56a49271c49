/** `include` and `add`, and files that are not what they should be. */
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { Code, type DirectoryOptions, zipDirectory } from "../../constructs";
import { packageFile } from "../../src/base/package-file";
import { readKubeconfig } from "../../src/cluster/api/kubeconfig";
import { read } from "../support/code";
import { folder } from "../support/files";

const REPOSITORY = Object.fromEntries(
  [
    ...["api/main.py", "api/[id].py", "api/lib/main.py", "api/lib/a.txt", "api/tests/t.py", "api/é x.txt"],
    ...["shared/money.py", "shared/tests/t.py", "shared/__pycache__/m.pyc", "rates.csv"],
  ].map((name) => [name, name]),
);

function filesOf({ add = {}, ...options }: DirectoryOptions): readonly string[] {
  const root = folder(REPOSITORY);
  const fromRoot = Object.entries(add).map(([key, source]) => [key, path.join(root, source)]);
  return zipDirectory(path.join(root, "api"), { ...options, add: Object.fromEntries(fromRoot) }).files;
}

test.each<[DirectoryOptions, string[]]>([
  [{ include: ["main.py"] }, ["main.py"]],
  [{ include: ["./lib/", "[id].py", "e\u0301 x.txt"] }, ["[id].py", "lib/a.txt", "lib/main.py", "é x.txt"]],
  [{ include: ["*.py"], exclude: ["tests"] }, ["[id].py", "lib/main.py", "main.py"]],
  [{ include: ["lib/*.txt"] }, ["lib/a.txt"]],
  [{ include: ["main.py"], exclude: ["tests"], add: { shared: "shared" } }, ["main.py", "shared/money.py"]],
  [{ include: ["main.py"], add: { ".": "shared" } }, ["main.py", "money.py", "tests/t.py"]],
  [
    { include: ["main.py"], add: { "a/b.csv": "rates.csv", "data/": "rates.csv" } },
    ["a/b.csv", "data/rates.csv", "main.py"],
  ],
])("%j", (options, files) => expect(filesOf(options)).toEqual(files));

test.each<[DirectoryOptions, RegExp]>([
  [{ include: ["main.py", "mian.py"] }, /include has "mian.py", which matches no file/],
  [{ include: ["../shared"] }, /outside the directory\. Use add/],
  [{ add: { lib2: "sharde" } }, /add has "lib2": ".*sharde", which needs/],
  [{ add: { "../up": "shared" } }, /add has "\.\.\/up".*lands outside the package/],
  [{ add: { "a/../../up": "shared" } }, /lands outside the package/],
  [{ add: { "/etc": "shared" } }, /lands outside the package/],
  [{ add: { "main.py": "rates.csv" } }, /lands on the package's own main\.py/],
  [{ add: { lib: "rates.csv" } }, /lands on the package's own lib/],
  [{ add: { "main.py/x": "shared" } }, /lands on the package's own main\.py/],
  [{ add: { x: "rates.csv", "./x": "rates.csv" } }, /lands on the package's own x/],
])("%j is refused by name", (options, message) => expect(() => filesOf(options)).toThrow(message));

test("include does not look into the folders that it leaves out", () => {
  const root = folder({ "main.py": "x", "other/a": "" });
  fs.symlinkSync("nowhere", path.join(root, "other/dangling"));
  expect(zipDirectory(root, { include: ["main.py"] }).files).toEqual(["main.py"]);
});

test("an added file is watched, and is part of what the user wrote, in a bundle too", () => {
  const readWith = (rates: string) => {
    const root = folder({ "main.ts": "export default () => 1", "rates.csv": rates });
    const code = read(Code.bundle(path.join(root, "main.ts"), { add: { "r.csv": path.join(root, "rates.csv") } }));
    expect([code.paths!.includes("r.csv"), code.watched.includes(path.join(root, "rates.csv"))]).toEqual([true, true]);
    return code.sourceHash;
  };
  expect(new Set(["1", "1", "2"].map(readWith)).size).toBe(2);
});

/** In a process of its own, so that a hang or a peak of memory is its own. */
const runWithLibrary = (script: string, ...args: string[]): string =>
  execFileSync("node", ["-e", script, ...args], { cwd: packageFile("."), encoding: "utf8", timeout: 60_000 });

test.each([".fissionignore", "package.json"])("a %s that is a pipe is refused", (name) => {
  const root = folder({ "main.js": "x" });
  execFileSync("mkfifo", [path.join(root, name)]);
  const script = `const { LocalCode } = require("./dist/src/archive/local-code.js");
    try { new LocalCode({ kind: "directory", path: "." }, {}, { base: process.argv[1], watch() {} }) } catch (error) { console.log(error.message) }`;
  expect(runWithLibrary(script, root)).toContain(`${name} is not a regular file`);
});

test("a large file is hashed without being held", () => {
  const root = folder({ "main.py": "x", "model.bin": "" });
  fs.truncateSync(path.join(root, "model.bin"), 400 * 1024 ** 2);
  const script = `const { LocalCode } = require("./dist/src/archive/local-code.js");
    new LocalCode({ kind: "directory", path: "." }, {}, { base: process.argv[1], watch() {} });
    console.log(process.resourceUsage().maxRSS / 1024)`;
  expect(Number(runWithLibrary(script, root))).toBeLessThan(200);
});

test.each(["", "\uFEFF\r\n", "# nothing yet\n---\n"])("the kubeconfig %j is called empty", (text) => {
  expect(() => readKubeconfig(path.join(folder({ config: text }), "config"))).toThrow(/config is empty/);
});
