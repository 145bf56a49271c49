/** A step that sees to many objects in one process. */
import type { DescribedStep } from "../../contracts/stack-description";
import { type Deployer, itemKeyOf, type StepInputs, type StepName, type WhenUnable } from "../../contracts/step-inputs";
import { type DynamicFields, hcl, raw, unmarked } from "../expression";
import { type InputOf, provisioner } from "../steps/provisioner";
import type { Target } from "../target";
import type { Additions } from "./additions";
import { deployStampOf } from "./references";

/** Few enough that they fit in one variable. */
const ITEMS_IN_A_PART = 50;

export interface BatchOptions<Name extends StepName> {
  readonly step: Name;
  readonly name: string;
  /** By the address of the object, and resolved. The step runs again when one changes, or a deploy has not ended. */
  readonly items: Readonly<Record<string, unknown>>;
  readonly input?: DynamicFields<Omit<StepInputs[Name], keyof Deployer | "items">>;
  /** The strictest counts. */
  readonly whenUnable: readonly WhenUnable[];
  readonly dependsOn: readonly string[];
  /** It also runs when one of these is changed. */
  readonly follows?: readonly string[];
}

export class Steps {
  readonly described: DescribedStep[] = [];

  constructor(
    readonly target: Target,
    readonly add: Additions,
    readonly deployer: DynamicFields<Deployer>,
    /** For what checks no code. */
    readonly whenUnable: WhenUnable,
  ) {}

  /** Returns its address. */
  addBatch<Name extends "check" | "pool" | "serve" | "finish">({
    step,
    name,
    items,
    input,
    whenUnable,
    dependsOn,
    follows = [],
  }: BatchOptions<Name>): string {
    const { target, add } = this;
    const keyed = Object.entries(items).map(([address, item]) => [itemKeyOf(address), item] as const);
    const all = raw(add.resolvedLocal(name, Object.fromEntries(keyed)));
    const count = Math.ceil(Object.keys(items).length / ITEMS_IN_A_PART);
    const parts = Array.from({ length: count }, (_, part) =>
      count === 1 ? all : hcl`{for index, key in keys(${all}) : key => ${all}[key] if index % ${count} == ${part}}`,
    );
    const strictest = (["fail", "say", "omit"] as const).find((each) => whenUnable.includes(each)) ?? "skip";
    // A construct's path is only for messages.
    const hash = unmarked(raw("substr(sha256(jsonencode(merge(item, { path = null }))), 0, 12)"));
    const address = add.resource("terraform_data", name, {
      triggers_replace: { stamp: deployStampOf(target), items: hcl`{for key, item in ${all} : key => ${hash}}` },
      depends_on: [...new Set(dependsOn)],
      lifecycle: follows.length > 0 ? { replace_triggered_by: follows } : undefined,
      provisioner: provisioner(target, step, { ...this.deployer, ...input } as InputOf<Name>, strictest, { parts }),
    });
    this.describe(step, address, name);
    return address;
  }

  describe(step: StepName, address: string, items?: string): void {
    this.described.push({ construct: this.target.stack.node.path, step, address, items });
  }
}
