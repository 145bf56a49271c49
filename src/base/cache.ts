import fs from "node:fs";
import os from "node:os";
import path from "node:path";

/** All that it holds can be made again. */
export function cacheDirectory(): string {
  const base = process.env.XDG_CACHE_HOME || path.join(os.homedir(), ".cache");
  return path.resolve(process.env.CDKTF_FISSION_CACHE || path.join(base, "cdktf-fission"));
}

/**
 * The cache's folder `name`. If there is none, `make` gets an empty folder to work in, and returns the one inside it
 * that is to be kept. That is then renamed, so an interrupted `make` leaves nothing that counts.
 */
export function cached(name: string, make: (scratch: string) => string): string {
  const folder = path.join(cacheDirectory(), name);
  if (fs.existsSync(folder)) return folder;
  fs.mkdirSync(path.dirname(folder), { recursive: true });
  const scratch = fs.mkdtempSync(`${folder}.unfinished-`);
  try {
    fs.renameSync(make(scratch), folder);
  } catch (error) {
    // Unless another process has made it meanwhile.
    if (!fs.existsSync(folder)) throw error;
  } finally {
    fs.rmSync(scratch, { recursive: true, force: true });
  }
  return folder;
}
