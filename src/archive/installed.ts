/** `installAtSynth`: dependencies that this machine installs once for each lock and platform. */
import fs from "node:fs";
import path from "node:path";
import { sha256Hex } from "../base/bytes";
import { cached } from "../base/cache";
import { UserError } from "../base/user-error";
import type { Platform } from "../fission/code/platform";
import { DEFAULT_EXCLUDES, listDirectory } from "./directory";
import { type ArchiveFile, byPath, contentOf, pinFiles } from "./files";

/** Raise it when the same inputs come to give other files. */
const FORMAT = 1;

export interface Destination extends Platform {
  /** The local cluster runs code on this machine, whatever the image is. */
  readonly isThisMachine?: boolean;
}

export interface Installed {
  /** Of what was asked for. The files may differ among machines, where one has built a dependency from its source. */
  readonly key: string;
  readonly folder: string;
  readonly files: readonly ArchiveFile[];
}

const KEPT = DEFAULT_EXCLUDES.filter((pattern) => !/pyc/.test(pattern)).map((pattern) => `!${pattern}`);

export function need<Key extends keyof Platform>(destination: Destination, key: Key, example: string): string {
  const value = destination[key];
  if (value !== undefined) return value;
  throw new UserError(`the ${key} of this image is unknown. Give it, as in installAtSynth: { ${key}: "${example}" }.`);
}

/** `install` gets a folder that holds `inputs`, and one to fill. `settings` is whatever else decides the outcome. */
export function installOnce(
  { inputs, settings }: { inputs: readonly ArchiveFile[]; settings: unknown },
  install: (stage: string, output: string) => void,
): Installed {
  const { hash, files: pinned } = pinFiles(byPath(inputs));
  const key = sha256Hex(JSON.stringify([FORMAT, hash, settings]));
  const folder = cached(`installed/${key.slice(0, 32)}`, (scratch) => {
    const [stage, output] = [path.join(scratch, "stage"), path.join(scratch, "output")];
    for (const each of [stage, output]) fs.mkdirSync(each);
    for (const file of pinned) {
      const target = path.join(stage, file.path);
      fs.mkdirSync(path.dirname(target), { recursive: true });
      fs.writeFileSync(target, contentOf(file), { mode: file.executable ? 0o755 : 0o644 });
    }
    install(stage, output);
    return output;
  });
  return { key, folder, files: listDirectory(folder, { exclude: KEPT, mayBeEmpty: true }) };
}
