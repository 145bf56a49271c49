/** The last step of a deploy. */
import type { Cluster } from "../cluster/api/client";
import { LiveFission } from "../cluster/components/live-fission";
import { removePods, trialNameOf } from "../cluster/loading/trial-load";
import { type Declared, type FinishInput, type OwnKind, PARTIAL_VARIABLE } from "../contracts/step-inputs";
import { LiveObjects } from "../shipping/live-objects";
import { pruneReleases } from "../shipping/releases/recorder";
import { forgetEndedRollbacks } from "../shipping/releases/stack-rollbacks";
import { removeCopies } from "./bridge/remove";
import { pruneStrayRuns } from "./bridge/workflows";
import { endOwnRollouts } from "./check/rollouts";
import { Journal, versionOf } from "./journal";
import { markDropped } from "./paused";
import { forgetRun, ifPossible } from "./run";
import { findOwn, type Found, OWN_KINDS, sweep } from "./sweep";

const keyOf = (kind: OwnKind, { namespace, name }: { namespace?: string; name: string }): string =>
  [kind, namespace, name].join("/");

/** A check that was killed has left its pod. */
async function removeTrialPods(
  cluster: Cluster,
  input: FinishInput,
  namespace: string,
  declared: readonly Declared[],
): Promise<void> {
  const fission = await LiveFission.find(cluster, { ...input, namespace });
  const names = new Set(declared.filter(({ kind }) => kind === "Function").map(({ name }) => trialNameOf(name)));
  const pods = await cluster.listMetadata("Pod", {
    namespace: fission.podNamespace,
    labelSelector: `functionNamespace=${namespace}`,
  });
  for (const name of new Set(pods.map(({ labels }) => labels?.functionName ?? "")))
    if (names.has(name)) await removePods(fission, `functionName=${name},functionNamespace=${namespace}`);
}

export async function finish(cluster: Cluster, input: FinishInput): Promise<void> {
  const { state, stamp, turn, kept } = input;
  const isPartial = PARTIAL_VARIABLE in process.env;
  const live = new LiveObjects(cluster);
  forgetRun();
  const journal = await Journal.read(cluster, input);
  const declared = Object.values(input.items).filter((item) => item !== null);
  const items = new Map(declared.map((item) => [keyOf(item.kind, item), item]));
  const isDeclared = ({ kind, metadata }: Found): boolean => items.has(keyOf(kind, metadata));
  const isKept = ({ metadata }: Found): boolean =>
    kept.some(({ namespace, name }) => metadata.namespace === namespace && `${metadata.name}-`.startsWith(`${name}-`));
  const isResumed = !isPartial && journal.entries?.stamp !== stamp;
  const kinds = isPartial ? OWN_KINDS.filter((kind) => declared.some((item) => item.kind === kind)) : OWN_KINDS;

  const inNamespace = async (namespace: string): Promise<Found[]> => {
    if (isResumed) await ifPossible(() => endOwnRollouts(live, input, namespace));
    await ifPossible(() => removeCopies(cluster, journal, { ...input, namespace }));
    const found = await findOwn(cluster, state, namespace, kinds);
    const functions = found.flatMap(({ kind, metadata }) => {
      const keep = items.get(keyOf(kind, metadata))?.keepReleases;
      return keep === undefined ? [] : { metadata, keep };
    });
    await ifPossible(() => pruneReleases(live, functions));
    if (found.some(({ kind }) => kind === "Workflow")) await ifPossible(() => pruneStrayRuns(cluster, namespace));
    if (!isResumed) return found;
    const left = found.filter((each) => journal.isYoung(each.metadata) && !isDeclared(each) && !isKept(each));
    const deleted = await sweep(cluster, namespace, left);
    await ifPossible(() => removeTrialPods(cluster, input, namespace, declared));
    return found.filter((each) => !deleted.includes(each));
  };
  const namespaces = new Set([...input.namespaces, ...declared.map(({ namespace }) => namespace)]);
  // A Job's driver may have run there.
  if (isResumed) namespaces.add(input.fissionNamespace);
  const [lists] = await Promise.all([
    Promise.all([...namespaces].map(inNamespace)),
    ifPossible(() => markDropped(cluster, input)),
    ifPossible(() => forgetEndedRollbacks(cluster, input.record)),
  ]);
  const found = lists.flat();

  const earlier = isPartial ? journal.entries : undefined;
  const versions = found.filter(isDeclared).map(({ metadata }) => [metadata.uid!, versionOf(metadata)] as const);
  const salts = declared.flatMap(({ salt }) => (salt?.[1] ? [salt] : []));
  const undeclared = found.filter((each) => !isDeclared(each)).map(({ metadata }) => metadata.uid!);
  const imported = found.flatMap(({ kind, metadata: { uid = "", ...metadata } }) => {
    const { isImported } = items.get(keyOf(kind, metadata)) ?? {};
    const generation = isImported ? metadata.generation : journal.entries?.imported?.[uid];
    return isImported !== undefined && generation ? [[uid, generation] as const] : [];
  });
  await journal.write({
    stamp,
    turn,
    objects: { ...earlier?.objects, ...Object.fromEntries(versions) },
    strangers: isPartial ? (earlier?.strangers ?? []) : undeclared,
    salts: { ...earlier?.salts, ...Object.fromEntries(salts) },
    imported: { ...earlier?.imported, ...Object.fromEntries(imported) },
  });
}
