/** What the steps of one apply share. Each is a process of its own, so they meet in the file system. */
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { NAMES_SHOWN } from "../base/name-list";
import { UserError } from "../base/user-error";
import { NOTICE, phaseMark, type WhenUnable } from "../contracts/step-inputs";
import { maskPrivateUrls } from "../fission/events/private-urls";
import { excusing } from "../shipping/ability";
import { errorOf, type Finding } from "../shipping/findings";

const runPath = (): string => path.join(os.tmpdir(), process.env.FISSION_RUN ?? "");

const RUN_FILES = ["passed", "bridge", "notice"] as const;
export const runFile = (name: (typeof RUN_FILES)[number]): string => `${runPath()}-${name}`;

function isFirstNotice(): boolean {
  return fs.mkdirSync(runPath(), { recursive: true }) !== undefined;
}

export const ifAble = excusing((reason) => isFirstNotice() && console.log(`${NOTICE} ${maskPrivateUrls(reason)}`));

/** The same, as the step was told. */
export function ifPossible<T>(work: () => Promise<T>): Promise<T | undefined> {
  return ifAble(process.env.FISSION_WHEN_UNABLE as WhenUnable, work);
}

/** For a whole step, which may have been told that the deploy cannot go on without it. */
export function unlessRefused<T>(work: () => Promise<T>): Promise<T | undefined> {
  const refusal = process.env.FISSION_REFUSAL;
  if (!refusal) return ifPossible(work);
  return excusing((reason) => {
    throw new UserError(`${refusal} ${reason}`);
  })("say", work);
}

export function announce(phase: "checking" | "failed" | "serving" | "deployed", paths: readonly string[]): void {
  if (paths.length > 0) console.log(phaseMark(phase) + paths.join(", "));
}

export function failWith(findings: readonly Finding[], ending?: string): never {
  announce("failed", [...new Set(findings.map(({ path }) => path))].slice(0, NAMES_SHOWN));
  throw errorOf(findings, ending);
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
