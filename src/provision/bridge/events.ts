/** Copies of schedules, queue triggers and watches. Unlike two routes, two of these would each call the function. */
import { isDeepStrictEqual } from "node:util";
import type { Metadata } from "../../cluster/api/objects";
import { LABELS } from "../../fission/labels";
import { TRIGGERS } from "../../fission/triggers";
import type { Trigger } from "./repoint";

/** On the copy of a schedule, which may have been given a pause. */
export const DECLARED_CRON = "cdktf-fission/cron";

export const isCopy = ({ object }: Trigger): boolean => Boolean(object.metadata.labels?.[LABELS.bridge]);

export function declaredSpecOf<T extends { metadata: Metadata; spec: object }>({ metadata, spec }: T): T["spec"] {
  const cron = metadata.annotations?.[DECLARED_CRON];
  return cron ? { ...spec, cron } : spec;
}

/** A rename leaves no link. The name says most, then the events, then the function. 0 where nothing is shared. */
export function likeness({ kind, object: next }: Trigger, { object: last }: Trigger): number {
  if (next.metadata.name === last.metadata.labels![LABELS.bridge]) return 4;
  if (next.metadata.creationTimestamp! < last.metadata.creationTimestamp!) return 0;
  const [events, lastEvents] = [next, last].map((each) => TRIGGERS[kind].firesOn(declaredSpecOf(each) as never));
  return (events === lastEvents ? 2 : 0) + (isDeepStrictEqual(next.spec.functionref, last.spec.functionref) ? 1 : 0);
}

export const succeeds = (trigger: Trigger, copy: Trigger): boolean =>
  trigger.kind === copy.kind && likeness(trigger, copy) > 0;
