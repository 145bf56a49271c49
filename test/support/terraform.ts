import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";

export interface Run {
  readonly code: number;
  readonly output: string;
  /** The output with Terraform's boxes and line wrapping undone. */
  readonly text: string;
}

/** This process's variables, less any that could aim a tool at a cluster that the test did not start. */
export function cleanEnv(extra: Record<string, string> = {}): NodeJS.ProcessEnv {
  const kept = Object.entries(process.env).filter(
    ([key]) => !/^(KUBE|TF_|FISSION_|CDKTF_|NODE_OPTIONS|VITEST)/.test(key),
  );
  // Terraform and its providers are short-lived, and spend a tenth of their time collecting garbage.
  return { ...Object.fromEntries(kept), GOGC: "400", ...extra };
}

/** Asynchronous, because the cluster's stand-ins share this event loop. */
export function start(
  command: string,
  args: string[],
  cwd: string,
  env: NodeJS.ProcessEnv,
  { detached = false } = {},
): { child: ChildProcess; done: Promise<Run> } {
  const child = spawn(command, args, { cwd, env, detached, stdio: ["ignore", "pipe", "pipe"] });
  let output = "";
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding("utf8").on("data", (chunk) => (output += chunk));
  const done = once(child, "close").then(([code]) => ({ code, output, text: output.replace(/[│\s]+/g, " ") }));
  return { child, done };
}

export async function succeed(running: Promise<Run>): Promise<Run> {
  const run = await running;
  if (run.code !== 0) throw new Error(`The command exited with ${run.code}:\n${run.output}`);
  return run;
}
