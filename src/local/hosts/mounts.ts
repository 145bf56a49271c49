import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { fileURLToPath } from "node:url";

const READERS = ["access", "createReadStream", "exists", "lstat", "open", "opendir", "readdir", "readFile", "stat"];

/** Makes this process's `fs` find paths under `prefixes` in `root`, where a pod would have volumes mounted. */
export function mount(root: string, prefixes: readonly string[]): void {
  const remap = (target: unknown): unknown => {
    const file = target instanceof URL && target.protocol === "file:" ? fileURLToPath(target) : target;
    const isMounted = typeof file === "string" && prefixes.some((prefix) => `${file}/`.startsWith(`${prefix}/`));
    return isMounted ? root + file : target;
  };
  for (const api of [fs, fs.promises] as unknown as Record<string, (...args: unknown[]) => unknown>[]) {
    for (const name of READERS.flatMap((reader) => [reader, `${reader}Sync`])) {
      const original = api[name];
      if (!original) continue;
      api[name] = new Proxy(original, {
        apply: (target, self, [file, ...rest]: unknown[]) => Reflect.apply(target, self, [remap(file), ...rest]),
      });
    }
  }
  syncBuiltinESMExports();
}
