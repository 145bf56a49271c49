import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { afterAll, expect, test } from "vitest";
import { Project } from "./project";
import { expectOneLineError, finished, startCli } from "./run-cli";

const parent = new Project();
const init = (name: string) =>
  finished(startCli(["init", path.join(parent.directory, name)], process.env as Record<string, string>));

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
    ]),
  );
  expect(JSON.parse(tar("-xzOf", tarball, "package/package.json")).scripts).toBeUndefined();
  // The parent folder's node_modules stands in for `npm install`.
  expect(execFileSync("npm", ["test"], { cwd, encoding: "utf8" })).toMatch(/pass 1\b/);
});

test("overwrites nothing, and then writes nothing", async () => {
  parent.write({ "taken/src/main.py": "mine", file: "mine" });
  expectOneLineError(await init("taken"), 1, /already has src\/main\.py/);
  expect(readdirSync(path.join(parent.directory, "taken"), { recursive: true })).toEqual(["src", "src/main.py"]);
  expect(readFileSync(path.join(parent.directory, "taken/src/main.py"), "utf8")).toBe("mine");
  expectOneLineError(await init("file"), 1, /is a file/);
});
