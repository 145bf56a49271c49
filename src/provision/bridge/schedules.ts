/** A schedule and its copy change places between two runs, so that each run happens once. */
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../../base/waiting";
import type { Cluster } from "../../cluster/api/client";
import { ignoring } from "../../cluster/api/errors";
import type { ObjectOf, Stored } from "../../cluster/api/objects";
import type { SchedulesInput } from "../../contracts/step-inputs";
import { lullIn, withPause } from "../../fission/events/lull";
import { STATE_ANNOTATION } from "../../fission/labels";
import { DECLARED_CRON, declaredSpecOf, isCopy, likeness } from "./events";
import type { Trigger } from "./repoint";

/** Time for Terraform to write a schedule, and for its copy to be removed. */
const TAKE_OVER_SECONDS = 20;
const REMOVAL_SECONDS = 2;

/** On a copy, from a lull until it is settled: the names of the schedules that were about to be created. */
const AWAITED = "cdktf-fission/awaited";

interface Schedule extends Trigger {
  readonly object: Stored<"TimeTrigger">;
}

const cronsOf = (triggers: readonly Trigger[]): string[] =>
  triggers.map(({ object }) => declaredSpecOf(object)).flatMap((spec) => ("cron" in spec ? spec.cron : []));

/** A copy that sits out the next runs. Only one that is due several times a minute has any in a lull. */
export function pausing(copy: ObjectOf<"TimeTrigger">): ObjectOf<"TimeTrigger"> {
  const { cron } = declaredSpecOf(copy);
  return {
    metadata: { ...copy.metadata, annotations: { ...copy.metadata.annotations, [DECLARED_CRON]: cron } },
    spec: { ...copy.spec, cron: withPause(cron, TAKE_OVER_SECONDS, new Date()) },
  };
}

/** Ends when none of the schedules among `triggers` is due for `seconds`. */
export function lullOf(triggers: readonly Trigger[], seconds: number): Promise<void> {
  return sleep(1000 * lullIn(cronsOf(triggers), seconds, new Date()));
}

async function ownSchedules(cluster: Cluster, { state, schedules }: SchedulesInput): Promise<Schedule[]> {
  const namespaces = [...new Set(schedules.map(({ namespace }) => namespace))];
  const lists = await Promise.all(namespaces.map((namespace) => cluster.list("TimeTrigger", { namespace })));
  const own = lists.flat().filter(({ metadata }) => metadata.annotations?.[STATE_ANNOTATION] === state);
  return own.map((object) => ({ kind: "TimeTrigger", object }));
}

const idOf = ({ namespace, name }: { namespace?: string; name: string }): string => `${namespace}/${name}`;
const awaitedBy = ({ object }: Schedule): string[] => object.metadata.annotations![AWAITED]?.split(" ") ?? [];

/** The step before schedules are written. */
export async function awaitLull(cluster: Cluster, input: SchedulesInput): Promise<void> {
  const own = await ownSchedules(cluster, input);
  const present = new Set(own.map(({ object }) => idOf(object.metadata)));
  const awaited = input.schedules.map(idOf).filter((id) => !present.has(id));
  if (awaited.length === 0) return;
  const copies = own.filter(isCopy);
  await lullOf(copies, TAKE_OVER_SECONDS);
  for (const { object } of copies) {
    const { metadata, spec } = pausing(object);
    const annotations = { ...metadata.annotations, [AWAITED]: awaited.join(" ") };
    await cluster.patch("TimeTrigger", metadata, { metadata: { annotations }, spec: { cron: spec.cron } });
  }
}

/** The step beside their writes. One that came after them would not run once any write has failed. */
export async function handOverSchedules(cluster: Cluster, input: SchedulesInput): Promise<void> {
  await until(TAKE_OVER_SECONDS - REMOVAL_SECONDS, async () => {
    const own = await ownSchedules(cluster, input);
    const present = new Set(own.map(({ object }) => idOf(object.metadata)));
    return own.flatMap(awaitedBy).every((id) => present.has(id));
  });
  await settleSchedules(cluster, input);
}

/** Ends a lull. Each schedule that has been created since ends the copy that is most like it, and the others run on. */
export async function settleSchedules(cluster: Cluster, input: SchedulesInput): Promise<void> {
  const own = await ownSchedules(cluster, input);
  const copies = own.filter((each) => awaitedBy(each).length > 0);
  const pairs = copies.flatMap((copy) => {
    const awaited = new Set(awaitedBy(copy));
    return own
      .filter(({ object: { metadata } }) => metadata.namespace === copy.object.metadata.namespace)
      .filter(({ object }) => awaited.has(idOf(object.metadata)))
      .map((next) => ({ copy, next, score: likeness(next, copy) }));
  });
  const paired = new Set<Schedule>();
  for (const { copy, next, score } of pairs.sort((a, b) => b.score - a.score))
    if (score > 0 && !paired.has(copy) && !paired.has(next)) paired.add(copy).add(next);
  const settling = copies.map((copy) => {
    const { metadata } = copy.object;
    if (paired.has(copy)) return cluster.delete("TimeTrigger", metadata);
    const resumed = {
      metadata: { annotations: { [AWAITED]: null } },
      spec: { cron: declaredSpecOf(copy.object).cron },
    };
    return cluster.patch("TimeTrigger", metadata, resumed).catch(ignoring("not-found"));
  });
  await Promise.all(settling);
}
