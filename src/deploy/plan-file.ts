/** Where a plan is saved. It holds secrets, so it is in no folder that a pipeline caches, and ends with this process. */
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdir, readdir, rm } from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { sha256Hex } from "../base/bytes";
import { isRunning } from "../base/processes";

/** Waits on a pipe that the kernel closes however this process dies. A dying Terraform may still write once. */
const JANITOR = 'trap "" HUP INT TERM; read _; rm -rf "$0" || { sleep 1; rm -rf "$0"; }';

/** A process id follows. It means something only on its own host, and containers can share a temporary folder. */
const PREFIX = `cdktf-fission-plan-${sha256Hex(os.hostname()).slice(0, 8)}-`;

export class PlanFile {
  /** Only its owner can enter it. */
  readonly folder = path.resolve(os.tmpdir(), `${PREFIX}${process.pid}-${randomBytes(6).toString("hex")}`);
  readonly path = path.join(this.folder, "plan");
  private release?: () => void;

  /** Makes its folder. Also removes the plans that killed runs have left, there and in the folder of `records`. */
  async prepare(records: string): Promise<void> {
    const janitor = spawn("/bin/sh", ["-c", JANITOR, this.folder], {
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
    });
    janitor.on("error", () => {}).unref();
    this.release = () => janitor.stdin.destroy();
    await Promise.all([
      mkdir(this.folder, { mode: 0o700 }),
      removeFrom(os.tmpdir(), (name) => name.startsWith(PREFIX) && !isRunning(parseInt(name.slice(PREFIX.length)))),
      removeFrom(records, (name) => /-\d+\.plan$/.test(name)),
    ]);
  }

  async discard(): Promise<void> {
    await rm(this.folder, { recursive: true, force: true }).finally(this.release);
  }
}

/** What is another user's stays. */
async function removeFrom(folder: string, isLeftOver: (name: string) => boolean): Promise<void> {
  const names = (await readdir(folder).catch(() => [])).filter(isLeftOver);
  await Promise.allSettled(names.map((name) => rm(path.join(folder, name), { recursive: true, force: true })));
}
