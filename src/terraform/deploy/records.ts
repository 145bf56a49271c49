/**
 * What the cluster knows of a state, since the state alone cannot be believed. The record ties the two together, and
 * the receipt exists only while the last deploy has ended. See doc/architecture.md.
 */
import { sha256Hex } from "../../base/bytes";
import type { BookkeepingRole } from "../../contracts/bookkeeping";
import { ROLLBACKS_SUFFIX } from "../../contracts/rollbacks";
import { type Deployer, JOURNAL_SUFFIX } from "../../contracts/step-inputs";
import { DEFAULTS } from "../../fission/defaults";
import { STACK_ANNOTATION, STAMP_ANNOTATION } from "../../fission/labels";
import { kebabCase, shorten } from "../../fission/names";
import { concat, digest, type DynamicFields, type Expression, hcl, raw, type Text, unmarked } from "../expression";
import { stampOf } from "../steps/provisioner";
import type { Target } from "../target";
import type { Additions } from "./additions";
import type { Member } from "./members";
import type { Needs } from "./needs";
import { deployStampOf, nameFor, stateIdOf } from "./references";

const NOW = raw("plantimestamp()");

export class Records {
  /** What each step is told. */
  readonly deployer: DynamicFields<Deployer>;
  /** Whether a deploy of this state has begun on this cluster, and not ended. Undefined if no plan can know that. */
  readonly isResumed?: Expression;
  /** The address of what must be there before the deploy can end. */
  readonly record: string;
  private readonly journal: Expression;
  private readonly namespace: string;
  private readonly isKnownAtPlan: boolean;
  private readonly foundReceipt: Expression;

  /** `members` each have a namespace. The records are in that of the first that the synth knows, if there is one. */
  constructor(
    private readonly target: Target,
    private readonly add: Additions,
    needs: Needs,
    members: readonly Member[],
  ) {
    const isKnown = (value: unknown): boolean => needs.in(add.resolve(value)).length === 0;
    const first = members.find(({ namespace }) => isKnown(namespace)) ?? members[0]!;
    this.namespace = first.namespace!;
    this.isKnownAtPlan = isKnown(this.namespace);
    this.addStateId(members.map(({ kind, namespace, start }) => [kind, namespace, start]).filter(isKnown));

    const foundRecord = this.read("record", "");
    // What makes the namespace is among the things that its first object waits for.
    this.record = this.addSecret("record", "", foundRecord, { depends_on: needs.of(first.resource.address) });
    this.addClusterGuard(foundRecord);

    this.foundReceipt = this.read("receipt", "-receipt");
    add.local(nameFor(target, "stamp"), stampOf(hcl`${this.foundReceipt}.metadata[0]`));
    if (this.isKnownAtPlan) this.isResumed = hcl`(${exists(foundRecord)} && !${exists(this.foundReceipt)})`;
    this.journal = this.read("journal", JOURNAL_SUFFIX);
    this.addSalts();
    const rollbacks = textAt(this.read("rollbacks", ROLLBACKS_SUFFIX), "rollbacks");
    add.local(nameFor(target, "rollbacks"), hcl`jsondecode(${rollbacks})`);

    const began = this.frozen("began", NOW, this.namespace);
    const record = { name: this.nameOf(""), namespace: this.namespace };
    const { fissionNamespace } = members.find(({ verification }) => verification)?.verification ?? DEFAULTS;
    this.deployer = { stack: target.stack.node.id, state: stateIdOf(target), record, began, fissionNamespace };
  }

  /** Terraform deletes it before it changes anything that `last` waits for, and creates it after `last`. */
  addReceipt(last: string, alsoAfter: string, notes: Readonly<Record<string, Text>>): string {
    return this.addSecret("receipt", "-receipt", this.foundReceipt, {
      annotations: { ...notes, [STAMP_ANNOTATION]: deployStampOf(this.target) },
      depends_on: [last, alsoAfter],
      replace_triggered_by: [last],
    });
  }

  /** One of the `notes` that the last deploy gave its receipt. Empty if that deploy did not end. */
  noted(key: string): Expression {
    return hcl`try(${this.foundReceipt}.metadata[0].annotations[${key}], "")`;
  }

  /** A map in the journal, as it is when Terraform plans. */
  entry(key: "objects" | "imported" | "turn"): Expression {
    return hcl`jsondecode(${textAt(this.journal, key)})`;
  }

