import type { Construct } from "constructs";
import { splitClusterProblem } from "../../src/provider-overrides";
import { isDynamic } from "../../src/terraform/expression";
import type { Target } from "../../src/terraform/target";
import { Annotations } from "../../src/terraform/framework";
import type { WarningId } from "../configure";
import { listOf, literal, oneOf } from "./schemas";
import { settingsOf } from "./settings";

const WARNING_IDS: readonly WarningId[] = [
  "credentials-in-package",
  "shadowed-module",
  "unrouted-method",
  "split-cluster",
];

export const warningIds = literal(listOf(oneOf(WARNING_IDS)));

export function warn(
  construct: Construct,
  silenced: readonly WarningId[] | undefined,
  id: WarningId,
  message: string,
): void {
  if (silenced?.includes(id) || settingsOf(construct).silenceWarnings?.includes(id)) return;
  Annotations.of(construct).addWarning(`${message} To keep it as it is, set silenceWarnings: ["${id}"].`);
}

/** Checks at synth, when the provider exists. */
export function warnOfSplitCluster(construct: Construct, target: Target): void {
  const validate = (): string[] => {
    const known = Object.entries(target.connection).filter(([, value]) => !isDynamic(value));
    const problem = splitClusterProblem(Object.fromEntries(known), process.env);
    if (problem) warn(construct, undefined, "split-cluster", problem);
    return [];
  };
  construct.node.addValidation({ validate });
}
