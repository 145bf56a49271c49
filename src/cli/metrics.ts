import { setTimeout as sleep } from "node:timers/promises";
import { type Command, InvalidArgumentError } from "commander";
import { UserError } from "../base/user-error";
import { findFunction } from "../cluster/deployed/functions";
import type { Session } from "../cluster/session";
import { COLUMNS, LATENCY_MEANING, reportOf, type TrafficReport } from "../cluster/traffic/report";
import type { Traffic } from "../cluster/traffic/timeline";
import { type ClusterFlags, locate, prometheusOption, secondsIn, withClusterOptions } from "./cluster-options";
import { formatTable, note, paint, print, printable, printJson, warn, withProgress } from "./output";

const WATCH_MS = 2000;
const HOUR_SECONDS = 3600;
const CLEAR_SCREEN = "\x1b[H\x1b[J";
const BARS = "▁▂▃▄▅▆▇█";

interface Flags extends ClusterFlags {
  readonly json?: boolean;
  readonly watch?: boolean;
  readonly prometheus?: string;
  /** In seconds. */
  readonly last?: number;
}

export function register(program: Command): void {
  const command = program
    .command("metrics")
    .description("count each function's calls, errors, latency and cold starts")
    .argument("[function]", "only this function or Job")
    .option("--json", "print JSON; with --watch, one object a line")
    .option("-w, --watch", "keep counting, through restarts of Fission's pods too")
    .addOption(prometheusOption())
    .option("--last <duration>", "how much history, such as 30m, 6h or 7d (default: 1h)", parseDuration);
  withClusterOptions(command).action(metrics);
}

function parseDuration(text: string): number {
  const seconds = secondsIn(text);
  if (!seconds || seconds < 60)
    throw new InvalidArgumentError("Give a number of minutes, hours or days, such as 30m, 6h or 7d.");
  return seconds;
}

async function readerOf(session: Session, name: string | undefined, flags: Flags): Promise<() => Promise<Traffic>> {
  const { prometheus: url, last: seconds = HOUR_SECONDS } = flags;
  if (url) {
    const { readHistory } = await import("../cluster/traffic/prometheus.js");
    return () => readHistory({ url, namespace: session.namespace, name, seconds });
  }
  const { LiveTraffic } = await import("../cluster/traffic/live.js");
  const live = new LiveTraffic(session);
  return () => live.read();
}

async function metrics(given: string | undefined, flags: Flags): Promise<void> {
  if (flags.last && !flags.prometheus) throw new UserError("Fission keeps no history, so --last needs --prometheus.");
  const {
    session,
    names: [name],
  } = await locate(flags, given ? [given] : []);
  const { cluster, namespace } = session;
  const only = name && (await findFunction(session, name)).metadata.name;
  const readTraffic = await readerOf(session, only, flags);
  const read = async (): Promise<TrafficReport> => {
    const names = only ? [only] : (await cluster.listMetadata("Function", { namespace })).map(({ name }) => name);
    return reportOf(await readTraffic(), names);
  };
  show(await withProgress("Reading the counters", read), flags);
  while (flags.watch) {
    await sleep(WATCH_MS);
    await read().then(
      (report) => show(report, flags),
      (error: unknown) => {
        if (!(error instanceof UserError)) throw error;
        warn(error.message);
      },
    );
  }
}

function show(report: TrafficReport, { json, watch }: Flags): void {
  if (json && watch) print(printable(JSON.stringify(report)));
  else if (json) printJson(report);
  else {
    print((watch && process.stdout.isTTY ? CLEAR_SCREEN : "") + asText(report));
    note(`Since ${report.since}. An error is a status of 400 or more. ${LATENCY_MEANING}`);
  }
  report.warnings.forEach(warn);
}

function sparkline(values: readonly number[]): string {
  const most = Math.max(...values);
  const bars = values.map((value) => (value > 0 ? BARS[Math.ceil((value / most) * BARS.length) - 1] : "·"));
  return `${bars.join("")}  at most ${most}`;
}

function asText({ functions, history, stepSeconds }: TrafficReport): string {
  if (functions.length === 0) return "No functions.";
  const headings = ["Function", ...Object.keys(COLUMNS)].map((heading) => heading.toUpperCase());
  const rows = functions.map((fn) => [fn.name, ...Object.values(COLUMNS).map((cell) => cell(fn))]);
  const table = formatTable([headings, ...rows], (cell, row) => (row === 0 ? paint("bold", cell) : cell));
  if (history.length < 2) return table;
  const lines = formatTable([
    ["Calls", sparkline(history.map(({ calls }) => calls))],
    ["Errors", sparkline(history.map(({ errors }) => errors))],
    ["Mean, ms", sparkline(history.map(({ latency }) => Math.ceil(1000 * (latency?.mean ?? 0))))],
    ["Cold starts", sparkline(history.map(({ coldStarts }) => coldStarts))],
  ]);
  return `${table}\n\nIn each ${stepSeconds} s, from ${history[0]!.at}:\n${lines}`;
}
