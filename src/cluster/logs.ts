/** What a function's pods have printed. */
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { FETCHER } from "../fission/workloads";
import { ignoring } from "./errors";
import { type FissionFunction, newestFirst } from "./functions";
import { readInstallation } from "./installation";
import type { Pod } from "./objects";
import { requestFor } from "./paths";
import type { Session } from "./session";

const POD_POLL_MS = 1_000;

export interface LogLine {
  readonly pod: string;
  readonly text: string;
}

export interface LogOptions {
  /** How many of each pod's last lines to start with. @default all */
  readonly tail?: number;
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
export async function readLogs(session: Session, fn: FissionFunction, options: LogOptions): Promise<boolean> {
  const sources = await findSources(session, fn, await podNamespace(session));
  for (const source of sources) await readContainer(session, source, options, {});
  return sources.length > 0;
}

/** Follows every pod that the function has or gets, until the cluster fails. */
export async function followLogs(session: Session, fn: FissionFunction, options: LogOptions): Promise<never> {
  const namespace = await podNamespace(session);
  const followed = new Set<string>();
  const stop = new AbortController();
  try {
    for (let { tail } = options; ; tail = undefined) {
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

async function podNamespace(session: Session): Promise<string> {
  if (session.namespace !== "default") return session.namespace;
  const installation = await readInstallation(session).catch(ignoring("forbidden"));
  return installation?.functionNamespace ?? session.namespace;
}

async function findSources({ cluster }: Session, fn: FissionFunction, namespace: string): Promise<LogSource[]> {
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
  { tail, onLine }: LogOptions,
  { follow }: { follow?: AbortSignal },
): Promise<void> {
  const query = { container, tailLines: tail, follow: follow && true };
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
