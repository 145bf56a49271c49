/**
 * Fission has no switch on a trigger, so a pause moves it into a ConfigMap and a resume moves it back.
 * Both write the new copy before they remove the old one, and wherever both exist the live trigger counts.
 */
import pRetry from "p-retry";
import { UserError } from "../../base/user-error";
import { isPrivateRoute } from "../../fission/events/private-urls";
import { protectionOf } from "../../fission/events/protection";
import { KINDS, TRIGGER_KINDS, type TriggerKind } from "../../fission/kinds";
import { INNER_ANNOTATION } from "../../fission/labels";
import { functionsOf } from "../../fission/triggers";
import { TOOLS_MANAGER } from "../api/client";
import { ClusterError, hasReason, ignoring } from "../api/errors";
import type { ObjectOf, Stored } from "../api/objects";
import type { Session } from "../session";
import { fromRecord, type Paused, PAUSED_LABEL, recordName, toRecord } from "./paused-record";
import { readEachKind, type StoredTrigger, summarizeTrigger } from "./triggers";

const ATTEMPTS = 5;

export interface TriggerRef {
  readonly name: string;
  /** Needed only when several kinds share the name. */
  readonly kind?: TriggerKind;
}

export interface Switched {
  readonly kind: TriggerKind;
  /** False if the trigger was in the wanted state already. */
  readonly changed: boolean;
  /** After the pause of a private route: whose calls now fail. */
  readonly caller?: string;
}

interface Copies {
  readonly kind: TriggerKind;
  readonly live?: StoredTrigger;
  readonly record?: Stored<"ConfigMap">;
}

/** A wider route to the same gate would go on serving a route whose inner one is live, so that is switched with it. */
async function switchInner(
  { live, record }: Copies,
  change: (inner: TriggerRef) => Promise<Switched>,
): Promise<Switched | undefined> {
  const name = protectionOf((live ?? (record && fromRecord(record).trigger))?.metadata)?.inner;
  return name ? change({ kind: "HTTPTrigger", name }).catch(ignoring("not-found")) : undefined;
}

export async function pauseTrigger(session: Session, ref: TriggerRef): Promise<Switched> {
  const switched = await pauseOne(session, ref);
  await switchInner(await find(session, ref), (inner) => pauseOne(session, inner));
  return switched;
}

export async function resumeTrigger(session: Session, ref: TriggerRef, { force = false } = {}): Promise<Switched> {
  const copies = await find(session, ref);
  if (!copies.live && copies.record) await checkResumable(session, fromRecord(copies.record), force);
  const inner = await switchInner(copies, (each) => resumeOne(session, each));
  const { kind, changed } = await resumeOne(session, ref);
  return { kind, changed: changed || Boolean(inner?.changed) };
}

async function checkResumable({ cluster, namespace }: Session, paused: Paused, force: boolean): Promise<void> {
  const { kind, droppedFrom, trigger } = paused;
  const { name } = trigger.metadata;
  if (droppedFrom && !force) {
    throw new UserError(
      `The stack "${droppedFrom}" no longer has ${kind} "${name}", so no deploy would ever remove it. Discard it, or run \`resume --force\`.`,
    );
  }
  if (kind !== "HTTPTrigger" || isPrivateRoute(trigger.spec as object)) return;
  const inner = (await cluster.list(kind, { namespace })).filter(
    ({ metadata }) => metadata.annotations?.[INNER_ANNOTATION],
  );
  const gated = inner.flatMap(({ spec }) => functionsOf(spec.functionref));
  const exposed = functionsOf(trigger.spec.functionref).find((each) => gated.includes(each));
  if (exposed)
    throw new UserError(
      `Since "${name}" was paused, the routes of "${exposed}" have been put behind a gate, and this one would lead around that. Discard it, and declare it in the stack.`,
    );
}

function pauseOne(session: Session, ref: TriggerRef): Promise<Switched> {
  return retryingConflicts(async () => {
    const { kind, live } = await find(session, ref);
    if (!live) return { kind, changed: false };
    await saveRecord(session, kind, live);
    await session.cluster.delete(kind, live.metadata, live.metadata);
    // A resume that ran meanwhile saw both copies, and took the record for a stale one.
    await saveRecord(session, kind, live);
    return { kind, changed: true, caller: summarizeTrigger(kind, live, { paused: true }).caller };
  });
}

