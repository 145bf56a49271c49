/** Objects that an unfinished deploy has created, and that the state lacks or has as tainted. */
import { API_VERSION } from "../../fission/kinds";
import { concat, type Expression, hcl, raw } from "../expression";
import { APPLIERS } from "../objects/appliers";
import type { Target } from "../target";
import type { Additions } from "./additions";
import { isHandedOver } from "./imports";
import { Listing } from "./listing";
import type { Member } from "./members";
import type { Needs } from "./needs";
import type { Records } from "./records";

export class Leftovers {
  private readonly listing?: Listing;

  constructor(
    target: Target,
    private readonly add: Additions,
    private readonly records: Records,
  ) {
    this.listing = records.isResumed && new Listing(target, add, "left", records.isResumed);
  }

  /**
   * `needs` has the complete order. Returns the objects that may be imported, each with whether it is there and was not
   * when the last deploy ended.
   */
  handle(members: readonly Member[], needs: Needs): Map<Member, () => Expression> {
    const young = new Map<Member, () => Expression>();
    const { listing, records } = this;
    if (!listing) return young;
    const forced = needs.createdFirst();
    for (const member of members) {
      const { start, namespace, enabled, naming, resource, target } = member;
      // One that overlaps gets another name.
      if (naming.overlaps || enabled === false || isHandedOver(member)) continue;
      if (needs.in(this.add.resolve([start, namespace])).length > 0) continue;
      const { upserts } = APPLIERS[target.options.applier];
      if (upserts && !forced.has(resource.address)) continue;
      this.import(member);
      if (upserts) this.refuseReplacement(member);
      young.set(
        member,
        () => hcl`!contains(concat([""], keys(${records.entry("objects")})), ${listing.uidOf(member)})`,
      );
    }
    return young;
  }

  private isThere(member: Member): Expression {
    return hcl`(${this.listing!.uidOf(member)} != "")`;
  }

  /** `kubernetes_manifest` would fail for ever on its name. Terraform passes over an import that the state has. */
  private import(member: Member): void {
    const { kind, name, namespace, enabled, resource, target } = member;
    this.add.import({
      provider: this.add.blockAt(resource.address).provider,
      to: enabled === true ? resource.address : `${resource.address}[0]`,
      id: APPLIERS[target.options.applier].importId({ apiVersion: API_VERSION, kind, name, namespace }),
      for_each: hcl`toset(${this.isThere(member)} ? ["0"] : [])`,
    });
  }

  /**
   * Where something forces `create_before_destroy` on a tainted `kubectl_manifest`, Terraform writes the object and
   * then deletes it. An argument that keeps its first value shows that it is about to.
   */
  private refuseReplacement(member: Member): void {
    const { path, resource, enabled } = member;
    const block = this.add.blockAt(resource.address);
    const lifecycle = (block.lifecycle ?? {}) as { ignore_changes?: string[]; postcondition?: object[] };
    const isCreated = raw("try(self.sensitive_fields[0], null) == plantimestamp()");
    const error_message = concat(
      `${path}: the last deploy was interrupted while it created this, and Terraform would now delete it. `,
      `Nothing was written. Run this in the stack's folder, and deploy again:\n`,
      `  terraform untaint '${resource.address}${enabled === true ? "" : "[0]"}'`,
    );
    const condition = hcl`!(${isCreated} && ${this.isThere(member)})`;
    block.sensitive_fields ??= this.add.resolve([raw("plantimestamp()")]);
    block.lifecycle = {
      ...lifecycle,
      ignore_changes: [...(lifecycle.ignore_changes ?? []), "sensitive_fields"],
      postcondition: [...(lifecycle.postcondition ?? []), this.add.resolve({ condition, error_message })],
    };
  }
}
