import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { afterEach, beforeEach, expect, test } from "vitest";
import { packageFile } from "../../src/base/package-file";
import { temporaryDirectory } from "./fixture";

let directory: string;
const inside = (...parts: string[]) => path.join(directory, ...parts);
const program = (name: string, script: string) =>
  writeFileSync(inside("bin", name), `#!/bin/sh\n${script}`, { mode: 0o755 });

/** In a process whose PATH has only the test's programs. */
async function ensureTerraform(): Promise<string> {
  const script = `require(process.argv[1]).ensureTool("terraform").then(console.log, (error) => console.log(error.message))`;
  const env = { PATH: inside("bin"), CDKTF_FISSION_CACHE: inside("cache") };
  return (
    await promisify(execFile)(process.execPath, ["-e", script, packageFile("dist/src/local/tools.js")], { env })
  ).stdout.trim();
}

beforeEach(async () => {
  directory = await temporaryDirectory();
  mkdirSync(inside("bin"));
});
afterEach(() => rmSync(directory, { recursive: true }));

test("takes a usable version from PATH", async () => {
  program("terraform", "echo Terraform v1.10.2");
  expect(await ensureTerraform()).toBe(inside("bin", "terraform"));
});

test("says what to do when PATH has only an old version and no conda client", async () => {
  program("terraform", "echo Terraform v1.6.9");
  expect(await ensureTerraform()).toMatch(/^terraform [\d.]+ is needed.*Install micromamba/);
});

test("installs once when two processes ask at the same time, and again after a failure", async () => {
  program("conda", "echo no network; exit 1");
  expect(await ensureTerraform()).toMatch(/could not install terraform.*no network/s);

  program("conda", `echo install >> '${inside("installs")}'; /bin/sleep 0.5; /bin/mkdir -p "$5/bin"`);
  const [first, second] = await Promise.all([ensureTerraform(), ensureTerraform()]);
  expect(first).toMatch(/cache\/terraform-.*\/bin\/terraform$/);
  expect(second).toBe(first);
  expect(readFileSync(inside("installs"), "utf8")).toBe("install\n");
});
