import type { IncomingMessage } from "node:http";
import { TOOLS_MANAGER } from "../../../cluster/api/client";
import type { Stored } from "../../../cluster/api/objects";
import type { Invocation } from "../../../cluster/deployed/local-records";
import { TIMER_HEADER } from "../../../fission/components/services";
import { PRIVATE_PREFIX } from "../../../fission/events/private-urls";
import { LABELS } from "../../../fission/labels";

/** For each function, so that a busy one cannot push out the calls of another. */
const KEPT_INVOCATIONS = 200;

export interface Origin {
  readonly fn: Stored<"Function">;
  readonly request: IncomingMessage;
  /** The path and query that the function sees. */
  readonly target: string;
  readonly trigger?: Stored<"HTTPTrigger">;
}

function sourceOf({ fn, request: { headers }, trigger }: Origin): string {
  if (trigger) return `${isPrivate(trigger) ? "private route" : "route"} ${trigger.metadata.name}`;
  if (headers[TIMER_HEADER]) return `schedule ${String(headers[TIMER_HEADER])}`;
  if (headers["x-kubernetes-event-type"]) return "watch";
  if (headers["x-fission-invocation-id"]) return "background call";
  if (headers["x-fission-workflow-run"]) return "workflow";
  if (headers["x-fission-mqtrigger-topic"]) return `topic ${String(headers["x-fission-mqtrigger-topic"])}`;
  if (headers["user-agent"] === TOOLS_MANAGER) return "invoke or Test";
  return fn.metadata.labels?.[LABELS.job] ? "Job" : "internal call";
}

function isPrivate({ spec }: Stored<"HTTPTrigger">): boolean {
  return spec.prefix?.startsWith(PRIVATE_PREFIX) === true;
}

/** The latest calls through the router, for the console. Fission has no such list. */
export class Invocations {
  /** By namespace and name, newest first. */
  private readonly byFunction = new Map<string, Invocation[]>();

  record(origin: Origin, status: number, startedAt: Date): void {
    const { fn, request, target, trigger } = origin;
    const { namespace, name } = fn.metadata;
    // A private route's path is its secret.
    const [path = "", query = ""] = (trigger && !isPrivate(trigger) ? request.url! : target).split(/(\?.*)/s);
    const invocation = {
      namespace,
      function: name,
      method: request.method!,
      path,
      query,
      source: sourceOf(origin),
      status,
      durationMs: Date.now() - startedAt.getTime(),
      at: startedAt.toISOString(),
    };
    const earlier = this.byFunction.get(`${namespace}/${name}`) ?? [];
    this.byFunction.set(`${namespace}/${name}`, [invocation, ...earlier.slice(0, KEPT_INVOCATIONS - 1)]);
  }

  /** Newest first. With no `namespace`, of all. */
  latest(namespace: string, name?: string): Invocation[] {
    const calls = name ? this.byFunction.get(`${namespace}/${name}`) : [...this.byFunction.values()].flat();
    return (calls ?? [])
      .filter((call) => !namespace || call.namespace === namespace)
      .sort((a, b) => b.at.localeCompare(a.at))
      .slice(0, KEPT_INVOCATIONS);
  }
}
