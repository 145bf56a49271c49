import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { createInterface } from "node:readline";

/**
 * Runs the command in a process group of its own, beside a shell that waits on a pipe from this process. However
 * this process dies, the kernel closes the pipe and the shell kills the group.
 */
const TETHER = '(trap "" TERM; read _ <&3; kill -KILL 0) >/dev/null 2>&1 4>&- & exec "$@" 3<&-';

/** With a trap, a shell that is told to stop waits for the program that it is running, and starts no other. */
const PATIENT_SHELL = 'trap "exit 143" TERM; eval "shift; $1"';
const FOREGROUND_GRACE_MS = 5_000;

export interface ProcessOptions {
  readonly cwd?: string;
  readonly env?: NodeJS.ProcessEnv;
  /** Takes each line of standard output and standard error. */
  readonly onLine?: (line: string) => void;
  /** Kills the process when aborted. */
  readonly signal?: AbortSignal;
}

export interface TetheredProcess {
  /** `stdio[4]` is a spare pipe. */
  readonly child: ChildProcess;
  /** Resolves with the exit code (137 after a signal) once the whole process group is gone. */
  readonly exited: Promise<number>;
  /** Sends SIGTERM, then SIGKILL after `graceMs`. */
  stop(graceMs?: number): Promise<void>;
}

/** Starts a process that cannot outlive this one, and whose own children cannot outlive it. */
export function startProcess(command: string, args: readonly string[], options: ProcessOptions = {}): TetheredProcess {
  const { cwd, env, onLine = () => {}, signal } = options;
  const child = spawn("/bin/sh", ["-c", TETHER, "sh", command, ...args], {
    cwd,
    env,
    detached: true,
    stdio: ["pipe", "pipe", "pipe", "pipe", "pipe"],
  });
  const [input, output, errors, tether, spare] = child.stdio;
  // A process that dies with input unread breaks these pipes; `exited` reports its death.
  for (const pipe of [input, tether, spare]) pipe?.on("error", () => {});
  for (const stream of [output, errors]) createInterface({ input: stream }).on("line", onLine);

  const kill = (): boolean => child.kill("SIGKILL");
  if (signal?.aborted) kill();
  signal?.addEventListener("abort", kill);
  const exited = new Promise<number>((resolve) => {
    child.on("error", (error) => onLine(error.message));
    child.once("exit", () => (tether as NodeJS.WritableStream).end());
    child.once("close", (code) => {
      signal?.removeEventListener("abort", kill);
      resolve(code ?? 137);
    });
  });

  async function stop(graceMs = 0): Promise<void> {
    if (graceMs > 0) child.kill("SIGTERM");
    const timer = setTimeout(kill, graceMs);
    await exited;
    clearTimeout(timer);
  }
  return { child, exited, stop };
}

/** Runs a command to its end, with nothing on its standard input. */
export async function runProcess(
  command: string,
  args: readonly string[],
  options: ProcessOptions = {},
): Promise<{ code: number; output: string }> {
  const lines: string[] = [];
  const onLine = (line: string): void => {
    lines.push(line);
    options.onLine?.(line);
  };
  const { child, exited } = startProcess(command, args, { ...options, onLine });
  child.stdin?.end();
  return { code: await exited, output: lines.join("\n") };
}

/**
 * Runs a shell command on this process's standard streams, and returns its exit code once its process group is gone.
 * When `signal` is aborted, the group gets SIGTERM, and a few seconds to end.
 */
export async function runInForeground(
  command: string,
  { cwd, env, signal }: Omit<ProcessOptions, "onLine">,
): Promise<number> {
  const child = spawn("/bin/sh", ["-c", TETHER, "sh", "/bin/sh", "-c", PATIENT_SHELL, "sh", command], {
    cwd,
    env,
    detached: true,
    stdio: ["inherit", "inherit", "inherit", "pipe"],
  });
  const tether = (child.stdio[3] as NodeJS.WritableStream).on("error", () => {});
  let timer: NodeJS.Timeout | undefined;
  const stop = (): void => {
    if (child.pid && isRunning(-child.pid)) process.kill(-child.pid, "SIGTERM");
    timer = setTimeout(() => child.kill("SIGKILL"), FOREGROUND_GRACE_MS);
  };
  signal?.addEventListener("abort", stop);
  child.once("exit", () => tether.end());
  try {
    const [code, killedBy] = (await once(child, "close")) as [number | null, NodeJS.Signals];
    return code ?? 128 + constants.signals[killedBy];
  } finally {
    signal?.removeEventListener("abort", stop);
    clearTimeout(timer);
  }
}

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
