/** Deletes what a deploy that did not end has made, and that the stack does not have. */
import type { Cluster } from "../cluster/client";
import { ignoring } from "../cluster/errors";
import type { Metadata } from "../cluster/objects";
import { TRIGGER_KINDS } from "../fission/kinds";
import { STATE_ANNOTATION } from "../fission/labels";
import { GENERATED_KINDS, type OwnKind } from "../step-inputs";

/** Each can be named only by an earlier one. */
export const OWN_KINDS: readonly OwnKind[] = [
  ...(["CanaryConfig", ...TRIGGER_KINDS, "Function", "Package", "Environment"] as const),
  ...Object.values(GENERATED_KINDS),
];

/** The kinds that name others. Nothing needs the Environment that a Package names, once it is built. */
const NAMING_KINDS: readonly OwnKind[] = [...TRIGGER_KINDS, "Function", "Environment"];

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
    const all = (await cluster.listMetadata(kind, { namespace }).catch(ignoring("forbidden", "no-fission"))) ?? [];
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
    if (!NAMING_KINDS.includes(kind)) continue;
    const staying = (await cluster.list(kind, { namespace })).filter(({ metadata }) => !metadata.deletionTimestamp);
    named += JSON.stringify(staying.map((object) => "spec" in object && object.spec));
  }
  return deleted;
}
