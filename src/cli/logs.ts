import { once } from "node:events";
import { stripVTControlCharacters } from "node:util";
import { type Command, InvalidArgumentError, Option } from "commander";
import { ignoring } from "../cluster/api/errors";
import { findFunction, type FissionFunction } from "../cluster/deployed/functions";
import type { LogLine, LogQuery } from "../cluster/deployed/logs";
import type { Session } from "../cluster/session";
import { type BuildLogFlags, showBuildLog } from "./build-log";
import { type ClusterFlags, integerBetween, locate, secondsIn, withClusterOptions } from "./cluster-options";
import { note, paint, printableLines, warn } from "./output";

/** As much of a request's id as a line shows, and the least that `--request` takes for the start of one. */
const SHORT_ID = 8;

const LOG_STORE =
  "Fission deletes a pod after two idle minutes by default, and its lines are then only in a log store.";

interface Flags extends ClusterFlags, BuildLogFlags {
  readonly all?: boolean;
  readonly build?: boolean;
  readonly since?: string;
  readonly grep?: string;
  readonly request?: string;
  readonly raw?: boolean;
}

export function register(program: Command): void {
  const build = new Option("--build", "print the log of the latest build");
  const command = program
    .command("logs")
    .description("print what functions have logged, in time order, or a build log")
    .argument("[functions...]", "functions or Jobs")
    .option("--all", "every function of the namespace")
    .option("--since <time>", "only lines from the last 30s, 15m or 2h, say, or since an ISO 8601 time", parseSince)
    .option("--grep <text>", "only lines that hold this text, in any case")
    .option("--request <id>", "only the lines of this request or trace (default functions: all)")
    .option("-f, --follow", "keep printing, from new pods too; with --build, wait for the build to end")
    .option("--tail <lines>", "start with only the last lines", integerBetween(0, 1e9))
    .addOption(build.conflicts(["all", "since", "grep", "request"]))
    .addOption(
      new Option("--raw", "print each line as it was written, with no time, function or request").conflicts("json"),
    )
    .option("--json", "print JSON, one object a line for a function's log");
  withClusterOptions(command).action(async (given: string[], flags: Flags) => {
    if (flags.all && given.length > 0) command.error("error: name functions or pass --all, and not both");
    if (given.length === 0 && !flags.all && !flags.request) command.error("error: name a function, or pass --all");
    if (flags.build && given.length > 1) command.error("error: --build takes one function");
    const { session, names } = await locate(flags, given);
    await (flags.build ? showBuildLog(session, names[0]!, flags) : showPodLogs(session, names, flags));
  });
}

function parseSince(text: string): string {
  const seconds = secondsIn(text);
  const time = new Date(seconds ? Date.now() - 1000 * seconds : /^\d{4}-\d\d-\d\d/.test(text) ? text : NaN);
  if (Number.isNaN(time.getTime())) throw new InvalidArgumentError("Give 30s, 15m, 2h or 2026-01-02T03:04:05Z, say.");
  return time.toISOString();
}

function filterOf({ grep, request }: Flags): LogQuery["matches"] {
  if (grep === undefined && request === undefined) return undefined;
  const isMeant = (id = ""): boolean => id === request || (request!.length >= SHORT_ID && id.startsWith(request!));
  return ({ text, requestId, traceId }) =>
    (request === undefined || isMeant(requestId) || isMeant(traceId)) &&
    text.toLowerCase().includes(grep?.toLowerCase() ?? "");
}

function format(line: LogLine, { json, raw }: Flags): string {
  if (json) return printableLines(JSON.stringify(line));
  const text = printableLines(stripVTControlCharacters(line.text));
  if (raw || !line.pod) return text;
  const request = line.requestId ? ` [${line.requestId.slice(0, SHORT_ID)}]` : "";
  return `${paint("dim", `${line.time.slice(0, 23)}Z`)} ${paint("cyan", line.function)}${paint("dim", printableLines(request))} ${text}`;
}

/** The pod that held the cause may be gone. False if nothing is known to be wrong. */
async function showProblem(
  session: Session,
  fn: FissionFunction,
  show: (line: LogLine) => Promise<void>,
): Promise<boolean> {
  const { readOverview } = await import("../cluster/deployed/overview.js");
  // A reader of logs need not be allowed to list the rest.
  const overview = await readOverview(session, { only: fn }).catch(ignoring("forbidden"));
  const { name = "", job, state, problem } = overview?.functions[0] ?? {};
  if (!problem) return false;
  const hint = problem.stage === "build" ? " See why with --build." : "";
  warn(`"${job?.name ?? name}": ${state}. ${problem.summary}${hint}`);
  if (problem.stage === "build" || problem.stage === "crash") return false;
  const time = new Date().toISOString();
  for (const text of problem.detail.split("\n")) await show({ time, function: name, pod: "", text });
  return true;
}

async function showPodLogs(session: Session, names: readonly string[], flags: Flags): Promise<void> {
  const { LogReader, MOST_LINES } = await import("../cluster/deployed/logs.js");
  const found = await Promise.all(names.map((name) => findFunction(session, name)));
  const functions = found.length > 0 ? found.map(({ metadata }) => metadata.name) : undefined;
  const { tail, since } = flags;
  const matches = filterOf(flags);
  const reader = new LogReader(session, { functions, tail, since, matches });
  const show = async (line: LogLine): Promise<void> => {
    if (!process.stdout.write(`${format(line, flags)}\n`)) await once(process.stdout, "drain");
  };
  const subject = functions?.map((name) => `"${name}"`).join(", ") ?? `Namespace "${session.namespace}"`;
  const lines = await reader.read();
  if (reader.omitted > 0 && lines.length === MOST_LINES)
    warn(`${reader.omitted} earlier lines are left out. Narrow it down with --since or --grep.`);
  for (const line of lines) await show(line);
  const explaining = Promise.all((matches ? [] : found).map((fn) => showProblem(session, fn, show)));
  if (flags.follow) {
    note(`Following ${subject.replace(/^N/, "n")}. Press Ctrl-C to stop.`);
    await Promise.all([explaining, reader.follow(show)]);
  } else if (!(await explaining).includes(true) && lines.length === 0 && tail !== 0) {
    note(`${subject} has ${reader.hasPod ? "no such line" : "no pod"}. ${LOG_STORE}`);
  }
}
