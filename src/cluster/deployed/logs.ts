/** What functions' pods have printed. */
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { type CallIds, unmarked } from "../../contracts/log-marks";
import { FETCHER } from "../../fission/components/workloads";
import { LABELS } from "../../fission/labels";
import { nextNameOf } from "../../fission/split-routes";
import { ignoring } from "../api/errors";
import type { Pod } from "../api/objects";
import { requestFor } from "../api/paths";
import { podNamespaceOf } from "../components/installation";
import type { Session } from "../session";

const POD_POLL_MS = 1_000;
const READS_AT_ONCE = 8;
const CAPTURE = { lines: 200, flushMs: 150 };

/** Lines are merged in memory. */
export const MOST_LINES = 100_000;

/** `logs --json` prints these, so fields are only added. */
export interface LogLine extends CallIds {
  /** By the node's clock, in ISO 8601. */
  readonly time: string;
  readonly function: string;
  readonly pod: string;
  readonly text: string;
}

export interface LogQuery {
  /** By name. @default all of the namespace */
  readonly functions?: readonly string[];
  /** How many of the last lines to start with. @default MOST_LINES */
  readonly tail?: number;
  /** Leaves out the lines from before this time, in ISO 8601. */
  readonly since?: string;
  readonly matches?: (line: LogLine) => boolean;
}

/** By run, the time of the last line that was read, and how many lines had that time. */
export type Cursor = Record<string, readonly [time: string, count: number]>;

/** One container, from its start to its end. */
interface Run {
  readonly id: string;
  readonly pod: Pod;
  readonly container: string;
  /** The container has been restarted since. */
  readonly isPrevious: boolean;
}

function runsOf(pod: Pod): Run[] {
  return (pod.spec?.containers ?? []).flatMap(({ name: container }) => {
    const status = pod.status?.containerStatuses?.find(({ name }) => name === container);
    const { restartCount = 0, state, lastState } = status ?? {};
    const neverRan = status ? state?.waiting && !lastState?.terminated : pod.status?.phase === "Pending";
    if (container === FETCHER || neverRan) return [];
    // While it waits to be restarted, its log is still that of the run that has ended.
    const counts = lastState?.terminated && !state?.waiting ? [restartCount - 1, restartCount] : [restartCount];
    return counts.map((count) => {
      return { id: `${pod.metadata.uid}/${container}/${count}`, pod, container, isPrevious: count < restartCount };
    });
  });
}

function byTime(a: LogLine, b: LogLine): number {
  return a.time < b.time ? -1 : Number(a.time > b.time);
}

/** A kubelet writes its own zone. In UTC, with nine digits after the second, times sort as text. */
function sortable(time: string): string {
  const [, fraction = ""] = /\.(\d+)/.exec(time) ?? [];
  const at = new Date(time);
  return Number.isNaN(at.getTime()) ? "" : `${at.toISOString().slice(0, 19)}.${fraction.padEnd(9, "0")}Z`;
}

/** Each reading gives the lines that earlier ones have not. */
export class LogReader {
  /** Whether the last reading found a pod, and how many earlier lines it had no room for. */
  hasPod = false;
  omitted = 0;
  private podNamespace?: Promise<string>;

  constructor(
    private readonly session: Session,
    private readonly query: LogQuery,
    public cursor?: Cursor,
  ) {}

  /** In time order. */
  async read(): Promise<LogLine[]> {
    const { tail, matches } = this.query;
    const [runs, isFirst] = [await this.findRuns(), !this.cursor];
    const most = Math.min((isFirst ? tail : undefined) ?? MOST_LINES, MOST_LINES);
    this.cursor = Object.fromEntries(
      Object.entries(this.cursor ?? {}).filter(([id]) => runs.some((run) => run.id === id)),
    );
    [this.hasPod, this.omitted] = [runs.length > 0, 0];
    const lines: LogLine[] = [];
    const trim = (): void => void (this.omitted += lines.sort(byTime).splice(0, lines.length - most).length);
    const onLine = (line: LogLine): void => void (lines.push(line) > 2 * MOST_LINES && trim());
    // At least one, so that the next reading knows where to begin.
    const tailLines = isFirst && tail !== undefined && !matches ? Math.max(tail, 1) : undefined;
    const limit = pLimit(READS_AT_ONCE);
    await Promise.all(runs.map((run) => limit(() => this.readRun(run, onLine, { tailLines }))));
    trim();
    return lines;
  }

