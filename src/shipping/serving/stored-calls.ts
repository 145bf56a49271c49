/** A background call names the function that its route had when it was stored. */
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../base/user-error";
import { until } from "../../base/waiting";
import { ignoring } from "../../cluster/api/errors";
import { settingOf } from "../../cluster/api/objects";
import { componentPod } from "../../cluster/components/features";
import { withService } from "../../cluster/components/services";
import type { Session } from "../../cluster/session";
import { CHART_FEATURES } from "../../fission/components/chart";
import { OLDEST_CALL_METRIC } from "../../fission/events/background";

const DRAIN_SECONDS = 120;
/** Fission's metric leaves out a call that waits for its next attempt. This outlasts both such pauses. */
const RETRY_MS = 5000;

/** Ends once the calls that are stored now have been made, so that a function that no route leads to can go. */
export async function awaitStoredCalls(session: Session): Promise<void> {
  const { cluster, namespace } = session;
  const { deployment, variable } = CHART_FEATURES.backgroundCalls.sign;
  if (settingOf(await componentPod(session, deployment).catch(ignoring("forbidden")), variable) !== "true") return;
  const [routes, functions] = await Promise.all([
    cluster.list("HTTPTrigger", { namespace }),
    cluster.list("Function", { namespace }),
  ]);
  if (!routes.some(({ spec }) => spec.invocationMode) && !functions.some(({ spec }) => spec.invocation)) return;
  const start = Date.now();
  const isDrained = await withService(session, "routerMetrics", (call) =>
    until(DRAIN_SECONDS, async () => {
      const age = new RegExp(`^${OLDEST_CALL_METRIC}\\S* (\\S+)`, "m").exec(String(await call("/metrics")))?.[1];
      return 1000 * (Number(age ?? 0) + 1) < Date.now() - start;
    }),
  );
  if (!isDrained)
    throw new UserError(
      "Background calls that are older than this deploy still wait for their turn, so no function was deleted. Deploy again once they are made.",
    );
  await sleep(RETRY_MS);
}
