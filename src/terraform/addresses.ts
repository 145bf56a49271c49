/**
 * Terraform addresses that follow an object's name instead of its construct's id. With two addresses for one object,
 * a changed id would make Terraform create the object and delete it at the same time.
 */
import type { Construct } from "constructs";

const roots = new WeakMap<Construct, () => string | undefined>();

/** The logical ids under `scope` start with `root`. If that is undefined they are CDKTF's own, from the path. */
export function addressBy(scope: Construct, root: () => string | undefined): void {
  roots.set(scope, root);
}

export function logicalIdOf(construct: Construct): string | undefined {
  const root = roots.get(construct);
  if (root) return root();
  const { scope, id } = construct.node;
  const start = scope && logicalIdOf(scope);
  return start && (id === "Resource" ? start : `${start}_${id}`);
}
