import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import type * as fission from "../../constructs";
import { packageFile } from "../../src/base/package-file";

/** By the format of the state that each wrote. */
export const RELEASES = { 1: "39ca9ab", 2: "2d83647" };

/** The library as it was released, built from this repository's history. It shares this one's dependencies. */
export function releasedLibrary(commit = RELEASES[1]): typeof fission {
  const directory = packageFile(`node_modules/.cache/cdktf-fission-${commit}`);
  if (!fs.existsSync(path.join(directory, "dist/job-driver.js"))) {
    fs.mkdirSync(directory, { recursive: true });
    const input = execFileSync("git", ["archive", commit], { cwd: packageFile("."), maxBuffer: Infinity });
    execFileSync("tar", ["-x"], { cwd: directory, input });
    const { build } = JSON.parse(fs.readFileSync(path.join(directory, "package.json"), "utf8")).scripts;
    // Its types were checked when it was released.
    const unchecked = build.replace(/\btsc\b/, "tsc --noCheck --declaration false --stripInternal false");
    execFileSync("npm", ["exec", "--no", "--call", unchecked], { cwd: directory });
  }
  return createRequire(import.meta.url)(path.join(directory, "dist/constructs/index.js"));
}
