/** Copies of schedules, queue triggers and watches. Unlike two routes, two of these would each call the function. */
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Cluster } from "../../cluster/api/client";
import type { Metadata, ObjectOf } from "../../cluster/api/objects";
import type { LullInput } from "../../contracts/step-inputs";
import { lullIn, withPause } from "../../fission/events/lull";
import { LABELS } from "../../fission/labels";
import { TRIGGERS } from "../../fission/triggers";
import { Journal } from "../journal";
import type { Trigger } from "./repoint";

/** Time for Terraform to write a schedule, and for the step after that to remove its copy. */
const TAKE_OVER_SECONDS = 20;

/** On the copy of a schedule, which may have been given a pause. */
const DECLARED_CRON = "cdktf-fission/cron";

export const isCopy = ({ object }: Trigger): boolean => Boolean(object.metadata.labels?.[LABELS.bridge]);

function declaredSpecOf<T extends { metadata: Metadata; spec: object }>({ metadata, spec }: T): T["spec"] {
  const cron = metadata.annotations?.[DECLARED_CRON];
  return cron ? { ...spec, cron } : spec;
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

/** The step before schedules are written. */
export async function awaitLull(cluster: Cluster, input: LullInput): Promise<void> {
  const journal = await Journal.read(cluster, input);
  const lists = input.namespaces.map((namespace) =>
    cluster.list("TimeTrigger", { namespace, labelSelector: LABELS.bridge }),
  );
  const copies = (await Promise.all(lists)).flat().filter(({ metadata }) => journal.isOwn(metadata));
  await lullOf(
    copies.map((object) => ({ kind: "TimeTrigger", object })),
    TAKE_OVER_SECONDS,
  );
  for (const copy of copies) {
    const { metadata, spec } = pausing(copy);
    if (spec.cron !== copy.spec.cron)
      await cluster.patch("TimeTrigger", metadata, { metadata: { annotations: metadata.annotations }, spec });
  }
}

/** A rename leaves no link, so the successor is one that is newer than the copy and has its events or its function. */
export function succeeds(trigger: Trigger, copy: Trigger): boolean {
  if (trigger.kind !== copy.kind) return false;
  const [next, last] = [trigger.object, copy.object];
  if (next.metadata.name === last.metadata.labels![LABELS.bridge]) return true;
  const [events, lastEvents] = [next, last].map((each) => TRIGGERS[copy.kind].firesOn(declaredSpecOf(each) as never));
  const isAlike = events === lastEvents || isDeepStrictEqual(next.spec.functionref, last.spec.functionref);
  return isAlike && next.metadata.creationTimestamp! >= last.metadata.creationTimestamp!;
}
