import { PRIVATE_PREFIX, routeOf, routeUrl } from "../../fission/events/routes";
import { KINDS, type Spec, type TriggerKind } from "../../fission/kinds";
import { CALLER_ANNOTATION } from "../../fission/labels";
import { withoutSuffix } from "../../fission/names";
import { splitOf, unsplit } from "../../fission/split-routes";
import { functionsOf } from "../../fission/triggers";
import { hasReason } from "../api/errors";
import { type ObjectOf, stackOf, type Stored } from "../api/objects";

export type StoredTrigger = Stored<TriggerKind>;

/** `read` of each kind that the cluster has. An older Fission lacks some, so only a lack of them all is an error. */
export async function readEachKind<T>(
  kinds: readonly TriggerKind[],
  read: (kind: TriggerKind) => Promise<T>,
): Promise<T[]> {
  const lacks: unknown[] = [];
  const noteLack = (error: unknown): [] => {
    if (!hasReason(error, "no-fission")) throw error;
    lacks.push(error);
    return [];
  };
  const found = await Promise.all(kinds.map((kind) => read(kind).then((result) => [result], noteLack)));
  if (lacks.length === kinds.length) throw lacks[0];
  return found.flat();
}

export interface TriggerSummary {
  readonly kind: TriggerKind;
  readonly name: string;
  readonly stack?: string;
  /** One function, or several that share a route by weight. */
  readonly functions: string[];
  /** What fires it: `GET /hello`, a cron expression, a topic or a watched kind. */
  readonly description: string;
  readonly paused: boolean;
  /** For a paused one: the stack that no longer has it. */
  readonly droppedFrom?: string;
  /** Why Fission does not serve it. */
  readonly problem?: string;
  readonly weights?: Record<string, number>;
  /** The share of its calls that a gradual rollout has given to new code. */
  readonly rolloutPercent?: number;
  /** For a private route: the function or Job that has it in its `calls`. */
  readonly caller?: string;
  readonly methods?: readonly string[];
  readonly host?: string;
  readonly path?: string;
  /** Whether the route also takes every path below `path`. */
  readonly isPrefix?: boolean;
  /** Whether the function then sees the whole path. */
  readonly keepsPrefix?: boolean;
  /** Present on a route when the router's address is known. */
  readonly url?: string;
  readonly cron?: string;
}

/** One from before the annotation is named after its caller and the variable. */
function callerOf({ metadata: { name, annotations } }: Pick<ObjectOf<TriggerKind>, "metadata">): string {
  return annotations?.[CALLER_ANNOTATION] ?? withoutSuffix(name);
}

export function summarizeTrigger(
  kind: TriggerKind,
  trigger: ObjectOf<TriggerKind>,
  options: Pick<TriggerSummary, "paused" | "droppedFrom"> & { readonly routerUrl?: string; readonly refusal?: string },
): TriggerSummary {
  // What the tools print ends up in logs.
  const isPrivate = "prefix" in trigger.spec && trigger.spec.prefix?.startsWith(PRIVATE_PREFIX);
  const spec = isPrivate ? { ...trigger.spec, prefix: `${PRIVATE_PREFIX}(secret)` } : trigger.spec;
  const functionref = unsplit(spec.functionref);
  const caller = isPrivate ? callerOf(trigger) : undefined;
  const facts: { firesOn(spec: Spec<TriggerKind>): string } = KINDS[kind];
  const weights = functionref.type === "function-weights" ? (functionref.functionweights ?? {}) : undefined;
  const later = "invocationMode" in spec && spec.invocationMode ? ", in the background" : "";
  const failing = trigger.status?.conditions?.find((condition) => condition.status === "False");
  return {
    kind,
    name: trigger.metadata.name,
    stack: stackOf(trigger),
    functions: functionsOf(functionref),
    paused: options.paused,
    droppedFrom: options.droppedFrom,
    problem: options.refusal ?? (failing && (failing.message || failing.reason || `not ${failing.type}`)),
    weights,
    rolloutPercent: splitOf(spec.functionref)?.percent || undefined,
    caller,
    description: caller ? `calls from ${caller}${later}` : facts.firesOn(spec) + later,
    ...(kind === "HTTPTrigger" && describeRoute(spec, isPrivate ? undefined : options.routerUrl)),
    ...("cron" in spec && { cron: spec.cron }),
  };
}

function describeRoute(spec: Spec<"HTTPTrigger">, routerUrl: string | undefined): Partial<TriggerSummary> {
  const { methods, host, path, isPrefix } = routeOf(spec);
  return {
    methods,
    host: host || undefined,
    path,
    isPrefix,
    keepsPrefix: spec.keepPrefix,
    url: routerUrl && routeUrl(spec, routerUrl),
  };
}

/** A route's URL, with a `*` if it is only the start of those that it takes. */
export function shownUrl({ url = "", isPrefix }: Pick<TriggerSummary, "url" | "isPrefix">): string {
  return isPrefix ? url.replace(/\/?$/, "/*") : url;
}

/** Undefined for one that works. */
export function triggerStateOf({ paused, droppedFrom, problem }: TriggerSummary): string | undefined {
  if (paused) return droppedFrom ? "dropped" : "paused";
  return problem && "not served";
}
