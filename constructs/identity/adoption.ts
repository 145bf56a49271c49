import { DEV_VARIABLES } from "../../src/contracts/stack-description";
import { NAME_LIMIT } from "../../src/fission/limits";
import { isDnsLabel } from "../../src/fission/names";
import { isToken } from "../../src/terraform/expression";
import { fail } from "../checks/errors";
import type { ClusterObject } from "../interfaces/common";

/** Under `dev` the cluster has nothing to adopt. */
export function canAdopt(): boolean {
  return !process.env[DEV_VARIABLES.isLocal];
}

/** For `Description.undeclared`: the spec's paths that belong to those of `props` that are not set. */
export function leftOut<Props extends object>(
  props: Props,
  paths: { readonly [Prop in keyof Props]?: string | readonly string[] },
): Record<string, undefined> {
  const unset = (Object.keys(paths) as (keyof Props)[]).filter((prop) => props[prop] === undefined);
  return Object.fromEntries(unset.flatMap((prop) => [paths[prop] ?? []].flat()).map((path) => [path, undefined]));
}

/** The name in `adopt`'s `"namespace/name"`. `ownName` is the `name` prop, where the adopted object must have that. */
export function nameToAdopt(adopter: ClusterObject, id: string, ownName?: string): string {
  const [namespace = "", name = "", ...rest] = String(id).split("/");
  if (rest.length > 0 || ![namespace, name].every((part) => isDnsLabel(part, NAME_LIMIT))) {
    fail(adopter, `adopt was given "${id}". Pass "namespace/name", as in "default/hello".`);
  }
  if (!isToken(adopter.namespace) && namespace !== adopter.namespace) {
    fail(
      adopter,
      `adopt names the namespace "${namespace}", and this construct is in "${adopter.namespace}". Set namespace: "${namespace}".`,
    );
  }
  if (ownName !== undefined && ownName !== name) {
    fail(adopter, `adopt names "${name}", and name is "${ownName}". Remove name: an adopted object keeps its own.`);
  }
  return name;
}
