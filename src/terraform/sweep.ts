import { Block } from "./block";
import { hcl, type Text } from "./expression";
import { kubectlAlias } from "./kubectl-provider";
import { provisioner } from "./provisioner";
import type { Target } from "./target";

export interface SweptPackage {
  readonly namespace: string;
  readonly name: () => Text;
  readonly resource: Block;
}

const sweeps = new WeakMap<object, SweptPackage[]>();

/**
 * An interrupt makes the kubectl provider drop a Package that it has just created, and the next apply picks another
 * name. So one step for each stack removes the other copies of its Packages that no Function uses.
 */
export function sweepCopiesOf(target: Target, fissionPackage: SweptPackage): void {
  const id = `sweep-${kubectlAlias(target)}`;
  const existing = target.stack.node.tryFindChild(id);
  if (existing) return void sweeps.get(existing)?.push(fissionPackage);

  const packages = [fissionPackage];
  const sweep = new Block(target.stack, id, "terraform_data", () => {
    const names = packages.map(({ namespace, name }) => [namespace, name()]);
    return {
      dependsOn: packages.map(({ resource }) => resource),
      arguments: {
        triggers_replace: hcl`sha256(jsonencode(${names}))`,
        // During a switch the other copies are the old applier's, and Terraform deletes those itself.
        provisioner: target.options.previousApplier
          ? undefined
          : provisioner(target, "sweep", { current: hcl`base64gzip(jsonencode(${names}))` }),
      },
    };
  });
  sweeps.set(sweep, packages);
}
