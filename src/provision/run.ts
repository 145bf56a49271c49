/** What the steps of one apply share. Each is a process of its own, so they meet in the file system. */
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { ClusterError } from "../cluster/api/errors";
import { TransientError } from "../cluster/api/retry";
import { NOTICE, phaseMark, type WhenUnable } from "../contracts/step-inputs";
import { maskPrivateUrls } from "../fission/events/private-urls";

/** Each check takes a pod, often from a pool that callers need too. */
export const CHECKS_AT_ONCE = 3;

const runPath = (): string => path.join(os.tmpdir(), process.env.FISSION_RUN ?? "");

const RUN_FILES = ["passed", "bridge"] as const;
export const runFile = (name: (typeof RUN_FILES)[number]): string => `${runPath()}-${name}`;

function isFirstNotice(): boolean {
  return fs.mkdirSync(runPath(), { recursive: true }) !== undefined;
}

/** Whether the deployer could never do the work, as opposed to what it found, or to a connection that broke. */
function isInability(error: unknown, whenUnable: WhenUnable): error is ClusterError {
  if (!(error instanceof ClusterError) || whenUnable === "fail") return false;
  return whenUnable === "skip" || !(error instanceof TransientError || error.reason === "unreachable");
}

/** Undefined if the deployer cannot do `work`, and need not. */
export async function ifAble<T>(whenUnable: WhenUnable, work: () => Promise<T>): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    if (!isInability(error, whenUnable)) throw error;
    if (whenUnable === "say" && isFirstNotice()) console.log(`${NOTICE} ${maskPrivateUrls(error.message)}`);
    return undefined;
  }
}

/** The same, as the step was told. */
export function ifPossible<T>(work: () => Promise<T>): Promise<T | undefined> {
  return ifAble(process.env.FISSION_WHEN_UNABLE as WhenUnable, work);
}

export function announce(phase: "checking" | "failed" | "serving" | "deployed", paths: readonly string[]): void {
  if (paths.length > 0) console.log(phaseMark(phase) + paths.join(", "));
}

/** The paths of the functions that have passed their checks in this apply. */
export function readPasses(): string[] {
  return fs.existsSync(runFile("passed")) ? (JSON.parse(fs.readFileSync(runFile("passed"), "utf8")) as string[]) : [];
}

export function notePasses(paths: readonly string[]): void {
  if (paths.length > 0)
    fs.writeFileSync(runFile("passed"), JSON.stringify([...readPasses(), ...paths]), { mode: 0o600 });
}

export function forgetRun(): void {
  for (const name of RUN_FILES) fs.rmSync(runFile(name), { force: true });
}
