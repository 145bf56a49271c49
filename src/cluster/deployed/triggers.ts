import { isPrivateRoute, PRIVATE_DOMAIN, PRIVATE_PREFIX } from "../../fission/events/private-urls";
import { protectionInWords, protectionOf } from "../../fission/events/protection";
import { routeOf, routeUrl } from "../../fission/events/routes";
import { KINDS, type Spec, type TriggerKind } from "../../fission/kinds";
import { CALLER_ANNOTATION, INNER_ANNOTATION } from "../../fission/labels";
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
  /** For a route with `auth` or `rateLimit`, as in `key of admin-keys in X-Api-Key, 60 a minute`. */
  readonly protection?: string;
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
  return annotations?.[CALLER_ANNOTATION] ?? annotations?.[INNER_ANNOTATION] ?? withoutSuffix(name);
}

type Circumstances = Pick<TriggerSummary, "paused" | "droppedFrom"> & {
  readonly routerUrl?: string;
  readonly refusal?: string;
};

export interface FoundTrigger extends Circumstances {
  readonly kind: TriggerKind;
  readonly trigger: ObjectOf<TriggerKind>;
}

/** A route that leads to a gate is shown with the functions of its inner route, and in place of that. */
export function summarizeTriggers(found: readonly FoundTrigger[]): TriggerSummary[] {
  const innerOf = ({ trigger: { metadata } }: FoundTrigger): FoundTrigger | undefined => {
    const name = protectionOf(metadata)?.inner;
    const isIt = ({ kind, trigger }: FoundTrigger): boolean =>
      kind === "HTTPTrigger" && trigger.metadata.name === name && trigger.metadata.namespace === metadata.namespace;
    return name === undefined ? undefined : found.find(isIt);
  };
  const inners = new Set(found.map(innerOf));
  return found
    .filter((each) => !inners.has(each))
    .map((each) => {
      const [summary, inner] = [summarizeTrigger(each.kind, each.trigger, each), innerOf(each)];
      if (!inner) return summary;
      const { functions, weights, rolloutPercent, problem } = summarizeTrigger(inner.kind, inner.trigger, inner);
      const description = summary.description + laterOf(inner.trigger.spec);
      const paused = summary.paused || inner.paused;
      return {
        ...summary,
        functions,
        weights,
        rolloutPercent,
        description,
        paused,
        problem: summary.problem ?? problem,
      };
    });
}

function laterOf(spec: Spec<TriggerKind>): string {
  return "invocationMode" in spec && spec.invocationMode ? ", in the background" : "";
}

export function summarizeTrigger(
  kind: TriggerKind,
  trigger: ObjectOf<TriggerKind>,
  options: Circumstances,
): TriggerSummary {
  // What the tools print ends up in logs.
  const isPrivate = isPrivateRoute(trigger.spec as object);
  const spec = isPrivate ? withoutSecret(trigger.spec) : trigger.spec;
  const functionref = unsplit(spec.functionref);
  const caller = isPrivate ? callerOf(trigger) : undefined;
  const facts: { firesOn(spec: Spec<TriggerKind>): string } = KINDS[kind];
  const weights = functionref.type === "function-weights" ? (functionref.functionweights ?? {}) : undefined;
  const later = laterOf(spec);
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
    protection: protectionInWords(protectionOf(trigger.metadata)),
    description: caller ? `calls from ${caller}${later}` : facts.firesOn(spec) + later,
    ...(kind === "HTTPTrigger" && describeRoute(spec, isPrivate ? undefined : options.routerUrl)),
    ...("cron" in spec && { cron: spec.cron }),
  };
}

function withoutSecret<S extends object>(spec: S): S {
  const isPrefix = (spec as { prefix?: string }).prefix?.startsWith(PRIVATE_PREFIX);
  return { ...spec, ...(isPrefix ? { prefix: `${PRIVATE_PREFIX}(secret)` } : { host: `(secret)${PRIVATE_DOMAIN}` }) };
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
