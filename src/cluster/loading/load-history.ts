/** How the latest loads of a namespace's functions went, from the executor's log. */
import { createInterface } from "node:readline";
import { EXECUTOR_LOG } from "../../fission/components/executor-log";
import { EXECUTOR_LABELS } from "../../fission/components/services";
import { ignoring } from "../api/errors";
import { isReady } from "../api/objects";
import { requestFor } from "../api/paths";
import { selectorOf } from "../pods";
import type { Session } from "../session";
import { trialNameOf } from "./trial-load";

const LOG_LINES = 5000;

/** A load that has not ended well. */
export interface DoubtfulLoad {
  /** In milliseconds since 1970. */
  readonly at: number;
  /** Absent while the executor is still trying. */
  readonly error?: string;
}

interface Entry {
  readonly msg?: string;
  readonly function?: string;
  readonly namespace?: string;
  readonly error?: string;
}

/** Lines that two threads wrote at once may be mixed. */
function entryIn(json: string): Entry {
  try {
    return JSON.parse(json) as Entry;
  } catch {
    return {};
  }
}

export class LoadHistory {
  private readonly doubtful = new Map<string, DoubtfulLoad>();
  private readonly loadedAt = new Map<string, number>();
  /** By name, the namespace of the last function that the executor began to load. */
  private readonly namespaces = new Map<string, string | undefined>();

  /** Empty for someone who may not read the executor's log. */
  static async read({ cluster, namespace, fissionNamespace }: Session): Promise<LoadHistory> {
    const history = new LoadHistory(namespace);
    const selection = { namespace: fissionNamespace, labelSelector: selectorOf(EXECUTOR_LABELS) };
    const executors = (await cluster.list("Pod", selection).catch(ignoring("forbidden"))) ?? [];
    for (const { metadata } of executors.filter(isReady)) {
      const query = { container: "executor", tailLines: LOG_LINES, timestamps: true };
      const input = await cluster.server
        .open({ ...requestFor("get", "Pod", metadata, "log"), query })
        .catch(ignoring("forbidden", "not-found", "refused"));
      for await (const line of input ? createInterface({ input }) : []) history.take(line);
    }
    return history;
  }

  constructor(private readonly namespace: string) {}

  /** A later trial that loaded the code, as a deploy's check does, settles the doubt. */
  doubtAbout(name: string): DoubtfulLoad | undefined {
    const load = this.doubtful.get(name);
    return load && load.at > (this.loadedAt.get(trialNameOf(name)) ?? 0) ? load : undefined;
  }

  /** `line` starts with the kubelet's timestamp. */
  take(line: string): void {
    const [, time = "", json] = /^(\S+) (\{.*\})$/.exec(line) ?? [];
    if (!json || !Object.values(EXECUTOR_LOG).some((message) => json.includes(message))) return;
    const { msg, function: name = "", namespace, error } = entryIn(json);
    const at = Date.parse(time);
    if (msg === EXECUTOR_LOG.started) this.namespaces.set(name, namespace);
    if ((namespace ?? this.namespaces.get(name)) !== this.namespace) return;
    if (msg === EXECUTOR_LOG.loaded) {
      this.doubtful.delete(name);
      this.loadedAt.set(name, at);
    } else {
      this.doubtful.set(name, { at, error: error ?? this.doubtful.get(name)?.error });
    }
  }
}
