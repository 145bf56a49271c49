/** A Package's files as the state keeps them, so that a later plan can name the ones that changed. A line each. */
import { sha256Hex } from "../base/bytes";

/** With more lines than this, each folder gets one line for all that it holds. */
const LINE_LIMIT = 300;
const HASH_LENGTH = 8;

export interface ListedFile {
  readonly name: string;
  readonly hash: string;
}

export interface FileChange {
  /** A folder's ends in a slash. */
  readonly name: string;
  readonly change: "changed" | "added" | "removed";
}

const INSTALLED_PACKAGE = /^(.*?node_modules\/(?:@[^/]+\/)?[^/]+\/).*/s;
const GROUPINGS = [INSTALLED_PACKAGE, /^([^/]+\/[^/]+\/).*/s, /^([^/]+\/).*/s, /^().*/s];

export function listingOf(files: readonly ListedFile[]): string {
  let entries = files;
  for (const folder of GROUPINGS) {
    const groups = new Map<string, string>();
    for (const { name, hash } of entries) {
      const group = name.replace(folder, "$1") || "./";
      groups.set(group, (groups.get(group) ?? "") + name + hash);
    }
    entries = [...groups].map(([name, held]) => ({ name, hash: sha256Hex(held) }));
    if (entries.length <= LINE_LIMIT) break;
  }
  return entries.map(({ name, hash }) => `${hash.slice(0, HASH_LENGTH)} ${name.replace(/\p{Cc}/gu, "?")}`).join("\n");
}

export function changedFiles(before: string, after: string): FileChange[] {
  const [old, next] = [before, after].map(
    (listing) => new Map(listing.split("\n").map((line) => [line.slice(HASH_LENGTH + 1), line.slice(0, HASH_LENGTH)])),
  ) as [Map<string, string>, Map<string, string>];
  const names = [...new Set([...next.keys(), ...old.keys()])].filter((name) => old.get(name) !== next.get(name));
  return names.map((name) => ({ name, change: !old.has(name) ? "added" : next.has(name) ? "changed" : "removed" }));
}
