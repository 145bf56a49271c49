/**
 * A Node function whose last protected route goes to another function loses its `GATED` mark, and with it
 * `request.auth`, before Terraform has moved that route. So a copy that has the mark answers the route until then.
 */
import { setTimeout as sleep } from "node:timers/promises";
import type { CheckInput, FunctionCheck } from "../../contracts/step-inputs";
import { isGated } from "../../fission/code/adapted-entrypoints";
import { protectionOf } from "../../fission/events/protection";
import { functionsOf } from "../../fission/triggers";
import { type Finding, findingFor } from "../../shipping/findings";
import type { LiveObjects } from "../../shipping/live-objects";
import { ROUTER_LAG_MS } from "../../shipping/serving/routes";
import { ensureStandIn } from "../bridge/ensure";
import { ownTriggers, repoint } from "../bridge/repoint";
import { Journal } from "../journal";
import { ifAble } from "../run";

async function standInFor(live: LiveObjects, input: CheckInput, item: FunctionCheck): Promise<void> {
  const fn = await live.find("Function", item);
  if (!fn || !isGated(fn.spec.package.functionName) || isGated(item.spec.package.functionName)) return;
  const journal = await live.once(["journal"], () => Journal.read(live.cluster, input));
  const routes = await ownTriggers(live.cluster, journal, item.namespace, ["HTTPTrigger"]);
  const protections = routes.map(({ object }) => protectionOf(object.metadata));
  const inners = routes.filter(
    ({ object: { metadata, spec } }) =>
      functionsOf(spec.functionref).includes(item.name) &&
      protections.some((each) => each?.auth && each.inner === metadata.name),
  );
  if (inners.length === 0) return;
  const copy = await ensureStandIn(live, journal, fn, input);
  for (const inner of inners) await repoint(live.cluster, inner, new Map([[item.name, copy]]));
  await sleep(ROUTER_LAG_MS);
}

export async function keepClaims(
  live: LiveObjects,
  input: CheckInput,
  due: readonly FunctionCheck[],
): Promise<Finding[]> {
  const findings: Finding[] = [];
  // One at a time, since two may share a route.
  for (const item of due)
    await ifAble(item.whenUnable, () => standInFor(live, input, item)).catch((error: unknown) =>
      findings.push(findingFor(item.path)(error)),
    );
  return findings;
}