  /** It follows from where the state is kept and what it first held, so that it is the same after the state is lost. */
  private addStateId(names: readonly unknown[]): void {
    const { target, add } = this;
    const { backend, cloud } = add.config.terraform ?? {};
    const isLocal = !cloud && "local" in ((backend as object | undefined) ?? { local: {} });
    const place = [
      sha256Hex(JSON.stringify([backend, cloud])),
      raw("terraform.workspace"),
      isLocal && raw('abspath(".")'),
    ];
    const id = digest([target.stack.node.id, target.alias, place, digest(names, 16)], 10);
    add.local(nameFor(target, "state"), this.frozen("state", id));
  }

  private addClusterGuard(foundRecord: Expression): void {
    const { target, add, namespace } = this;
    const name = nameFor(target, "cluster");
    const error_message = concat(
      `Stack ${target.stack.node.id} was deployed to another cluster: this one lacks the Secret `,
      ...[namespace, "/", this.nameOf("")],
      ". Nothing was written. Check the kube context, and that `cdktf-fission local env` is not in force. ",
      "To deploy here all the same, and leave what is on the other cluster as it is, first run this in the stack's folder:\n",
      `  terraform state rm terraform_data.${name}`,
    );
    const condition = hcl`self.input == ${NOW} || ${exists(foundRecord)}`;
    add.resource("terraform_data", name, {
      input: NOW,
      triggers_replace: namespace,
      depends_on: [this.record],
      lifecycle: { ignore_changes: ["input"], postcondition: [{ condition, error_message }] },
    });
  }

  /** Those that the journal had when the stamp last changed. */
  private addSalts(): void {
    const { target, add } = this;
    const salts = this.frozen("salts", textAt(this.journal, "salts"), deployStampOf(target));
    add.local(nameFor(target, "salts"), hcl`jsondecode(${salts})`);
  }

  /** The value that `input` had at first, or when `until` last changed. */
  frozen(word: BookkeepingRole, input: Text, until?: Text): Expression {
    const name = nameFor(this.target, word);
    const lifecycle = { create_before_destroy: true, ignore_changes: ["input"] };
    const body = { input, triggers_replace: until, lifecycle };
    return raw(`${this.add.resource("terraform_data", name, body)}.input`);
  }

  private nameOf(suffix: string): Text {
    const stack = shorten(kebabCase(this.target.stack.node.id) || "stack", 40);
    return concat(`cdktf-fission-${stack}-`, stateIdOf(this.target), suffix);
  }

  /** Through a local value, so that it is read at plan time even if what makes the namespace is about to change. */
  private read(word: "record" | "receipt" | "journal" | "rollbacks", suffix: string): Expression {
    const { target, add, namespace } = this;
    const place = add.local(nameFor(target, `${word}-place`), { name: this.nameOf(suffix), namespace });
    const metadata = { name: raw(`${place}.name`), namespace: raw(`${place}.namespace`) };
    const body = { provider: target.providerAddress, metadata };
    return raw(add.data("kubernetes_secret_v1", nameFor(target, word), body));
  }

  /** It is never edited, so that a deployer needs no leave to. One that a killed apply has left is imported. */
  private addSecret(word: "record" | "receipt", suffix: string, found: Expression, settings: SecretSettings): string {
    const { target, add, namespace } = this;
    const { depends_on, replace_triggered_by } = settings;
    const [name, provider] = [this.nameOf(suffix), target.providerAddress];
    const annotations = { [STACK_ANNOTATION]: target.stack.node.id, ...settings.annotations };
    const to = add.resource("kubernetes_secret_v1", nameFor(target, word), {
      ...{ provider, depends_on },
      metadata: { name, namespace, annotations },
      lifecycle: {
        ignore_changes: ["metadata[0].annotations", "metadata[0].labels", "wait_for_service_account_token"],
        replace_triggered_by,
      },
    });
    const for_each = hcl`toset(${exists(found)} ? ["0"] : [])`;
    if (this.isKnownAtPlan) add.import({ to, id: concat(namespace, "/", name), provider, for_each });
    return to;
  }
}

interface SecretSettings {
  readonly annotations?: Readonly<Record<string, Text>>;
  readonly depends_on: readonly string[];
  readonly replace_triggered_by?: readonly string[];
}

/** The JSON of a map that a Secret has under `key`. */
function textAt(secret: Expression, key: string): Expression {
  return unmarked(hcl`try(${secret}.data[${key}], "{}")`);
}

function exists(secret: Expression): Expression {
  return hcl`can(coalesce(${secret}.metadata[0].uid))`;
}
