/** Copies of schedules, queue triggers and watches. Unlike two routes, two of these would each call the function. */
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Cluster } from "../../cluster/api/client";
import type { LullInput } from "../../contracts/step-inputs";
import { lullIn } from "../../fission/events/lull";
import { LABELS } from "../../fission/labels";
import { TRIGGERS } from "../../fission/triggers";
import { Journal } from "../journal";
import type { Trigger } from "./repoint";

/** Time for Terraform to write a schedule, and for the step after that to remove its copy. */
const TAKE_OVER_SECONDS = 20;

export const isCopy = ({ object }: Trigger): boolean => Boolean(object.metadata.labels?.[LABELS.bridge]);

const cronsOf = (triggers: readonly Trigger[]): string[] =>
  triggers.flatMap(({ object: { spec } }) => ("cron" in spec ? spec.cron : []));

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
}

/** A rename leaves no link, so the successor is one that is newer than the copy and has its events or its function. */
export function succeeds(trigger: Trigger, copy: Trigger): boolean {
  if (trigger.kind !== copy.kind) return false;
  const [next, last] = [trigger.object, copy.object];
  if (next.metadata.name === last.metadata.labels![LABELS.bridge]) return true;
  const [events, lastEvents] = [next, last].map(({ spec }) => TRIGGERS[copy.kind].firesOn(spec as never));
  const isAlike = events === lastEvents || isDeepStrictEqual(next.spec.functionref, last.spec.functionref);
  return isAlike && next.metadata.creationTimestamp! >= last.metadata.creationTimestamp!;
}
