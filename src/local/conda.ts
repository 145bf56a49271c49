import { existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import path from "node:path";
import { lock } from "proper-lockfile";
import which from "which";
import { sha256Hex } from "../base/bytes";
import { cacheDirectory } from "../base/cache";
import type { Log } from "../base/log";
import { runProcess } from "../base/processes";
import { UserError } from "../base/user-error";

const CLIENTS = ["micromamba", "mamba", "conda"];
const PROGRESS_INTERVAL_MS = 10_000;

/** The cache folder `name`, which `fill` makes once. Processes that ask at the same time wait for the first. */
export async function cachedFolder(name: string, fill: (folder: string) => Promise<void>): Promise<string> {
  const folder = path.join(cacheDirectory(), name);
  const marker = path.join(folder, ".complete");
  if (existsSync(marker)) return folder;

  await mkdir(cacheDirectory(), { recursive: true });
  const retries = { forever: true, minTimeout: 200, maxTimeout: 1000 };
  const release = await lock(folder, { realpath: false, stale: 30_000, retries });
  try {
    if (!existsSync(marker)) {
      await rm(folder, { recursive: true, force: true });
      await fill(folder);
      await writeFile(marker, "");
    }
  } finally {
    await release();
  }
  return folder;
}

/** The prefix of a conda environment that holds `packages`, such as `etcd=3.4.16`. The first one names it. */
export function condaPrefix(packages: readonly [string, ...string[]], log: Log): Promise<string> {
  const title = packages[0].replace("=", " ");
  const name = `${packages[0].replace("=", "-")}-${sha256Hex(packages.join(" ")).slice(0, 8)}`;
  return cachedFolder(name, async (prefix) => {
    const client = CLIENTS.map((command) => which.sync(command, { nothrow: true })).find((found) => found !== null);
    if (!client) {
      throw new UserError(
        `${title} is needed, and none of ${CLIENTS.join(", ")} is on PATH to install it from conda-forge. Install micromamba and try again.`,
      );
    }
    log(`Installing ${title} from conda-forge into ${cacheDirectory()} (first use only)`);
    const started = Date.now();
    const seconds = (): number => Math.round((Date.now() - started) / 1000);
    const progress = setInterval(() => log(`Still installing ${title} (${seconds()} s)`), PROGRESS_INTERVAL_MS);
    const options = ["--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"];
    const { code, output } = await runProcess(client, ["create", ...options, ...packages]);
    clearInterval(progress);
    if (code !== 0) throw new UserError(`${path.basename(client)} could not install ${title}:\n${output}`);
    log(`Installed ${title} in ${seconds()} s`);
  });
}
