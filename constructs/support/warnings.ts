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
  "claimed-twice",
  "mixed-cors",
  "order-decides-name",
  "unsigned-queue",
  "never-scales",
  "unchecked-canary",
  "no-lock-file",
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

/** Runs `check` at synth, when every construct exists. */
export function atSynth(construct: Construct, check: () => void): void {
  construct.node.addValidation({ validate: () => (check(), []) });
}

export function warnOfSplitCluster(construct: Construct, target: Target): void {
  atSynth(construct, () => {
    const known = Object.entries(target.connection).filter(([, value]) => !isDynamic(value));
    const problem = splitClusterProblem(Object.fromEntries(known), process.env);
    if (problem) warn(construct, undefined, "split-cluster", problem);
  });
}
