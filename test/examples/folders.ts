import fs from "node:fs";
import path from "node:path";
import { folder } from "../support/files";

export const REPOSITORY = path.resolve(__dirname, "../..");
const EXAMPLES = path.join(REPOSITORY, "examples");

/** What running an example in place leaves behind. Its state may describe a real cluster. */
const LEFTOVER = /^(node_modules|cdktf\.out|\.cdktf-fission|__pycache__)$|\.tfstate|\.tfvars/;

export const EXAMPLE_NAMES = fs
  .readdirSync(EXAMPLES, { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .map(({ name }) => name)
  .sort();

/** A temporary copy of an example. The repository's packages, which include the library, stand in for an install. */
export function copyExample(name: string): string {
  const copy = folder();
  const filter = (file: string): boolean => !LEFTOVER.test(path.basename(file));
  fs.cpSync(path.join(EXAMPLES, name), copy, { recursive: true, filter });
  fs.symlinkSync(path.join(REPOSITORY, "node_modules"), path.join(copy, "node_modules"));
  return copy;
}
