import { CODE_PATHS } from "../../contracts/rollbacks";
import { GATED, isGated } from "../../fission/code/adapted-entrypoints";
import { rollbacksOf } from "../deploy/references";
import { hcl, type Text } from "../expression";
import { updateAt, valueAt } from "../patches";
import type { Target } from "../target";
import type { KubernetesObject } from "./applier";

/** A Function that keeps the code that `rollback` has given it, for as long as its release has this `key`. */
export function unlessRolledBack(target: Target, fn: KubernetesObject, key: Text): KubernetesObject {
  const isContainer = valueAt(fn.spec, "InvokeStrategy.ExecutionStrategy.ExecutorType") === "container";
  const fields = isContainer ? (["image"] as const) : (["package", "functionName"] as const);
  return fields.reduce(
    (object, field) =>
      updateAt(object, CODE_PATHS[field], (declared) => {
        const kept = hcl`${rollbacksOf(target)}[${key}].code[${field}]`;
        const hasGate = typeof declared === "string" && isGated(declared);
        return hcl`try(${hasGate ? hcl`replace(${kept}, ${GATED.from}, ${GATED.to})` : kept}, ${declared})`;
      }),
    fn,
  );
}
