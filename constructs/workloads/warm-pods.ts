/** `warmPods`, which Fission calls provisioned concurrency. */
import type { Construct } from "constructs";
import { cronProblem } from "../../src/fission/events/cron";
import type { Spec } from "../../src/fission/kinds";
import { isToken } from "../../src/terraform/expression";
import { strict } from "../checks/check";
import { fail } from "../checks/errors";
import * as is from "../checks/schemas";
import type { Strategy, WarmWindow } from "../executor";
import { needChartFeature } from "../installing/needs";
import { requireFeature } from "../scopes/settings";

const WINDOWS_LIMIT = 32;

export const windowsSchema = is.listOf(
  strict<WarmWindow>({ start: is.text, durationMinutes: is.literal(is.integer(1)), pods: is.literal(is.integer(0)) }),
);

export function warmPodsOf(owner: Construct, strategy: Strategy): Spec<"Function">["provisionedConcurrency"] {
  if (strategy.type !== "poolmgr") return undefined;
  const { warmPods, warmWindows = [], concurrency = Infinity, onceOnly } = strategy.options;
  if (warmPods === undefined && warmWindows.length === 0) return undefined;
  requireFeature(owner, "warmPods", warmPods ? "warmPods" : "warmWindows");
  if (!warmPods)
    fail(owner, "warmWindows needs warmPods of at least 1. For none at some times, add a window with pods: 0.");
  if (onceOnly)
    fail(owner, "onceOnly gives each call a new pod, so warmPods would have no effect. Remove one of them.");
  if (warmWindows.length > WINDOWS_LIMIT)
    fail(owner, `warmWindows has ${warmWindows.length}, and Fission takes ${WINDOWS_LIMIT}.`);
  const most = Math.max(warmPods, ...warmWindows.map(({ pods }) => pods));
  if (!isToken(concurrency) && most > concurrency)
    fail(owner, `${most} pods are to be warm, and concurrency allows ${concurrency}. Raise it.`);
  needChartFeature(owner, "warmPods", { amount: most });
  const windows = warmWindows.map(({ start, durationMinutes, pods }, index) => {
    const problem = start.includes("@every")
      ? "an interval has no fixed start"
      : isToken(start)
        ? undefined
        : cronProblem(start);
    if (problem) fail(owner, `warmWindows[${index}].start is "${start}", but ${problem}.`);
    return { name: `window-${index + 1}`, start, duration: `${durationMinutes}m`, target: pods };
  });
  return { target: warmPods, windows: windows.length > 0 ? windows : undefined };
}
