/** A killed apply can create an object and not record it. `kubernetes_manifest` would then fail for ever on its name. */
import { API_VERSION } from "../../fission/kinds";
import { STATE_ANNOTATION } from "../../fission/labels";
import { APPLIERS } from "../appliers";
import { type Expression, hcl, raw } from "../expression";
import type { Target } from "../target";
import type { Additions } from "./additions";
import type { Member } from "./members";
import type { Needs } from "./needs";
import { nameFor, stateIdOf } from "./references";

/** Terraform passes over the import of an object that the state has. */
export function importLeftovers(
  target: Target,
  add: Additions,
  { needs, members, isResumed }: { needs: Needs; members: readonly Member[]; isResumed: Expression },
): void {
  const provider = target.providerAddress;
  const lists = new Map<string, Expression>();
  const namesAmong = ({ kind, namespace }: Member): Expression => {
    const key = `${kind} ${namespace}`;
    if (!lists.has(key)) {
      const name = nameFor(target, `left-${lists.size + 1}`);
      const body = { provider, count: hcl`${isResumed} ? 1 : 0`, api_version: API_VERSION, kind, namespace };
      const objects = raw(`flatten(${add.data("kubernetes_resources", name, body)}[*].objects)`);
      const isOwn = hcl`try(o.metadata.annotations[${STATE_ANNOTATION}], "") == ${stateIdOf(target)}`;
      lists.set(key, raw(add.local(name, hcl`toset([for o in ${objects} : o.metadata.name if ${isOwn}])`)));
    }
    return lists.get(key)!;
  };

  for (const member of members) {
    const { kind, name, start, namespace, enabled, naming, resource } = member;
    const { applier, previousApplier } = member.target.options;
    // One that overlaps gets another name.
    if (APPLIERS[applier].upserts || naming.overlaps || enabled === false) continue;
    if (member.mayBeAdopted || previousApplier || needs.in(add.resolve([start, namespace])).length > 0) continue;
    const isThere = hcl`${enabled} && contains(${namesAmong(member)}, ${name})`;
    // The name of a new revision is not known yet.
    const isLeft = naming.revision
      ? hcl`${naming.revision.at(".input")} == plantimestamp() ? false : ${isThere}`
      : isThere;
    add.companion("import", {
      provider,
      to: enabled === true ? resource.address : `${resource.address}[0]`,
      id: APPLIERS[applier].importId({ apiVersion: API_VERSION, kind, name, namespace }),
      for_each: hcl`toset((${isLeft}) ? ["0"] : [])`,
    });
  }
}
