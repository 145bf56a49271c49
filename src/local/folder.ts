import { existsSync } from "node:fs";
import { chmod, mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { lock } from "proper-lockfile";
import { UserError } from "../base/user-error";
import { Release } from "../fission/releases";

const FORMAT = 1;
const SCRATCH_PREFIX = "cdktf-fission-run-";
const STALE_LOCK_MS = 5000;

interface FolderRecord {
  readonly format: number;
  readonly fissionVersion: string;
  /** The last run's scratch folder, which a crash leaves behind. */
  readonly scratch: string;
}

export interface ClusterFolder {
  /** What lasts from one start to the next. */
  readonly directory: string;
  /** Keys, sockets and unpacked code. It is outside the project, so that no function sees the project's modules. */
  readonly scratch: string;
  close(): Promise<void>;
}

/** Takes the folder for one cluster, and clears what a crashed run left. */
export async function openClusterFolder(relative: string, fissionVersion: string): Promise<ClusterFolder> {
  const directory = path.resolve(relative);
  await mkdir(directory, { recursive: true });
  await chmod(directory, 0o700);
  const release = await takeLock(directory);
  try {
    const recordFile = path.join(directory, "cluster.json");
    if (existsSync(recordFile)) {
      const last = JSON.parse(await readFile(recordFile, "utf8")) as FolderRecord;
      checkCompatible(directory, last, fissionVersion);
      if (path.basename(last.scratch).startsWith(SCRATCH_PREFIX)) await remove(last.scratch);
    }
    const scratch = await mkdtemp(path.join(os.tmpdir(), SCRATCH_PREFIX));
    await writeFile(recordFile, JSON.stringify({ format: FORMAT, fissionVersion, scratch } satisfies FolderRecord));
    return { directory, scratch, close: () => remove(scratch).finally(release) };
  } catch (error) {
    await release();
    throw error;
  }
}

export function remove(target: string): Promise<void> {
  return rm(target, { recursive: true, force: true, maxRetries: 3 });
}

async function takeLock(directory: string): Promise<() => Promise<void>> {
  try {
    const release = await lock(directory, {
      lockfilePath: path.join(directory, "lock"),
      stale: STALE_LOCK_MS,
      update: 1000,
      // Long enough for a dead owner's lock to go stale.
      retries: { retries: STALE_LOCK_MS / 250 + 6, factor: 1, minTimeout: 250 },
      // A lock lapses when the machine sleeps. etcd's own file lock still keeps a second cluster out.
      onCompromised: () => {},
    });
    return () => release().catch(() => {});
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ELOCKED") throw error;
    throw new UserError(`A local cluster is already running in ${directory}. Stop it first, or use another folder.`);
  }
}

function checkCompatible(directory: string, last: FolderRecord, fissionVersion: string): void {
  if (last.format !== FORMAT) {
    throw new UserError(
      `${directory} has format ${last.format}, and this release reads format ${FORMAT}. Delete the folder to start afresh.`,
    );
  }
  const [held, wanted] = [Release.parse(last.fissionVersion), Release.of(fissionVersion)];
  // From here on, a release only adds to what is stored.
  const isUpgrade = held?.has("tenant") && held.isBefore(wanted);
  if (held?.name !== wanted.name && !isUpgrade) {
    throw new UserError(
      `${directory} holds a Fission ${last.fissionVersion} cluster, not ${fissionVersion}. Ask for that version, or delete the folder.`,
    );
  }
}
