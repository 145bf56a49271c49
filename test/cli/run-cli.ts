import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { expect } from "vitest";
import { packageFile } from "../../src/base/package-file";

export interface Run {
  readonly child: ChildProcessWithoutNullStreams;
  stdout: string;
  stderr: string;
  code?: number;
}

/** Starts the built command with only `env`, so that it cannot find the developer's kubeconfig or a project. */
export function startCli(args: string[], env: Record<string, string>): Run {
  const main = packageFile("dist/src/cli/main.js");
  const home = packageFile("test/cli");
  const child = spawn(process.execPath, [main, ...args], { cwd: home, env: { HOME: home, ...env } });
  const run: Run = { child, stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text) => (run.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (run.stderr += text));
  return run;
}

export async function finished(run: Run): Promise<Run> {
  [run.code] = await once(run.child, "close");
  // Whether a progress line appears depends on the machine's speed.
  run.stderr = run.stderr.replace(/^[A-Z].*…\n/, "");
  return run;
}

export function expectOneLineError(run: Run, code: number, message: RegExp): void {
  expect(run.stderr).toMatch(/^error: .*\n$/);
  expect(run.stderr).toMatch(message);
  expect(run).toMatchObject({ code, stdout: "" });
}