function resumeOne(session: Session, ref: TriggerRef): Promise<Switched> {
  // Fission writes the new trigger's status at once, so the attempt that created it may not be the last.
  let changed = false;
  return retryingConflicts(async () => {
    const { kind, live, record } = await find(session, ref);
    if (live?.metadata.deletionTimestamp) {
      throw new UserError(`${kind} "${ref.name}" is still being deleted. Resume it once its finalizers have run.`);
    }
    if (!record) return { kind, changed };
    const saved = fromRecord(record).trigger;
    const metadata = { ...saved.metadata, managedFields: undefined };
    const current = live ?? (await session.cluster.create(kind, { ...saved, metadata }));
    changed ||= !live;
    await restoreOwners(session, kind, current, saved);
    await session.cluster.delete("ConfigMap", record.metadata, record.metadata);
    return { kind, changed };
  });
}

/** Deletes a paused trigger for good. */
export async function discardPausedTrigger(session: Session, ref: TriggerRef): Promise<Switched> {
  const copies = await find(session, ref);
  const { kind, record } = copies;
  // An unreadable record must still go.
  if (record) await switchInner(copies, (inner) => discardPausedTrigger(session, inner)).catch(unlessUnreadable);
  return { kind, changed: record !== undefined && (await session.cluster.delete("ConfigMap", record.metadata)) };
}

function unlessUnreadable(error: unknown): void {
  if (error?.constructor !== UserError) throw error;
}

async function find({ cluster, namespace }: Session, { name, kind: wanted }: TriggerRef): Promise<Copies> {
  const candidates = await readEachKind(wanted ? [wanted] : TRIGGER_KINDS, async (kind): Promise<Copies> => {
    const live = await cluster.get(kind, { namespace, name });
    return { kind, live, record: await cluster.get("ConfigMap", { namespace, name: recordName(kind, name) }) };
  });
  const found = candidates.filter(({ live, record }) => live ?? record);
  if (found.length > 1) {
    const choices = found.map(({ kind }) => `--kind ${KINDS[kind].word}`).join(" or ");
    throw new UserError(`${found.length} kinds of trigger are named "${name}". Choose one with ${choices}.`);
  }
  const [copies] = found;
  if (!copies) {
    const message = `No ${wanted ?? "trigger"} "${name}" in namespace "${namespace}". \`cdktf-fission list\` shows the names.`;
    throw new ClusterError("not-found", message);
  }
  if (copies.record && !copies.record.metadata.labels?.[PAUSED_LABEL]) {
    throw new UserError(`ConfigMap "${copies.record.metadata.name}" is in the way of the paused trigger. Rename it.`);
  }
  return copies;
}

async function saveRecord({ cluster }: Session, kind: TriggerKind, trigger: StoredTrigger): Promise<void> {
  const record = toRecord(kind, trigger);
  const replaced = await cluster.replace("ConfigMap", record).catch(ignoring("not-found"));
  if (!replaced) await cluster.create("ConfigMap", record);
}

/**
 * Hands the fields back to whoever managed them. While this tool owns a field, a server-side
 * apply that leaves it out does not remove it.
 */
async function restoreOwners(
  { cluster }: Session,
  kind: TriggerKind,
  live: StoredTrigger,
  saved: ObjectOf<TriggerKind>,
): Promise<void> {
  const entries = live.metadata.managedFields ?? [];
  const others = entries.filter((entry) => entry.manager !== TOOLS_MANAGER);
  if (others.length === entries.length) return;
  const deployedSince = others.some((entry) => entry.operation === "Apply" && !entry.subresource);
  const managedFields = deployedSince ? others : saved.metadata.managedFields;
  if (!managedFields?.length) return;
  const { resourceVersion } = live.metadata;
  await cluster.patch(kind, live.metadata, { metadata: { resourceVersion, managedFields } });
}

/** A conflict means that a deploy or a controller wrote first, so look again. */
function retryingConflicts<T>(attempt: () => Promise<T>): Promise<T> {
  return pRetry(attempt, {
    retries: ATTEMPTS - 1,
    minTimeout: 0,
    shouldRetry: ({ error }) => hasReason(error, "conflict"),
  });
}
