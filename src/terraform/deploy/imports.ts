/**
 * For an object that it imports, `kubernetes_manifest` plans the live value of a field that is unknown until the apply,
 * such as a new Secret's name, and then fails on the real one. It does not if the field's parent is computed. That
 * would also hide drift there, so it lasts only while the object has the generation that the journal has noted.
 */
import { readsRollbacks } from "../../contracts/rollbacks";
import { type Expression, hcl, raw, templates } from "../expression";
import { APPLIERS } from "../objects/appliers";
import type { Target } from "../target";
import type { Additions } from "./additions";
import { Listing } from "./listing";
import type { Member } from "./members";
import type { Needs } from "./needs";
import type { Records } from "./records";
import { nameFor } from "./references";

/** As the provider spells a path. */
function childPath(path: string, key: string, isIndex: boolean): string {
  return isIndex ? `${path}[${key}]` : `${path}.${key}`;
}

function parentsOf(value: unknown, path: string, isLate: (leaf: string) => boolean): string[] {
  if (typeof value !== "object" || value === null) return [];
  const entries = Object.entries(value);
  if (entries.some(([, child]) => typeof child === "string" && isLate(child))) return [path];
  return entries.flatMap(([key, child]) => parentsOf(child, childPath(path, key, Array.isArray(value)), isLate));
}

/** Whether it is taken from another tool or from the other applier. */
export function isHandedOver({ mayBeAdopted, target }: Member): boolean {
  return mayBeAdopted || target.options.previousApplier !== undefined;
}

/**
 * `young` says of each object that a resumed deploy imports whether this is such a deploy. Returns, for the journal,
 * whether each object's parents are computed.
 */
export function allowUnknowns(
  target: Target,
  { add, records, needs }: { add: Additions; records: Records; needs: Needs },
  members: readonly Member[],
  young: ReadonlyMap<Member, () => Expression>,
): Map<Member, Expression> {
  // Their names are known at plan time.
  const keyed = members.filter(({ naming }) => naming.overlaps && !naming.revision);
  const packages = new Set(keyed.map(({ resource }) => resource.address));
  const isLate = (leaf: string): boolean =>
    leaf.includes("${") && needs.in(leaf).some((need) => !packages.has(need) && !readsRollbacks(need));
  const affected = members
    .filter((member) => !APPLIERS[member.target.options.applier].upserts)
    .filter((member) => young.has(member) || (isHandedOver(member) && member.naming.isFixed))
    .map((member) => ({ member, block: add.blockAt(member.resource.address) }))
    .map((each) => ({ ...each, parents: parentsOf((each.block.manifest as { spec: unknown }).spec, "spec", isLate) }))
    .filter(({ parents }) => parents.length > 0);
  if (affected.length === 0) return new Map();

  const noted = raw(add.local(nameFor(target, "imported"), records.entry("imported")));
  const listing = new Listing(target, add, "imported", hcl`length(${noted}) > 0`);
  return new Map(
    affected.map(({ member, block, parents }) => {
      const generation = hcl`lookup(${noted}, ${listing.uidOf(member)}, null)`;
      const isImported = young.get(member)?.() ?? true;
      const isComputed = hcl`(${generation} == null ? ${isImported} : ${generation} == ${listing.generationOf(member)})`;
      block.computed_fields = add.resolve(
        hcl`concat(${templates(block.computed_fields)}, ${isComputed} ? ${parents} : [])`,
      );
      return [member, isComputed];
    }),
  );
}
