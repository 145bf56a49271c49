import type { Block } from "./block";
import { digest, type Text } from "./expression";
import { ownAlias } from "./own-providers";
import { addStep, type Step } from "./provisioner";
import { perTarget, type Target } from "./target";

export interface SweptPackage {
  readonly namespace: string;
  readonly name: () => Text;
  /** Undefined unless it is keyed. */
  readonly key: () => Text | undefined;
  readonly resource: Block;
  /** A resource that is updated whenever the key changes, if the Package has one. */
  readonly record: () => Block | undefined;
}

const sweepOf = perTarget(() => ({ packages: [] as SweptPackage[], after: [] as Block[] }));

/** Until `serving` is done, pods may still need a Package that no Function names. */
export function sweepAfter(target: Target, serving: Block): void {
  sweepOf(target).after.push(serving);
}

/**
 * An interrupt makes the kubectl provider drop a Package that it has just created, and the next apply picks another
 * name. So one step for each stack removes the other copies of its Packages that no Function uses.
 */
export function sweepCopiesOf(target: Target, fissionPackage: SweptPackage): void {
  const { packages, after } = sweepOf(target);
  if (packages.push(fissionPackage) > 1) return;
  const describe = (): Step => {
    const declared = packages.filter(({ resource }) => resource.isDeclared);
    const current = declared.map(({ namespace, name }) => [namespace, name()]);
    const records = declared.flatMap(({ record }) => record()?.address ?? []);
    return {
      dependsOn: [...packages.map(({ resource }) => resource), ...after],
      // `deploy --changed` must bring this up to date, so it is spared what a record can say, and the names.
      trigger: digest(
        declared.map(({ record, key, name }) => record()?.friendlyUniqueId ?? key() ?? name()),
        16,
      ),
      lifecycle: records.length > 0 ? { replace_triggered_by: records } : undefined,
      // During a switch the other copies are the old applier's, and Terraform deletes those itself.
      input: target.options.previousApplier ? undefined : { current },
      whenUnable: "skip",
    };
  };
  addStep(target.stack, `sweep-${ownAlias(target)}`, { name: "sweep", target, describe });
}
