import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import type { Command } from "commander";
import { isBuilding, latestBuild, type Build } from "../cluster/builds";
import { findFunction, type FissionFunction } from "../cluster/functions";
import type { LogLine } from "../cluster/logs";
import type { Session } from "../cluster/session";
import { UserError } from "../user-error";
import { integerBetween, openSession, withClusterOptions, type ClusterFlags } from "./cluster-options";
import { note, print, printableLines, printJson, withProgress } from "./output";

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
    const fn = await findFunction(session, name);
    await (flags.build ? showBuildLog : showPodLogs)(session, fn, flags);
  });
}

async function showPodLogs(session: Session, fn: FissionFunction, flags: Flags): Promise<void> {
  const { followLogs, readLogs } = await import("../cluster/logs.js");
  const onLine = async (line: LogLine): Promise<void> => {
    const text = flags.json ? JSON.stringify(line) : stripVTControlCharacters(line.text);
    if (!process.stdout.write(`${printableLines(text)}\n`)) await once(process.stdout, "drain");
  };
  const { name } = fn.metadata;
  if (flags.follow) {
    note(`Following "${name}". Press Ctrl-C to stop.`);
    await followLogs(session, fn, { tail: flags.tail, onLine });
  } else if (!(await readLogs(session, fn, { tail: flags.tail, onLine }))) {
    note(`"${name}" has no pod, and logs last only as long as a pod. Call it first, or use --follow.`);
  }
}

async function showBuildLog(session: Session, fn: FissionFunction, flags: Flags): Promise<void> {
  const build = await withProgress("Waiting for the build", async (): Promise<Build> => {
    for (;;) {
      const latest = await latestBuild(session, fn);
      if (!latest)
        throw new UserError(`"${fn.metadata.name}" runs a container image and has no build. Leave out --build.`);
      if (!flags.follow || !isBuilding(latest.state)) return latest;
      await sleep(BUILD_POLL_MS);
    }
  });
  const lines = build.log ? build.log.replace(/\n$/, "").split("\n") : [];
  const log = lines.slice(Math.max(0, lines.length - (flags.tail ?? Infinity))).join("\n");
  if (flags.json) return printJson({ ...build, log });
  if (log) print(printableLines(stripVTControlCharacters(log)));
  const state = build.state === "none" ? "needs no build" : `build ${build.state}`;
  note(`Package "${build.package}": ${state}.${build.serving ? "" : " The function still runs the previous code."}`);
}
