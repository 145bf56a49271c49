import type { Construct } from "constructs";
import type { FunctionReference } from "../src/fission/triggers";
import { isToken } from "../src/terraform/expression";
import type { IResolvable } from "../src/terraform/framework";
import type { Description } from "../src/terraform/objects/description";
import type { Manifest } from "../src/terraform/objects/manifest";
import type { Shape } from "./checks/check";
import { commonShape } from "./checks/common-props";
import { fail } from "./checks/errors";
import { must } from "./checks/schemas";
import { checkReference } from "./identity/references";
import type { TriggerProps } from "./interfaces/common";
import type { ICallable } from "./interfaces/function";
import { type ObjectType, OwnedObject } from "./object";

const isSwitch = (value: unknown): boolean =>
  typeof value === "boolean" || (typeof value === "object" && isToken(value));

/** @internal */
export const triggerShape: Shape<TriggerProps> = {
  ...commonShape(),
  enabled: must("true or false", isSwitch).optional(),
};

/** @internal */
export function byName(target: { readonly name: string }): FunctionReference {
  return { type: "name", name: target.name };
}

/** Something that calls a function. */
export abstract class Trigger extends OwnedObject {
  /** @internal */
  readonly enabled: boolean | IResolvable;

  /** @internal */
  constructor(scope: Construct, id: string, type: ObjectType, props: TriggerProps) {
    super(scope, id, type, props);
    this.enabled = props.enabled ?? true;
  }

  /** Takes over the trigger `"namespace/name"`, which exists already, through a Terraform import. */
  adopt(id: string): this {
    if (this.enabled === false) fail(this, "a disabled trigger cannot adopt one. Deploy it enabled first.");
    return this.takeOver(id);
  }

  /** @internal */
  protected addTrigger(
    functions: readonly ICallable[],
    content: () => Pick<Description, "spec" | "handling" | "marks"> & { readonly uses?: Description["dependsOn"] },
    recreatedOn?: () => unknown,
  ): Manifest {
    for (const target of functions) checkReference(this, "function", target);
    const describe = (): Description => {
      const { uses = [], ...own } = content();
      return { ...this.describe(...functions.map((target) => target.readiness), uses), enabled: this.enabled, ...own };
    };
    return this.addManifest({ identity: { type: "fixed", recreatedOn }, describe });
  }
}
