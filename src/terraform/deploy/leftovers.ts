/** Objects that an unfinished deploy has created, and that the state lacks or has as tainted. */
import { API_VERSION } from "../../fission/kinds";
import { STATE_ANNOTATION } from "../../fission/labels";
import { concat, type Expression, hcl, raw, unmarked } from "../expression";
import { APPLIERS } from "../objects/appliers";
import type { Target } from "../target";
import type { Additions } from "./additions";
import { Imports } from "./imports";
import type { Member } from "./members";
import { Needs } from "./needs";
import type { Records } from "./records";
import { nameFor, stateIdOf } from "./references";

export class Leftovers {
  private readonly lists = new Map<string, Expression>();

  constructor(
    private readonly target: Target,
    private readonly add: Additions,
    private readonly records: Records,
  ) {}

  /** Call it once the order is complete. */
  handle(members: readonly Member[]): void {
    if (!this.records.isResumed) return;
    const needs = new Needs(this.add.config);
    const imports = new Imports(this.add, this.records, needs, members);
    const forced = needs.createdFirst();
    for (const member of members) {
      const { start, namespace, enabled, naming, resource, mayBeAdopted, target } = member;
      // One that overlaps gets another name.
      if (naming.overlaps || enabled === false) continue;
      const { upserts } = APPLIERS[target.options.applier];
      if (mayBeAdopted || target.options.previousApplier) {
        if (!upserts) imports.allowUnknowns(member, true);
        continue;
      }
      if (needs.in(this.add.resolve([start, namespace])).length > 0) continue;
      if (upserts && !forced.has(resource.address)) continue;
      this.import(member);
      if (upserts) this.refuseReplacement(member);
      else imports.allowUnknowns(member, () => this.isYoung(member));
    }
  }

  /** Its uid, or "" if it is not on the cluster. Only the plan after an unfinished deploy looks. */
  private uidOf({ kind, name, namespace, enabled, naming }: Member): Expression {
    const { target, add, lists } = this;
    const key = `${kind} ${namespace}`;
    if (!lists.has(key)) {
      const id = nameFor(target, `left-${lists.size + 1}`);
      const count = hcl`${this.records.isResumed} ? 1 : 0`;
      const body = { provider: target.providerAddress, count, api_version: API_VERSION, kind, namespace };
      const objects = raw(`flatten(${add.data("kubernetes_resources", id, body)}[*].objects)`);
      const isOwn = hcl`try(o.metadata.annotations[${STATE_ANNOTATION}], "") == ${stateIdOf(target)}`;
      lists.set(key, raw(add.local(id, hcl`{for o in ${objects} : o.metadata.name => o.metadata.uid if ${isOwn}}`)));
    }
    const uid = hcl`(${enabled} ? lookup(${lists.get(key)}, ${name}, "") : "")`;
    // The name of a new revision is not known yet.
    return naming.revision ? hcl`(${naming.revision.at(".input")} == plantimestamp() ? "" : ${uid})` : uid;
  }

  private isThere(member: Member): Expression {
    return hcl`(${this.uidOf(member)} != "")`;
  }

  /** Whether it is there, and was not when the last deploy ended. */
  private isYoung(member: Member): Expression {
    const known = unmarked(hcl`try(keys(jsondecode(${this.records.journal}.data.objects)), [])`);
    return hcl`!contains(concat([""], ${known}), ${this.uidOf(member)})`;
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
