import { execFile } from "node:child_process";
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { packageFile } from "../../src/base/package-file";
import { Dev } from "../cli/project";
import { temporaryDirectory } from "../local/fixture";

const run = (cwd: string, command: string, ...args: string[]) =>
  promisify(execFile)(command, args, { cwd, maxBuffer: 1e8 });

test("from the packed tarball: init, npm install, dev, and the URL answers", { timeout: 900_000 }, async () => {
  const directory = await temporaryDirectory();
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  await run(packageFile("."), "npm", "pack", "--ignore-scripts", "--pack-destination", directory);
  const [tarball] = readdirSync(directory);
  writeFileSync(path.join(directory, "package.json"), "{}");
  await run(directory, "npm", "install", "--no-audit", "--no-fund", `./${tarball}`);
  await run(directory, "node_modules/.bin/cdktf-fission", "init", "starter");
  // The starter must not lean on the copy that made it.
  for (const name of ["node_modules", tarball!]) rmSync(path.join(directory, name), { recursive: true });

  const starter = path.join(directory, "starter");
  await run(starter, "npm", "install", "--no-audit", "--no-fund");
  await run(starter, "npm", "test");
  await run(starter, "node_modules/.bin/tsc");
  const dev = new Dev(starter, { main: path.join(starter, "node_modules/.bin/cdktf-fission") });
  try {
    await dev.deployed();
    expect(await (await fetch(dev.urlOf("/hello"))).text()).toContain("hello from fission via terraform");
  } finally {
    await dev.interrupt();
  }
});
