/** Takes the calls back from the copies that `build.ts` has made. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Cluster } from "../../cluster/api/client";
import { ignoring } from "../../cluster/api/errors";
import type { Stored } from "../../cluster/api/objects";
import { LiveFission } from "../../cluster/components/live-fission";
import type { Written } from "../../contracts/step-inputs";
import { isGated } from "../../fission/code/adapted-entrypoints";
import { isPrivateRoute } from "../../fission/events/private-urls";
import { protectionOf } from "../../fission/events/protection";
import { routeOf, routesConflict } from "../../fission/events/routes";
import { type Kind, type Spec, TRIGGER_KINDS } from "../../fission/kinds";
import { LABELS } from "../../fission/labels";
import { Release } from "../../fission/releases";
import type { Journal } from "../journal";
import { ifAble } from "../run";
import { awaitColdStarts, coldStartSeconds } from "../../shipping/serving/cold-starts";
import { ROUTER_LAG_MS } from "../../shipping/serving/routes";
import { awaitStoredCalls } from "../../shipping/serving/stored-calls";
import { isCopy, succeeds } from "./events";
import { ownTriggers, repoint, type Trigger } from "./repoint";
import { drainCopies } from "./subscriptions";
import { awaitRuns, ownWorkflows, repointWorkflows } from "./workflows";

async function copiesOf<K extends Kind>(
  cluster: Cluster,
  journal: Journal,
  kind: K,
  namespace: string,
): Promise<Stored<K>[]> {
  const copies = await cluster.list(kind, { namespace, labelSelector: LABELS.bridge });
  return copies.filter(({ metadata }) => journal.isOwn(metadata));
}

const originalOf = ({ metadata }: Stored<"Function">): string => metadata.labels![LABELS.bridge]!;

/** Points the triggers of `copies` back at the originals. */
async function restore(
  cluster: Cluster,
  journal: Journal,
  namespace: string,
  copies: readonly Stored<"Function">[],
): Promise<void> {
  const originals = new Map(copies.map((copy) => [copy.metadata.name, originalOf(copy)]));
  if (originals.size === 0) return;
  for (const trigger of await ownTriggers(cluster, journal, namespace))
    await repoint(cluster, trigger, originals).catch(ignoring("not-found"));
  await repointWorkflows(cluster, journal, namespace, originals);
}

type Sent = NonNullable<Written["object"]>;

/** The schedules, queue triggers and watches among `objects` act already, so their copies must go at once. */
export async function takeOverEvents(
  cluster: Cluster,
  journal: Journal,
  objects: readonly Sent[],
  fissionNamespace: string,
): Promise<void> {
  const lists = TRIGGER_KINDS.filter((kind) => kind !== "HTTPTrigger").flatMap((kind) => {
    const written = objects.filter((each) => each.kind === kind).map(({ metadata }) => metadata);
    return [...new Set(written.map(({ namespace }) => namespace))].map(async (namespace) => {
      const own = await ownTriggers(cluster, journal, namespace, [kind]);
      const isWritten = ({ object }: Trigger): boolean =>
        written.some((each) => each.namespace === namespace && each.name === object.metadata.name);
      const ended = own.filter((copy) => isCopy(copy) && own.some((each) => isWritten(each) && succeeds(each, copy)));
      await drainCopies({ cluster, namespace, fissionNamespace }, journal, ended);
      await Promise.all(ended.map(({ object }) => cluster.delete(kind, object.metadata)));
    });
  });
  await Promise.all(lists);
}

/** One that has lost its `GATED` mark does not, since a later wave may still have to move a protected route off it. */
function relieves({ metadata, spec }: Sent, copy: Stored<"Function">): boolean {
  const { functionName } = (spec as Spec<"Function">).package;
  return metadata.name === originalOf(copy) && (isGated(functionName) || !isGated(copy.spec.package.functionName));
}

/** `objects` answer now, so no copy may take their calls. */
export async function takeOverFromCopies(cluster: Cluster, journal: Journal, objects: readonly Sent[]): Promise<void> {
  for (const namespace of new Set(objects.map(({ metadata }) => metadata.namespace))) {
    const here = (wanted: Kind): typeof objects =>
      objects.filter(({ kind, metadata }) => kind === wanted && metadata.namespace === namespace);
    const copies = await copiesOf(cluster, journal, "Function", namespace);
    const relieved = copies.filter((copy) => here("Function").some((fn) => relieves(fn, copy)));
    await restore(cluster, journal, namespace, relieved);
    const routes = here("HTTPTrigger");
    if (routes.length === 0) continue;
    for (const { metadata, spec } of await copiesOf(cluster, journal, "HTTPTrigger", namespace)) {
      // A gate's routes are written last and its inner ones first, so only its own successor ends such a copy.
      const isOfGate = protectionOf(metadata) !== undefined || isPrivateRoute(spec);
      const releaseFor = (other: object): Release =>
        isOfGate || isPrivateRoute(other) ? Release.NEWEST : Release.OLDEST;
      if (routes.some((route) => routesConflict(routeOf(route.spec), routeOf(spec), releaseFor(route.spec))))
        await cluster.delete("HTTPTrigger", metadata);
    }
  }
}

export async function removeCopies(
  cluster: Cluster,
  journal: Journal,
  place: { namespace: string; fissionNamespace: string },
): Promise<void> {
  const { namespace } = place;
  const [triggers, functions, environments] = await Promise.all([
    ownTriggers(cluster, journal, namespace, TRIGGER_KINDS, LABELS.bridge),
    copiesOf(cluster, journal, "Function", namespace),
    copiesOf(cluster, journal, "Environment", namespace),
  ]);
  const session = { ...place, cluster };
  await drainCopies(session, journal, triggers);
  for (const { kind, object } of triggers) await cluster.delete(kind, object.metadata);
  if (functions.length > 0) {
    const names = (await cluster.listMetadata("Function", { namespace })).map(({ name }) => name);
    await restore(
      cluster,
      journal,
      namespace,
      functions.filter((copy) => names.includes(originalOf(copy))),
    );
    await sleep(ROUTER_LAG_MS);
    const idle = await ifAble("omit", async () => {
      await awaitRuns(
        session,
        functions.map(({ metadata }) => metadata.name),
        "a copy that stands in for a renamed or removed function. All else is deployed",
      );
      await awaitStoredCalls(session);
      const fission = await LiveFission.find(cluster, place);
      return Promise.all(functions.map((copy) => awaitColdStarts(fission, copy)));
    });
    // Unseen, the first pod of a copied Environment may still be starting, with calls that wait for it.
    if (!idle && environments.length > 0)
      await sleep(1000 * Math.max(...functions.map(({ spec }) => coldStartSeconds(spec))));
    for (const { metadata } of await ownWorkflows(cluster, journal, namespace))
      if (metadata.labels?.[LABELS.bridge]) await cluster.delete("Workflow", metadata);
  }
  for (const { metadata } of functions) await cluster.delete("Function", metadata);
  for (const { metadata } of environments) await cluster.delete("Environment", metadata);
}
