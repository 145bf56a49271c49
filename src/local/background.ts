/** Starts, finds and stops a local cluster that runs in a process of its own. */
import { fork } from "node:child_process";
import { on } from "node:events";
import { open, readFile } from "node:fs/promises";
import path from "node:path";
import type { Log } from "../base/log";
import { packageFile } from "../base/package-file";
import { UserError } from "../base/user-error";
import { makePrivateFolder } from "../contracts/project-folder";
import type { LocalClusterOptions } from "./cluster";

export const RECORD_FILE = "daemon.json";

/** The daemon is stopped by request and never by signal, so a stale record cannot harm another process. */
export interface DaemonRecord {
  readonly pid: number;
  /** Has a secret in its path. Answers GET while the daemon runs, and DELETE once it has stopped. */
  readonly controlUrl: string;
  readonly env: Readonly<Record<string, string>>;
}

export type DaemonOptions = Pick<LocalClusterOptions, "directory" | "fissionVersion" | "routerPort">;
export type DaemonMessage = { readonly log: string } | { readonly error: string } | { readonly ready: DaemonRecord };

export async function findDaemon(directory: string): Promise<DaemonRecord | undefined> {
  try {
    const record = JSON.parse(await readFile(path.join(directory, RECORD_FILE), "utf8")) as DaemonRecord;
    const response = await fetch(record.controlUrl, { signal: AbortSignal.timeout(10_000) });
    return (await response.text()) === String(record.pid) ? record : undefined;
  } catch {
    return undefined;
  }
}

export async function startDaemon(options: DaemonOptions, log: Log): Promise<DaemonRecord> {
  await makePrivateFolder(options.directory);
  const logPath = path.join(options.directory, "daemon.log");
  const logFile = await open(logPath, "w", 0o600);
  const daemon = fork(packageFile("dist/src/local/daemon.js"), [JSON.stringify(options)], {
    detached: true,
    stdio: ["ignore", logFile.fd, logFile.fd, "ipc"],
  });
  const messages = on(daemon, "message", { close: ["disconnect"] }) as AsyncIterable<[DaemonMessage]>;
  await logFile.close();
  for await (const [message] of messages) {
    if ("error" in message) throw new UserError(message.error);
    if ("log" in message) log(message.log);
    if ("ready" in message) {
      daemon.disconnect();
      daemon.unref();
      return message.ready;
    }
  }
  throw new UserError(`The local cluster died while starting. See ${logPath}.`);
}

export async function stopDaemon({ controlUrl }: DaemonRecord): Promise<void> {
  await (await fetch(controlUrl, { method: "DELETE" })).text();
}
