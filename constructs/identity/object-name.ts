import type { Construct } from "constructs";
import { factsOf, type Kind } from "../../src/fission/kinds";
import { NAME_LIMIT } from "../../src/fission/limits";
import { defaultName, shorten } from "../../src/fission/names";
import { isToken } from "../../src/terraform/expression";

/** What tells one object of a stack from another. Users' clusters and states hold what is derived from it. */
export interface ObjectName {
  readonly kind: Kind;
  readonly namespace: string;
  /** As declared, before any suffix. */
  readonly name: string;
}

function partsOf({ kind, namespace, name }: ObjectName): string[] {
  return factsOf(kind).isClusterScoped ? [name] : [namespace, name];
}

/** As `Claims.take` wants it. */
export function claimOn(object: ObjectName): string {
  return `the ${object.kind} name "${partsOf(object).join("/")}"`;
}

/** How the object's Terraform addresses start. Undefined if a token is part of its name. */
export function logicalIdFor(object: ObjectName, word: string, providerAlias: string): string | undefined {
  const parts = [word, providerAlias, ...partsOf(object)].filter(Boolean);
  return parts.some(isToken) ? undefined : parts.join("_");
}

/** A name of at most `limit` characters for an object that belongs to `owner`. */
export function nameDerivedFrom(owner: Construct, ownName: string, suffix: string, limit: number): string {
  const base = isToken(ownName) ? defaultName(owner.node.path, NAME_LIMIT) : ownName;
  return shorten(base + suffix, limit);
}
