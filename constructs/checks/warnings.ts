import type { Construct } from "constructs";
import { splitClusterProblem } from "../../src/contracts/provider-overrides";
import { StackDescriber } from "../../src/terraform/describer";
import { isDynamic } from "../../src/terraform/expression";
import { Annotations, TerraformStack } from "../../src/terraform/framework";
import type { Target } from "../../src/terraform/target";
import type { WarningId } from "../interfaces/settings";
import { settingsOf } from "../scopes/settings";
import { listOf, literal, oneOf } from "./schemas";

const WARNING_IDS: readonly WarningId[] = [
  "credentials-in-package",
  "shadowed-module",
  "unrouted-method",
  "split-cluster",
  "claimed-twice",
  "mixed-cors",
  "order-decides-name",
  "unsigned-queue",
  "lost-path",
  "never-scales",
  "unchecked-canary",
  "no-lock-file",
  "unknown-field",
  "not-installed",
  "overridden-pin",
  "missing-from-bundle",
  "bundle-changes-meaning",
  "foreign-syntax",
];

export const warningIds = literal(listOf(oneOf(WARNING_IDS)));

export function warn(
  construct: Construct,
  silenced: readonly WarningId[] | undefined,
  id: WarningId,
  message: string,
): void {
  if (silenced?.includes(id) || settingsOf(construct).silenceWarnings?.includes(id)) return;
  const text = `${message} To keep it as it is, set silenceWarnings: ["${id}"].`;
  Annotations.of(construct).addWarning(text);
  StackDescriber.of(TerraformStack.of(construct)).add("warnings", () => ({
    construct: construct.node.path,
    id,
    message: text,
  }));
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
