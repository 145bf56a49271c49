/** Background calls: `async` on a function or a route, and `sends`. */
import { DEFAULTS } from "../../src/fission/defaults";
import { duration } from "../../src/fission/durations";
import { CHAIN_LIMIT } from "../../src/fission/events/background";
import { BUILT_IN_TOPICS } from "../../src/fission/events/queues";
import type { Spec } from "../../src/fission/kinds";
import { strict } from "../checks/check";
import { destination, isTopic } from "../checks/common-props";
import { fail } from "../checks/errors";
import * as is from "../checks/schemas";
import { warn } from "../checks/warnings";
import type { AsyncOptions } from "../function-options";
import { needChartFeature } from "../installing/needs";
import type { ICallable, ITopic } from "../interfaces/function";
import type { WarningId } from "../interfaces/settings";
import type { OwnedObject } from "../object";
import { requireFeature } from "../scopes/settings";

export const asyncSchema = strict<AsyncOptions>({
  attempts: is.integer(1, 3).optional(),
  maxAgeSeconds: is.literal(is.integer(1, 604_800)).optional(),
  onSuccess: destination.optional(),
  onFailure: destination.optional(),
});

/** For whatever makes background calls of `callees`. With `hasSubpaths` they are called below their root. */
export function checkBackgroundCall(
  owner: OwnedObject,
  prop: string,
  callees: readonly ICallable[],
  { hasSubpaths = false, silenced }: { hasSubpaths?: boolean; silenced?: readonly WarningId[] } = {},
): void {
  requireFeature(owner, "backgroundCalls", prop);
  needChartFeature(owner, "backgroundCalls");
  const callee = callees.find(({ workload }) => hasSubpaths || workload?.isApplication);
  if (!callee) return;
  const message = `Fission keeps no path for a background call, so ${callee.node.path} gets each one at "/". Put what it needs in the query or the body.`;
  warn(owner, silenced, "lost-path", message);
}

type Invocation = NonNullable<Spec<"Function">["invocation"]>;

export interface Background {
  readonly spec: Invocation;
  /** The destinations that are functions. */
  readonly functions: readonly ICallable[];
  readonly chainLength: number;
}

function destinationSpec(target: ICallable | ITopic | undefined): Invocation["onSuccess"] {
  if (isTopic(target)) return { topic: { messageQueueType: BUILT_IN_TOPICS, topic: target!.name } };
  return target && { function: { type: "name", name: target.name } };
}

export function backgroundOf(owner: OwnedObject, options: AsyncOptions): Background {
  checkBackgroundCall(owner, "async", []);
  const { attempts, maxAgeSeconds, onSuccess, onFailure } = options;
  for (const [prop, target] of Object.entries({ onSuccess, onFailure })) {
    if (target && target.namespace !== owner.namespace)
      fail(
        owner,
        `async.${prop} is ${target.node.path}, in another namespace, and Fission looks only in "${owner.namespace}".`,
      );
  }
  const functions = [onSuccess, onFailure].filter((target): target is ICallable => !!target && !isTopic(target));
  const chainLength = Math.max(0, ...functions.map((target) => 1 + (target.chainLength ?? 0)));
  if (chainLength > CHAIN_LIMIT)
    fail(
      owner,
      `its destinations make a chain of ${chainLength} functions, and Fission drops a result after ${CHAIN_LIMIT}. Use a Workflow.`,
    );
  // Fission adds `retry` when it writes the Function back.
  const spec = {
    retry: { maxAttempts: attempts ?? DEFAULTS.background.attempts },
    maxAge: maxAgeSeconds === undefined ? undefined : duration(maxAgeSeconds),
    ...{ onSuccess: destinationSpec(onSuccess), onFailure: destinationSpec(onFailure) },
  };
  return { spec, functions, chainLength };
}
