import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import path from "node:path";
import { afterAll, expect, test } from "vitest";
import { packageFile } from "../../src/base/package-file";
import { Project } from "./project";
import { expectOneLineError, finished, startCli } from "./run-cli";

const parent = new Project();
const init = (name: string, ...flags: string[]) =>
  finished(startCli(["init", path.join(parent.directory, name), ...flags], process.env as Record<string, string>));

afterAll(() => parent.remove());

test("writes a project that carries its own copy of the library, and whose test passes", async () => {
  expect((await init("My Shop")).code).toBe(0);
  const cwd = path.join(parent.directory, "My Shop");
  const manifest = JSON.parse(readFileSync(path.join(cwd, "package.json"), "utf8"));
  expect(manifest.name).toBe("my-shop");

  const tarball = manifest.dependencies["cdktf-fission"].replace("file:", "");
  const tar = (...args: string[]) => execFileSync("tar", args, { cwd, encoding: "utf8" });
  expect(tar("-tzf", tarball).split("\n")).toEqual(
    expect.arrayContaining([
      "package/dist/src/cli/main.js",
      "package/src/local/hosts/python/server.py",
      "package/examples/hello/main.ts",
      "package/examples/hello-node/src/slug.ts",
      "package/examples/hello-go/src/go.mod",
    ]),
  );
  expect(JSON.parse(tar("-xzOf", tarball, "package/package.json")).scripts).toBeUndefined();
  // The parent folder's node_modules stands in for `npm install`.
  expect(execFileSync("npm", ["test"], { cwd, encoding: "utf8" })).toMatch(/pass 1\b/);
});

test.each([
  ["node", ["slug.ts"]],
  ["go", ["go.mod", "main.go"]],
])("writes a %s starter whose tests pass", async (language, sources) => {
  expect((await init(language, "--language", language)).code).toBe(0);
  const cwd = path.join(parent.directory, language);
  expect(readdirSync(path.join(cwd, "src"))).toEqual(sources);
  symlinkSync(packageFile("node_modules"), path.join(cwd, "node_modules"));
  expect(execFileSync("npm", ["test"], { cwd, encoding: "utf8" })).toMatch(/pass [1-9]/);
});

test("on the fork, names nothing of CDKTF in the imports, the packages or the commands", async () => {
  expect((await init("fork", "--framework", "cdktn", "--language", "node")).code).toBe(0);
  const read = (file: string) => readFileSync(path.join(parent.directory, "fork", file), "utf8");
  const { dependencies, devDependencies } = JSON.parse(read("package.json"));
  expect(Object.keys({ ...dependencies, ...devDependencies }).filter((name) => /cdkt|slugify/.test(name))).toEqual([
    "@cdktn/provider-kubernetes",
    "cdktf-fission",
    "cdktn",
    "slugify",
  ]);
  expect(read("main.ts")).toContain('from "@cdktn/provider-kubernetes/lib/provider"');
  for (const file of ["main.ts", "main.test.ts", "README.md"]) expect(read(file)).not.toMatch(/cdktf(?!-fission)/);
});

test.each([
  ["--language", /python, node, go/],
  ["--framework", /cdktf, cdktn/],
])("a bad %s is told the choices", async (flag, choices) => {
  const { code, stderr } = await init("bad", flag, "rust");
  expect(stderr).toMatch(choices);
  expect(code).not.toBe(0);
  expect(readdirSync(parent.directory)).not.toContain("bad");
});

test("overwrites nothing, and then writes nothing", async () => {
  parent.write({ "taken/src/main.py": "mine", file: "mine" });
  expectOneLineError(await init("taken"), 1, /already has src\/main\.py/);
  expect(readdirSync(path.join(parent.directory, "taken"), { recursive: true })).toEqual(["src", "src/main.py"]);
  expect(readFileSync(path.join(parent.directory, "taken/src/main.py"), "utf8")).toBe("mine");
  expectOneLineError(await init("file"), 1, /is a file/);
});
