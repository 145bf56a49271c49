import { TRIGGER_KINDS, type TriggerKind } from "../fission/kinds";
import type { Spec } from "../fission/specs";
import type { FissionObject } from "./objects";

export type Trigger = FissionObject<TriggerKind>;

/** What users call each kind of trigger. */
export const TRIGGER_WORDS = {
  HTTPTrigger: "http",
  TimeTrigger: "time",
  MessageQueueTrigger: "mq",
  KubernetesWatchTrigger: "watch",
} as const satisfies Record<TriggerKind, string>;

export function triggerKindOf(word: string | undefined): TriggerKind | undefined {
  return TRIGGER_KINDS.find((kind) => TRIGGER_WORDS[kind] === word);
}

export interface TriggerSummary {
  readonly kind: TriggerKind;
  readonly name: string;
  /** One function, or several that share a route by weight. */
  readonly functions: string[];
  /** What fires it: `GET /hello`, a cron expression, a topic or a watched kind. */
  readonly description: string;
  readonly paused: boolean;
  /** Why Fission does not serve it. */
  readonly problem?: string;
  readonly weights?: Record<string, number>;
  readonly methods?: string[];
  readonly host?: string;
  readonly path?: string;
  /** Present on a route when the router's address is known. */
  readonly url?: string;
  readonly cron?: string;
}

export function summarizeTrigger(
  kind: TriggerKind,
  trigger: Trigger,
  options: { readonly paused: boolean; readonly routerUrl?: string },
): TriggerSummary {
  const { functionref } = trigger.spec;
  const weights = functionref.type === "function-weights" ? (functionref.functionweights ?? {}) : undefined;
  const failing = trigger.status?.conditions?.find((condition) => condition.status === "False");
  return {
    kind,
    name: trigger.metadata.name,
    functions: weights ? Object.keys(weights) : [functionref.name],
    paused: options.paused,
    problem: failing && (failing.message || failing.reason || `not ${failing.type}`),
    weights,
    ...describe(kind, trigger.spec, options.routerUrl),
  };
}

type Description = Pick<TriggerSummary, "description" | "methods" | "host" | "path" | "url" | "cron">;

function describe(kind: TriggerKind, spec: Spec<TriggerKind>, routerUrl: string | undefined): Description {
  switch (kind) {
    case "HTTPTrigger":
      return describeRoute(spec, routerUrl);
    case "TimeTrigger": {
      const { cron } = spec as Spec<typeof kind>;
      return { description: cron, cron };
    }
    case "MessageQueueTrigger": {
      const { messageQueueType, topic } = spec as Spec<typeof kind>;
      return { description: `${messageQueueType ?? "queue"} topic ${topic}` };
    }
    case "KubernetesWatchTrigger": {
      const { type, namespace } = spec as Spec<typeof kind>;
      return { description: `${type} changes in ${namespace}` };
    }
  }
}

function describeRoute(spec: Spec<"HTTPTrigger">, routerUrl: string | undefined): Description {
  const methods = [...new Set([...(spec.methods ?? []), spec.method ?? ""])].filter(Boolean);
  const path = (spec.prefix || spec.relativeurl || "").replace(/^\/?/, "/");
  const host = spec.host || undefined;
  const base = routerUrl && (host ? `${new URL(routerUrl).protocol}//${host}` : routerUrl.replace(/\/+$/, ""));
  const description = `${methods.join(",")} ${host ?? ""}${path}${spec.prefix ? "*" : ""}`.trim();
  return { description, methods, host, path, url: base && base + path };
}
