/** `addRoute` and `addSchedule`, for functions that the stack owns and those that it only names. */
import { sha256Hex } from "../../src/base/bytes";
import { NAME_LIMIT } from "../../src/fission/limits";
import { defaultName, kebabCase } from "../../src/fission/names";
import { isToken } from "../../src/terraform/expression";
import { atSynth, warn } from "../checks/warnings";
import type { RouteOptions } from "../http-options";
import { HttpTrigger } from "../http-trigger";
import type { ICallable } from "../interfaces/function";
import type { ScheduleOptions } from "../interfaces/schedule";
import { TimeTrigger } from "../time-trigger";
import type { Trigger } from "../trigger";

/** `id`, or for a second trigger like the first, `id` and a hash of what sets it apart. */
function freeId(parent: ICallable, id: string, difference: unknown): string {
  let candidate = id;
  while (parent.node.tryFindChild(candidate))
    candidate = `${id}-${sha256Hex(JSON.stringify([candidate, difference])).slice(0, 6)}`;
  return candidate;
}

/** The first of a kind has the plain id, and the names that users' clusters hold come from these ids. */
function warnOfOrder<T extends Trigger>(trigger: T, plainId: string, props: RouteOptions | ScheduleOptions): T {
  const { id } = trigger.node;
  atSynth(trigger, () => {
    if (id === plainId || props.name !== undefined || trigger.name !== defaultName(trigger.node.path, NAME_LIMIT))
      return;
    const message =
      "If an earlier trigger like it on this function is removed, this one takes that one's name and place. " +
      `Set name: "${trigger.name}", which it has now, to leave it alone then.`;
    warn(trigger, props.silenceWarnings, "order-decides-name", message);
  });
  return trigger;
}

export function addRoute(parent: ICallable, path: string | RouteOptions, options?: RouteOptions): HttpTrigger {
  const props = typeof path === "string" ? { path, ...options } : { ...path, ...options };
  const claimed = String(props.path ?? props.prefix);
  const plainId = isToken(claimed) ? "route" : kebabCase(`route-${claimed}`);
  const id = freeId(parent, plainId, [props.methods, !props.path]);
  const route = new HttpTrigger(parent, id, { namespace: parent.namespace, ...props, function: parent });
  return warnOfOrder(route, plainId, props);
}

export function addSchedule(
  parent: ICallable,
  cron: string | ScheduleOptions,
  options?: Partial<ScheduleOptions>,
): TimeTrigger {
  const props = typeof cron === "string" ? { cron, ...options } : { ...cron, ...options };
  const id = freeId(parent, "schedule", isToken(props.cron) ? "" : props.cron);
  const schedule = new TimeTrigger(parent, id, { namespace: parent.namespace, ...props, function: parent });
  return warnOfOrder(schedule, "schedule", props);
}
