/** Fission's own CRDs, less their descriptions. Those judge nothing, and the default applier reads them at every call. */
import fs from "node:fs";
import path from "node:path";
import { load } from "js-yaml";
import { sha256Hex } from "../../src/base/bytes";
import { cached } from "../../src/base/cache";

/** A copy of `directory`. */
export function withoutDescriptions(directory: string): string {
  const files = fs
    .readdirSync(directory, { recursive: true, encoding: "utf8" })
    .filter((name) => /\.ya?ml$/.test(name))
    .sort()
    .map((name) => [name, fs.readFileSync(path.join(directory, name), "utf8")]);
  // A field may be called `description` too.
  const isKept = (key: string, value: unknown) =>
    key === "description" && typeof value === "string" ? undefined : value;
  return cached(`crds-${sha256Hex(files.join()).slice(0, 12)}`, (scratch) => {
    for (const [name, text] of files) {
      fs.mkdirSync(path.join(scratch, "crds", path.dirname(name)), { recursive: true });
      fs.writeFileSync(path.join(scratch, "crds", name), JSON.stringify(load(text), isKept));
    }
    return path.join(scratch, "crds");
  });
}
