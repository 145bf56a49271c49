import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import type { Command } from "commander";
import { UserError } from "../base/user-error";
import { hasReason, ignoring } from "../cluster/api/errors";
import type { Build } from "../cluster/deployed/builds";
import { findFunction } from "../cluster/deployed/functions";
import type { LogLine } from "../cluster/deployed/logs";
import type { Session } from "../cluster/session";
import { integerBetween, openSession, withClusterOptions, type ClusterFlags } from "./cluster-options";
import { note, print, printableLines, printJson, warn, withProgress } from "./output";

const BUILD_POLL_MS = 1_000;

interface Flags extends ClusterFlags {
  readonly build?: boolean;
  readonly follow?: boolean;
  readonly tail?: number;
  readonly json?: boolean;
}

export function register(program: Command): void {
  const command = program
    .command("logs")
    .description("print what a function has logged, or its build log")
    .argument("<function>", "a function or a Job")
    .option("--build", "print the log of the latest build")
    .option("-f, --follow", "keep printing, from new pods too; with --build, wait for the build to end")
    .option("--tail <lines>", "start with only the last lines", integerBetween(0, 1e9))
    .option("--json", "print JSON, one object a line for a function's log");
  withClusterOptions(command).action(async (name: string, flags: Flags) => {
    const session = await openSession(flags);
    await (flags.build ? showBuildLog : showPodLogs)(session, name, flags);
  });
}

async function showPodLogs(session: Session, name: string, flags: Flags): Promise<void> {
  const { followLogs, readLogs } = await import("../cluster/deployed/logs.js");
  const { readOverview } = await import("../cluster/deployed/overview.js");
  const fn = await findFunction(session, name);
  const onLine = async (line: LogLine): Promise<void> => {
    const text = flags.json ? JSON.stringify(line) : stripVTControlCharacters(line.text);
    if (!process.stdout.write(`${printableLines(text)}\n`)) await once(process.stdout, "drain");
  };
  /** The pod that held the cause may be gone. False if nothing is known to be wrong. */
  const showProblem = async (): Promise<boolean> => {
    // A reader of logs need not be allowed to list the rest.
    const overview = await readOverview(session, { only: fn }).catch(ignoring("forbidden"));
    const { state, problem } = overview?.functions[0] ?? {};
    if (!problem) return false;
    warn(`"${name}": ${state}. ${problem.summary}${problem.stage === "build" ? " See why with --build." : ""}`);
    if (problem.stage === "build") return false;
    for (const text of problem.detail.split("\n")) await onLine({ pod: "", text });
    return true;
  };
  if (flags.follow) {
    note(`Following "${fn.metadata.name}". Press Ctrl-C to stop.`);
    await Promise.all([showProblem(), followLogs(session, fn, { tail: flags.tail, onLine })]);
    return;
  }
  const hasPod = await readLogs(session, fn, { tail: flags.tail, onLine });
  if (!(await showProblem()) && !hasPod)
    note(`"${fn.metadata.name}" has no pod, and logs last only as long as a pod. Call it first, or use --follow.`);
}

/** A new function does not exist until its code is built. */
async function findBuild(session: Session, name: string): Promise<{ build: Build; isFirst: boolean }> {
  const { firstBuild, latestBuild } = await import("../cluster/deployed/builds.js");
  const found = await findFunction(session, name).catch(async (error: unknown) => {
    const first = hasReason(error, "not-found") && (await firstBuild(session, name));
    if (!first) throw error;
    return first;
  });
  if (!("spec" in found)) return { build: found, isFirst: true };
  const build = await latestBuild(session, found);
  if (!build) throw new UserError(`"${name}" runs a container image and has no build. Leave out --build.`);
  return { build, isFirst: false };
}

async function showBuildLog(session: Session, name: string, flags: Flags): Promise<void> {
  const { isBuilding } = await import("../cluster/deployed/builds.js");
  const { build, isFirst } = await withProgress("Waiting for the build", async () => {
    for (;;) {
      const latest = await findBuild(session, name);
      if (!flags.follow || !isBuilding(latest.build.state)) return latest;
      await sleep(BUILD_POLL_MS);
    }
  });
  const lines = build.log ? build.log.replace(/\n$/, "").split("\n") : [];
  const log = lines.slice(Math.max(0, lines.length - (flags.tail ?? Infinity))).join("\n");
  if (flags.json) return printJson({ ...build, log });
  if (log) print(printableLines(stripVTControlCharacters(log)));
  const state = build.state === "none" ? "needs no build" : `build ${build.state}`;
  note(
    `Package "${build.package}": ${state}.${build.serving || isFirst ? "" : " The function still runs the previous code."}`,
  );
}
