/** `addRoute` and `addSchedule`, for functions that the stack owns and those that it only names. */
import { kebabCase } from "../../src/fission/names";
import { sha256Hex } from "../../src/fission/signing";
import { isToken } from "../../src/terraform/expression";
import type { IFunction } from "../function-base";
import { HttpTrigger, type RouteOptions } from "../http-trigger";
import { type ScheduleOptions, TimeTrigger } from "../time-trigger";

/** `id`, or for a second trigger like the first, `id` and a hash of what sets it apart. */
function freeId(parent: IFunction, id: string, difference: unknown): string {
  let candidate = id;
  while (parent.node.tryFindChild(candidate))
    candidate = `${id}-${sha256Hex(JSON.stringify([candidate, difference])).slice(0, 6)}`;
  return candidate;
}

export function addRoute(parent: IFunction, path: string | RouteOptions, options?: RouteOptions): HttpTrigger {
  const props = typeof path === "string" ? { path, ...options } : { ...path, ...options };
  const claimed = String(props.path ?? props.prefix);
  const id = freeId(parent, isToken(claimed) ? "route" : kebabCase(`route-${claimed}`), [props.methods, !props.path]);
  return new HttpTrigger(parent, id, { namespace: parent.namespace, ...props, function: parent });
}

export function addSchedule(
  parent: IFunction,
  cron: string | ScheduleOptions,
  options?: Partial<ScheduleOptions>,
): TimeTrigger {
  const props = typeof cron === "string" ? { cron, ...options } : { ...cron, ...options };
  const id = freeId(parent, "schedule", isToken(props.cron) ? "" : props.cron);
  return new TimeTrigger(parent, id, { namespace: parent.namespace, ...props, function: parent });
}
