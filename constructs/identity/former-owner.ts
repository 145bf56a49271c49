/** `fromName` for an object that this stack has owned until now. Terraform would destroy what it refers to. */
import { Construct } from "constructs";
import { NAME_LIMIT } from "../../src/fission/limits";
import { defaultName, shorten } from "../../src/fission/names";
import { addressBy } from "../../src/terraform/addresses";
import { Block } from "../../src/terraform/block";
import { membersOf } from "../../src/terraform/deploy/assembly";
import { APPLIERS } from "../../src/terraform/objects/appliers";
import { KEYED_SUFFIX_LENGTH } from "../../src/terraform/objects/identity";
import { BUILT } from "../../src/terraform/objects/package";
import { perTarget } from "../../src/terraform/target";
import type { FissionObject } from "../object";
import { Claims } from "../scopes/claims";
import { claimOn, logicalIdFor, type ObjectName } from "./object-name";

const forgotten = perTarget(() => new Set<string>());

/** Has Terraform forget the object that `reference` names, with all that it needs to run, unless the stack declares it. */
export function forgetFormerOwner(reference: FissionObject): void {
  const { kind, name, namespace, target } = reference;
  const applier = APPLIERS[target.options.applier];
  const isFree = (object: ObjectName): boolean => !Claims.of(target).has(claimOn(object));
  const own = { kind, namespace, name };

  /** Gives `scope` the addresses that the owner's would have. False if another reference has them. */
  const standIn = (scope: Construct, object: ObjectName): boolean => {
    const id = logicalIdFor(object, object.kind.toLowerCase(), target.alias);
    if (!id || forgotten(target).has(id)) return false;
    forgotten(target).add(id);
    addressBy(scope, () => id);
    return true;
  };
  const forget = (scope: Construct, id: string, type: string, object: ObjectName = own): void => {
    const isForgotten = (): boolean => isFree(own) && isFree(object);
    new Block(scope, id, type, () => ({ arguments: {} }), { when: () => false, isForgotten });
  };

  membersOf(target).named.push(() => own);
  if (!standIn(reference, own)) return;
  applier.prepare(target);
  forget(reference, "Resource", applier.resourceType);
  forget(reference, "Secret", "kubernetes_secret_v1");
  if (kind === "Package") forget(reference, BUILT, applier.resourceType);
  if (kind !== "Function") return;
  for (const id of ["Environment", "Pool"]) forget(new Construct(reference, id), "Resource", applier.resourceType);
  // An adopted function's Package is named after its construct, and a named one's after it.
  const families = { Package: defaultName(reference.node.path, NAME_LIMIT), NamedPackage: name };
  for (const [id, family] of Object.entries(families)) {
    const scope = new Construct(reference, id);
    const code = { kind: "Package", namespace, name: shorten(family, NAME_LIMIT - KEYED_SUFFIX_LENGTH) } as const;
    if (standIn(scope, code)) for (const id of ["Resource", BUILT]) forget(scope, id, applier.resourceType, code);
  }
}
