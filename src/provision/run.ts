/** What the steps of one apply share. Each is a process of its own, so they meet in the file system. */
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { lock } from "proper-lockfile";
import { until } from "../waiting";

/** Each check takes a pod, often from a pool that callers need too. */
export const CHECKS_AT_ONCE = 3;

const runPath = (): string => path.join(os.tmpdir(), process.env.FISSION_RUN ?? "");

export function isFirstNotice(): boolean {
  return fs.mkdirSync(runPath(), { recursive: true }) !== undefined;
}

async function takeSlot(): Promise<(() => Promise<void>) | undefined> {
  for (let slot = 0; slot < CHECKS_AT_ONCE; slot++) {
    const release = await lock(`${runPath()}-${slot}`, {
      realpath: false,
      stale: 30_000,
      onCompromised: () => {},
    }).catch((error: NodeJS.ErrnoException) => (error.code === "ELOCKED" ? undefined : () => Promise.resolve()));
    if (release) return release;
  }
  return undefined;
}

/** Runs `check` once fewer than `CHECKS_AT_ONCE` others run, whatever Terraform's parallelism. */
export async function inTurn<T>(check: () => Promise<T>): Promise<T> {
  const release = await until(Infinity, takeSlot);
  try {
    return await check();
  } finally {
    await release?.().catch(() => {});
  }
}
