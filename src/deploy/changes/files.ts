import { existsSync } from "node:fs";
import path from "node:path";
import { changedFiles } from "../../contracts/file-listing";
import type { DescribedPackage } from "../../contracts/stack-description";
import type { ResourceChange } from "../plan";

const FILES_NAMED = 5;

/** Where a file of the package is in the project, as far as that can be told. */
function placeOf(name: string, source: DescribedPackage["source"], project: string, isGone: boolean): string {
  if (!source || name.startsWith("node_modules/")) return name;
  const root = source.kind === "directory" ? source.path : path.posix.dirname(source.path);
  const added = source.kind === "file" ? [] : Object.entries(source.add ?? {});
  const places = [
    path.posix.join(root, name),
    ...added.map(([key, from]) => path.posix.join(from, path.posix.relative(key, name))),
  ];
  return (
    places.find((place) => existsSync(path.join(project, place))) ?? (isGone && added.length === 0 ? places[0]! : name)
  );
}

/** What `listing`, the resource that keeps a Package's list of files, says has changed. */
export function fileLines({ change }: ResourceChange, source: DescribedPackage["source"], project: string): string[] {
  const [before, after] = [change.before, change.after].map(
    (values) => (values?.input as { files?: unknown } | undefined)?.files,
  );
  if (typeof before !== "string" || typeof after !== "string") return [];
  const files = changedFiles(before, after);
  const named = files.length > FILES_NAMED + 1 ? files.slice(0, FILES_NAMED) : files;
  const lines = named.map(({ name, change }) => `${placeOf(name, source, project, change === "removed")} ${change}`);
  return named.length < files.length ? [...lines, `${files.length - named.length} more files changed`] : lines;
}
