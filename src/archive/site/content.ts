/** The files of a site's folder that are published. */
import fs from "node:fs";
import path from "node:path";
import { UserError } from "../../base/user-error";
import { INDEX_PAGE } from "../../contracts/sites";
import { ADAPTER_FOLDER } from "../../fission/code/adapted-entrypoints";
import { listDirectory } from "../directory";
import type { ArchiveFile } from "../files";

/** Makes a directory a `StaticSite`'s. */
export interface SiteOptions {
  readonly spa?: boolean;
  readonly hashed?: readonly string[];
}

function fail(message: string): never {
  throw new UserError(message);
}

export function listSite(directory: string, { spa }: SiteOptions): ArchiveFile[] {
  const stats = fs.statSync(directory, { throwIfNoEntry: false });
  if (!stats)
    fail(
      `the directory ${directory} does not exist. Build the site first. Relative paths start at the folder of cdktf.json.`,
    );
  if (!stats.isDirectory()) fail(`${directory} is a file. Set directory to the folder that the site's build writes.`);
  if (fs.existsSync(path.join(directory, "cdktf.json")))
    fail(`${directory} has a cdktf.json, so the whole project would be public. Set directory to the build's output.`);

  const files = listDirectory(directory, { exclude: [".*"], mayBeEmpty: true });
  if (files.length === 0) fail(`the directory ${directory} has no files to serve. Build the site first.`);
  if (spa && !files.some((file) => file.path === INDEX_PAGE))
    fail(`spa is set, and ${directory} has no ${INDEX_PAGE} at its top. Set directory to the folder that has it.`);
  const root = fs.realpathSync(directory);
  for (const file of files) {
    if (file.path.split("/")[0] === ADAPTER_FOLDER)
      fail(`${directory} has ${ADAPTER_FOLDER}, a name that the site's server needs. Rename it.`);
    const target = "diskPath" in file ? path.relative(root, file.diskPath) : "";
    if (target.split(path.sep).some((name) => name.startsWith(".")))
      fail(`a symbolic link would publish the hidden ${target} as ${file.path}. Replace it with a copy, or remove it.`);
  }
  return files;
}
