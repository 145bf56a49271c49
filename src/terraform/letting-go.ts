/** Which constructs Terraform is to forget, so that their objects stay on the cluster. */
import type { Construct } from "constructs";

const released = new WeakSet<Construct>();

export function letGoOf(scope: Construct): void {
  released.add(scope);
}

export function isLetGo(construct: Construct): boolean {
  const { scope } = construct.node;
  return released.has(construct) || (scope !== undefined && isLetGo(scope));
}
