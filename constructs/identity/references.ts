import { isToken } from "../../src/terraform/expression";
import { fail } from "../checks/errors";
import type { FissionObject } from "../object";

/** Fails unless Fission would find `other`, which `referrer` was given as `prop`. */
export function checkReference(referrer: FissionObject, prop: string, other: FissionObject): void {
  const isKnown = !isToken(referrer.namespace) && !isToken(other.namespace);
  if (isKnown && other.namespace !== referrer.namespace) {
    fail(
      referrer,
      `${prop} is in namespace "${other.namespace}" and this construct is in "${referrer.namespace}", but Fission allows ` +
        "no references across namespaces. Give both the same namespace.",
    );
  }
  checkSameCluster(referrer, prop, other);
}

export function checkSameCluster(referrer: FissionObject, prop: string, other: FissionObject): void {
  if (other.target.stack === referrer.target.stack && other.target.alias !== referrer.target.alias) {
    fail(
      referrer,
      `${prop} is deployed with another provider, so on another cluster. Configure both with the same one.`,
    );
  }
}
