/** The gradual rollouts of one wave. They run side by side once its checks have passed, and one failure ends them all. */
import { rollbackOf } from "../../cluster/deployed/releases";
import type { CheckInput, Deployer, FunctionCheck } from "../../contracts/step-inputs";
import { isGated, withGate } from "../../fission/code/adapted-entrypoints";
import { LABELS, STATE_ANNOTATION } from "../../fission/labels";
import { plannedEnvironmentOf } from "../../shipping/check/planned";
import { type Finding, findingFor } from "../../shipping/findings";
import { endRollouts } from "../../shipping/gradual/ending";
import { Rollout } from "../../shipping/gradual/rollout";
import type { LiveObjects } from "../../shipping/live-objects";

/** Those of this state, in this deploy or in one that was interrupted. */
export function endOwnRollouts({ cluster }: LiveObjects, deployer: Deployer, namespace: string): Promise<void> {
  const { state, fissionNamespace } = deployer;
  return endRollouts(
    { cluster, namespace, fissionNamespace },
    (_, { annotations }) => annotations?.[STATE_ANNOTATION] === state,
  );
}

export async function endInterruptedRollouts(live: LiveObjects, input: CheckInput): Promise<void> {
  for (const namespace of new Set(Object.values(input.items).map((item) => item.namespace))) {
    const functions = await live.list("Function", namespace);
    if (!functions.some(({ metadata }) => metadata.labels?.[LABELS.rollout])) continue;
    await endOwnRollouts(live, input, namespace);
  }
}

async function rolloutOf(live: LiveObjects, input: CheckInput, item: FunctionCheck): Promise<Rollout | undefined> {
  const { rollout: settings, releaseKey } = item;
  const fn = settings && (await live.find("Function", item));
  // A new function has no old code to share with, and one that stays rolled back has no new code.
  if (!fn || rollbackOf(fn)?.key === releaseKey) return undefined;
  const environment = await plannedEnvironmentOf(live, input, item);
  // The routes that it shares are still as they were.
  const marked = isGated(fn.spec.package.functionName)
    ? {
        ...item,
        spec: {
          ...item.spec,
          package: { ...item.spec.package, functionName: withGate(item.spec.package.functionName, true) },
        },
      }
    : item;
  return new Rollout(await live.fission(item), { item: marked, settings, fn, environment, state: input.state });
}

/** Afterwards the old code has all calls again, so that whatever fails next leaves it serving. */
export async function rollOutGradually(
  live: LiveObjects,
  input: CheckInput,
  due: readonly FunctionCheck[],
): Promise<Finding[]> {
  const items = due.filter(({ rollout }) => rollout);
  const failed = new AbortController();
  const runs = items.map(async (item) => {
    const run = async (): Promise<Finding | undefined> => (await rolloutOf(live, input, item))?.run(failed.signal);
    const finding = await run().catch((error: unknown) => (failed.abort(), findingFor(item.path)(error)));
    if (finding) failed.abort();
    return finding ?? [];
  });
  await Promise.allSettled(runs);
  for (const namespace of new Set(items.map((item) => item.namespace))) await endOwnRollouts(live, input, namespace);
  return (await Promise.all(runs)).flat();
}
