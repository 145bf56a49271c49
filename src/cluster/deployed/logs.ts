/** What a function's pods have printed. */
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { FETCHER } from "../../fission/components/workloads";
import { ignoring } from "../api/errors";
import type { Pod } from "../api/objects";
import { requestFor } from "../api/paths";
import { podNamespaceOf } from "../components/installation";
import type { Session } from "../session";
import { type FissionFunction, newestFirst } from "./functions";

const POD_POLL_MS = 1_000;
const CAPTURE = { pods: 20, lines: 200, flushMs: 150 };

type LogOwner = Pick<FissionFunction, "metadata">;

export interface LogLine {
  readonly pod: string;
  readonly text: string;
}

export interface LogOptions {
  /** How many of each pod's last lines to start with. @default all */
  readonly tail?: number;
  /** Leaves out the lines from before this time, in ISO 8601. */
  readonly since?: string;
  /** The next line waits for the promise. */
  readonly onLine: (line: LogLine) => void | Promise<void>;
}

interface LogSource {
  readonly pod: Pod;
  readonly container: string;
  /** Changes when the container restarts. */
  readonly run: string;
}

/** Reads the log of each pod, oldest pod first. False if the function has no pod. */
export async function readLogs(session: Session, fn: LogOwner, options: LogOptions): Promise<boolean> {
  const sources = await findSources(session, fn, await podNamespaceOf(session));
  for (const source of sources) await readContainer(session, source, options, {});
  return sources.length > 0;
}

/** Follows every pod that the function has or gets, until `signal` aborts or the cluster fails. */
export async function followLogs(
  session: Session,
  fn: LogOwner,
  options: LogOptions,
  signal?: AbortSignal,
): Promise<void> {
  const namespace = await podNamespaceOf(session);
  const followed = new Set<string>();
  const stop = new AbortController();
  try {
    for (let { tail } = options; !signal?.aborted; tail = undefined) {
      for (const source of await findSources(session, fn, namespace)) {
        if (followed.has(source.run)) continue;
        followed.add(source.run);
        readContainer(session, source, { ...options, tail }, { follow: stop.signal }).catch((error) =>
          stop.abort(error),
        );
      }
      await sleep(POD_POLL_MS);
      stop.signal.throwIfAborted();
    }
  } finally {
    stop.abort();
  }
}

/** Runs `work`, and gives what the function's pods print meanwhile. That includes a pod that Fission then deletes. */
export async function withLogCapture<T>(
  session: Session,
  fn: LogOwner,
  work: () => Promise<T>,
): Promise<{ result: T; lines?: string[] }> {
  const namespace = await podNamespaceOf(session);
  /** By run, the timestamp of the last line that was read. The node's clock gives them all. */
  const marks = new Map<string, string>();
  const read = async (tail: number): Promise<string[]> => {
    const lines: string[] = [];
    for (const source of (await findSources(session, fn, namespace)).slice(-CAPTURE.pods)) {
      const mark = marks.get(source.run) ?? "";
      const onLine = ({ text }: LogLine): void => {
        const [time = ""] = text.split(" ", 1);
        if (time > mark) lines.push(text.slice(time.length + 1));
        marks.set(source.run, time);
      };
      await readContainer(session, source, { tail, onLine }, { timestamps: true });
    }
    return lines;
  };
  // The call matters more than its log.
  const tryToRead = (tail: number): Promise<string[] | undefined> =>
    read(tail).catch(ignoring("forbidden", "refused", "unreachable"));

  if (!(await tryToRead(1))) return { result: await work() };
  const working = work();
  const ended = working.then(
    () => true,
    () => true,
  );
  let lines: string[] = [];
  for (let isDone = false; !isDone;) {
    isDone = await Promise.race([ended, sleep(POD_POLL_MS, false)]);
    if (isDone) await sleep(CAPTURE.flushMs);
    lines = [...lines, ...((await tryToRead(CAPTURE.lines)) ?? [])].slice(-CAPTURE.lines);
  }
  return { result: await working, lines };
}

async function findSources({ cluster }: Session, fn: LogOwner, namespace: string): Promise<LogSource[]> {
  const labelSelector = `functionName=${fn.metadata.name},functionNamespace=${fn.metadata.namespace}`;
  const pods = (await cluster.list("Pod", { namespace, labelSelector })).sort(newestFirst).reverse();
  return pods.flatMap((pod) =>
    (pod.spec?.containers ?? []).flatMap(({ name }) => {
      const status = pod.status?.containerStatuses?.find((candidate) => candidate.name === name);
      const neverRan = status
        ? status.state?.waiting && !status.lastState?.terminated
        : pod.status?.phase === "Pending";
      if (name === FETCHER || neverRan) return [];
      return { pod, container: name, run: `${pod.metadata.uid}/${name}/${status?.restartCount ?? 0}` };
    }),
  );
}

async function readContainer(
  { cluster }: Session,
  { pod, container }: LogSource,
  { tail, since, onLine }: LogOptions,
  { follow, timestamps }: { follow?: AbortSignal; timestamps?: true },
): Promise<void> {
  const query = { container, tailLines: tail, sinceTime: since, timestamps, follow: follow && true };
  const request = { ...requestFor("get", "Pod", pod.metadata, "log"), query, signal: follow };
  // Fission removes idle pods at any moment.
  const response = await cluster.server.open(request).catch(ignoring("not-found"));
  if (!response) return;
  if (follow) response.socket?.setTimeout(0);
  try {
    for await (const text of createInterface({ input: response, crlfDelay: Infinity })) {
      await onLine({ pod: pod.metadata.name, text });
    }
  } catch (error) {
    throw cluster.server.unreachable(error);
  }
}
