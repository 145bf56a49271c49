/** Objects that an unfinished deploy has created, and that the state lacks or has as tainted. */
import { API_VERSION } from "../../fission/kinds";
import { STATE_ANNOTATION } from "../../fission/labels";
import { concat, type Expression, hcl, raw } from "../expression";
import { APPLIERS } from "../objects/appliers";
import type { Target } from "../target";
import type { Additions } from "./additions";
import type { Member } from "./members";
import { Needs } from "./needs";
import { nameFor, stateIdOf } from "./references";

export class Leftovers {
  private readonly lists = new Map<string, Expression>();

  constructor(
    private readonly target: Target,
    private readonly add: Additions,
    private readonly isResumed: Expression,
  ) {}

  /** Call it once the order is complete. */
  handle(members: readonly Member[]): void {
    const needs = new Needs(this.add.config);
    const forced = needs.createdFirst();
    for (const member of members) {
      const { start, namespace, enabled, naming, resource, mayBeAdopted, target } = member;
      // One that overlaps gets another name.
      if (naming.overlaps || enabled === false || mayBeAdopted || target.options.previousApplier) continue;
      if (needs.in(this.add.resolve([start, namespace])).length > 0) continue;
      const { upserts } = APPLIERS[target.options.applier];
      if (upserts && !forced.has(resource.address)) continue;
      this.import(member);
      if (upserts) this.refuseReplacement(member);
    }
  }

  /** Whether it is on the cluster. Only the plan after an unfinished deploy looks. */
  private isThere({ kind, name, namespace, enabled, naming }: Member): Expression {
    const { target, add, lists } = this;
    const key = `${kind} ${namespace}`;
    if (!lists.has(key)) {
      const id = nameFor(target, `left-${lists.size + 1}`);
      const count = hcl`${this.isResumed} ? 1 : 0`;
      const body = { provider: target.providerAddress, count, api_version: API_VERSION, kind, namespace };
      const objects = raw(`flatten(${add.data("kubernetes_resources", id, body)}[*].objects)`);
      const isOwn = hcl`try(o.metadata.annotations[${STATE_ANNOTATION}], "") == ${stateIdOf(target)}`;
      lists.set(key, raw(add.local(id, hcl`toset([for o in ${objects} : o.metadata.name if ${isOwn}])`)));
    }
    const isListed = hcl`(${enabled} && contains(${lists.get(key)}, ${name}))`;
    // The name of a new revision is not known yet.
    return naming.revision ? hcl`(${naming.revision.at(".input")} == plantimestamp() ? false : ${isListed})` : isListed;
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
