/** The functions that `rollback` has moved, as a plan has read them from the cluster. */
import { CODE_PATHS, readsRollbacks, type Rollback, type Rollbacks } from "../../contracts/rollbacks";
import type { DescribedObject, StackDescription } from "../../contracts/stack-description";
import { Owners } from "../owners";
import type { Plan } from "../plan";

/** `--json` prints these, so fields are only added. */
export interface RolledBack extends Pick<Rollback, "from" | "to"> {
  readonly subject: string;
  /** Whether the function stays so. Absent if its code is a token. */
  readonly stays?: boolean;
}

function rollbackFor({ prior_state }: Plan, { kind, name, namespace }: DescribedObject): Rollback | undefined {
  if (kind !== "Function") return undefined;
  return (prior_state?.values?.root_module?.resources ?? [])
    .filter(({ address }) => readsRollbacks(address))
    .map(({ values }) => (values.data as { rollbacks?: string } | null)?.rollbacks ?? "{}")
    .flatMap((text) => Object.values(JSON.parse(text) as Rollbacks))
    .find((each) => each.name === name && each.namespace === (namespace ?? each.namespace));
}

export function rolledBackIn(plan: Plan, description: StackDescription): RolledBack[] {
  const owners = new Owners(description);
  return description.objects.flatMap((object) => {
    const { from, to, key } = rollbackFor(plan, object) ?? {};
    const stays = object.releaseKey === undefined ? undefined : object.releaseKey === key;
    return from && to ? { subject: owners.label(object.construct), from, to, stays } : [];
  });
}

function withValue(tree: unknown, [key, ...rest]: readonly string[], value: string): unknown {
  if (key === undefined) return value;
  const copy = structuredClone(tree) as Record<string, unknown>;
  return Object.assign(copy, { [key]: withValue(copy[key], rest, value) });
}

/** `description`, in which each function that stays rolled back has the code that it will have. */
export function withRollbacks(plan: Plan, description: StackDescription): StackDescription {
  const objects = description.objects.map((object) => {
    const rollback = rollbackFor(plan, object);
    if (!rollback || rollback.key !== object.releaseKey) return object;
    const content = Object.entries(rollback.code).reduce(
      (tree, [field, value]) => withValue(tree, CODE_PATHS[field as keyof typeof CODE_PATHS].split("."), String(value)),
      object.content as unknown,
    );
    return { ...object, content: content as object };
  });
  return { ...description, objects };
}
