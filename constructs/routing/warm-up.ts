/** `warmUpSeconds`: a second schedule, whose request loads the code and never reaches the handler. */
import type { Construct } from "constructs";
import { DEFAULTS } from "../../src/fission/defaults";
import { DAY_SECONDS, earlierCron } from "../../src/fission/events/earlier-cron";
import { WARM_UP_REQUESTS } from "../../src/fission/events/warm-up";
import { isToken } from "../../src/terraform/expression";
import { fail } from "../checks/errors";
import * as is from "../checks/schemas";
import type { PoolOptions } from "../executor";
import type { TimeTriggerProps } from "../interfaces/schedule";

export const warmUpSeconds = is.literal(is.integer(1, DAY_SECONDS - 1));

/** What the warm-up's trigger has in place of the schedule's own settings. */
export function warmUpOf(
  schedule: Construct,
  { cron, function: { workload } }: TimeTriggerProps,
  seconds: number,
): Pick<TimeTriggerProps, "cron" | "method" | "subpath"> {
  const refuse = (problem: string): never => fail(schedule, `warmUpSeconds ${problem}`);
  const keepWarm = "Remove it, and keep a pod with retainPods or minScale.";
  const request = workload?.language && WARM_UP_REQUESTS[workload.language];
  if (!workload || !request)
    return refuse(
      `needs a Python, Node or Go function that this app deploys: any other could take the warm-up for a call. ${keepWarm}`,
    );
  const { idleTimeoutSeconds = DEFAULTS.idleTimeoutSeconds, onceOnly } = workload.strategy.options as PoolOptions;
  if (onceOnly) refuse("cannot help a onceOnly function, whose pod ends after any request. Remove one of the two.");
  if (!isToken(idleTimeoutSeconds) && seconds >= idleTimeoutSeconds)
    refuse(
      `is ${seconds}, and Fission removes the function's pod after ${idleTimeoutSeconds} idle seconds. Lower it, or raise idleTimeoutSeconds.`,
    );
  if (isToken(cron)) refuse("needs a cron that is known at synth, not a token.");
  const earlier = earlierCron(cron, seconds);
  return {
    ...request,
    cron: earlier ?? refuse('cannot know when "@every" fires. Write the schedule with fields, as in "*/5 * * * *".'),
  };
}
