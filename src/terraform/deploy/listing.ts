import { API_VERSION } from "../../fission/kinds";
import { STATE_ANNOTATION } from "../../fission/labels";
import { type Expression, hcl, raw } from "../expression";
import type { Target } from "../target";
import type { Additions } from "./additions";
import type { Member } from "./members";
import { nameFor, stateIdOf } from "./references";

/** What a plan finds of the stack's objects on the cluster. It reads one list for each kind and namespace. */
export class Listing {
  private readonly lists = new Map<string, Expression>();

  /** Unless `when` holds, the plan does not look, and finds nothing. */
  constructor(
    private readonly target: Target,
    private readonly add: Additions,
    private readonly word: "left" | "imported",
    private readonly when: Expression | true,
  ) {}

  /** Empty unless it is there with this state's annotation. */
  uidOf(member: Member): Expression {
    return this.field(member, "uid", "");
  }

  generationOf(member: Member): Expression {
    return this.field(member, "generation", 0);
  }

  private field({ kind, name, namespace, enabled, naming }: Member, key: string, none: string | number): Expression {
    const value = hcl`(${enabled} ? try(${this.list(kind, namespace)}[${name}][${key}], ${none}) : ${none})`;
    // The name of a new revision is not known yet.
    return naming.revision ? hcl`(${naming.revision.at(".input")} == plantimestamp() ? ${none} : ${value})` : value;
  }

  private list(kind: Member["kind"], namespace: Member["namespace"]): Expression {
    const { target, add, lists } = this;
    const key = `${kind} ${namespace}`;
    if (!lists.has(key)) {
      const id = nameFor(target, `${this.word}-${lists.size + 1}`);
      const count = hcl`${this.when} ? 1 : 0`;
      const body = { provider: target.providerAddress, count, api_version: API_VERSION, kind, namespace };
      const objects = raw(`flatten(${add.data("kubernetes_resources", id, body)}[*].objects)`);
      const isOwn = hcl`try(o.metadata.annotations[${STATE_ANNOTATION}], "") == ${stateIdOf(target)}`;
      lists.set(key, raw(add.local(id, hcl`{for o in ${objects} : o.metadata.name => o.metadata if ${isOwn}}`)));
    }
    return lists.get(key)!;
  }
}