  /** After `read`, gives each line as it comes, from new pods too. It ends only by `signal` or a failure. */
  async follow(onLine: (line: LogLine) => void | Promise<void>, signal?: AbortSignal): Promise<void> {
    const followed = new Set<string>();
    const stop = new AbortController();
    try {
      while (!signal?.aborted) {
        for (const run of (await this.findRuns()).filter(({ id }) => !followed.has(id))) {
          followed.add(run.id);
          this.readRun(run, onLine, { follow: stop.signal }).catch((error) => stop.abort(error));
        }
        await sleep(POD_POLL_MS);
        stop.signal.throwIfAborted();
      }
    } finally {
      stop.abort();
    }
  }

  private async findRuns(): Promise<Run[]> {
    const { cluster, namespace } = this.session;
    const names = this.query.functions?.flatMap((name) => [name, nextNameOf(name)]);
    const labelSelector = `functionNamespace=${namespace},functionName${names ? ` in (${names.join()})` : ""}`;
    const selection = { namespace: await (this.podNamespace ??= podNamespaceOf(this.session)), labelSelector };
    return (await cluster.list("Pod", selection)).flatMap(runsOf);
  }

  private async readRun(
    { id, pod, container, isPrevious }: Run,
    onLine: (line: LogLine) => void | Promise<void>,
    { tailLines, follow }: { tailLines?: number; follow?: AbortSignal },
  ): Promise<void> {
    const { server } = this.session.cluster;
    const { since = "", matches, functions } = this.query;
    const cursor = (this.cursor ??= {});
    const [from, read] = cursor[id] ?? [sortable(since), 0];
    const query = {
      ...{ container, tailLines, timestamps: true, previous: isPrevious || undefined, follow: follow && true },
      // The API server takes whole seconds.
      sinceTime: from ? `${from.slice(0, 19)}Z` : undefined,
    };
    // Fission removes idle pods at any moment, and the kubelet an earlier run's log.
    const response = await server
      .open({ ...requestFor("get", "Pod", pod.metadata, "log"), query, signal: follow })
      .catch(isPrevious ? ignoring("not-found", "refused", "invalid") : ignoring("not-found"));
    if (!response) return;
    if (follow) response.socket?.setTimeout(0);
    const { name, labels: { functionName = "", [LABELS.rollout]: original } = {} } = pod.metadata;
    const owner = original ?? functions?.find((each) => nextNameOf(each) === functionName) ?? functionName;
    let [skipped, isNew] = [0, false];
    try {
      for await (const raw of createInterface({ input: response, crlfDelay: Infinity })) {
        // A carriage return starts a line that has no time.
        const [stamp = "", given] = /^(\d{4}-\S+) /.exec(raw) ?? [];
        const [last = "", count = 0] = cursor[id] ?? [];
        const time = given ? sortable(given) : last;
        // Two streams share the log, so its times do not always rise.
        if (given) isNew ||= time > from || (time === from && ++skipped > read);
        if (!isNew) continue;
        // A tail may have left out lines that have the time of its first.
        const first = tailLines && !last ? MOST_LINES : 1;
        if (given && time >= last) cursor[id] = [time, time === last ? count + 1 : first];
        const line = { time, function: owner, pod: name, ...unmarked(raw.slice(stamp.length)) };
        if (matches?.(line) ?? true) await onLine(line);
      }
    } catch (error) {
      throw server.unreachable(error);
    }
  }
}

/** Runs `work`, and gives what the function's pods print meanwhile. That includes a pod that Fission then deletes. */
export async function withLogCapture<T>(
  session: Session,
  name: string,
  work: () => Promise<T>,
): Promise<{ result: T; lines?: string[] }> {
  const reader = new LogReader(session, { functions: [name], tail: 0 });
  // The call matters more than its log.
  const tryToRead = (): Promise<LogLine[] | undefined> =>
    reader.read().catch(ignoring("forbidden", "refused", "unreachable"));

  if (!(await tryToRead())) return { result: await work() };
  const working = work();
  const ended = working.then(
    () => true,
    () => true,
  );
  let lines: LogLine[] = [];
  for (let isDone = false; !isDone;) {
    isDone = await Promise.race([ended, sleep(POD_POLL_MS, false)]);
    if (isDone) await sleep(CAPTURE.flushMs);
    lines = [...lines, ...((await tryToRead()) ?? [])].slice(-CAPTURE.lines);
  }
  return { result: await working, lines: lines.map(({ text }) => text) };
}
