/** Deletes what a deploy that did not end has made, and that the stack does not have. */
import type { Cluster } from "../cluster/api/client";
import { ignoring } from "../cluster/api/errors";
import type { Metadata } from "../cluster/api/objects";
import { SUPPORTING_KINDS, type OwnKind } from "../contracts/step-inputs";
import { factsOf, type Kind, NAMESPACED_KINDS } from "../fission/kinds";
import { NOT_OF_RELEASES, STATE_ANNOTATION } from "../fission/labels";

/** Each can be named only by an earlier one. */
export const OWN_KINDS: readonly OwnKind[] = [...NAMESPACED_KINDS.toReversed(), ...Object.values(SUPPORTING_KINDS)];

/** Nothing needs the Environment that a Package names, once it is built. */
const namesOthers = (kind: OwnKind): kind is Kind => kind !== "Package" && NAMESPACED_KINDS.includes(kind as Kind);

/** Those of Terraform, of its kubernetes provider and of the steps. A copy that someone has made by hand has none. */
const OWN_MANAGER = /^(Terraform|HashiCorp|terraform-provider|cdktf-fission)/;

export interface Found {
  readonly kind: OwnKind;
  readonly metadata: Metadata;
}

/** The objects that name this state, among the kinds that the deployer may list. */
export async function findOwn(
  cluster: Cluster,
  state: string,
  namespace: string,
  kinds: readonly OwnKind[],
): Promise<Found[]> {
  const lists = kinds.map(async (kind) => {
    const selection = { namespace, labelSelector: NOT_OF_RELEASES };
    const all = (await cluster.listMetadata(kind, selection).catch(ignoring("forbidden", "no-fission"))) ?? [];
    return all
      .filter(({ annotations }) => annotations?.[STATE_ANNOTATION] === state)
      .map((metadata) => ({ kind, metadata }));
  });
  return (await Promise.all(lists)).flat();
}

/** `candidates` are of one namespace. Returns those that it has deleted, which no object that stays names. */
export async function sweep(cluster: Cluster, namespace: string, candidates: readonly Found[]): Promise<Found[]> {
  const made = candidates.filter(({ metadata }) =>
    metadata.managedFields?.some(({ manager = "" }) => OWN_MANAGER.test(manager)),
  );
  const deleted: Found[] = [];
  if (made.length === 0) return deleted;
  let named = "";
  for (const kind of OWN_KINDS) {
    for (const found of made.filter((each) => each.kind === kind && !named.includes(`"${each.metadata.name}"`))) {
      await cluster.delete(kind, found.metadata, { uid: found.metadata.uid }).catch(ignoring("forbidden", "conflict"));
      deleted.push(found);
    }
    if (!namesOthers(kind)) continue;
    const listing = cluster.list(kind, { namespace });
    const all = await (factsOf(kind).writtenBy === "every stack"
      ? listing
      : listing.catch(ignoring("forbidden", "no-fission")));
    const staying = (all ?? []).filter(({ metadata }) => !metadata.deletionTimestamp);
    named += JSON.stringify(staying.map((object) => object.spec));
  }
  return deleted;
}
