/** The ecosystem's own tools, run during a synth. */
import { spawnSync } from "node:child_process";
import { UserError } from "../base/user-error";

const SHOWN_CHARACTERS = 4000;
const TIMEOUT_MS = 20 * 60_000;

export interface Errand {
  /** What it is for, as in `install the dependencies`. */
  readonly purpose: string;
  readonly cwd: string;
  readonly env?: NodeJS.ProcessEnv;
}

export function withoutCredentials(text: string): string {
  return text.replace(/(:\/\/)(?!git@)[^/@\s]+@/g, "$1");
}

/** Returns its standard output. */
export function runProgram(program: string, args: readonly string[], { purpose, cwd, env }: Errand): string {
  const { error, status, stdout, stderr } = spawnSync(program, args, {
    ...{ cwd, env: { ...process.env, ...env }, stdio: ["ignore", "pipe", "pipe"] },
    ...{ encoding: "utf8", maxBuffer: Infinity, timeout: TIMEOUT_MS },
  });
  if (status === 0) return stdout;
  if (error && "code" in error && error.code === "ENOENT")
    throw new UserError(withoutCredentials(`${program} is needed to ${purpose}, and is not on PATH. Install it.`));
  const cause = error?.message ?? (stderr || stdout).trim().slice(-SHOWN_CHARACTERS);
  throw new UserError(withoutCredentials(`${program} could not ${purpose}:\n${cause}`));
}
