/** What makes a release of a function, and how it is shipped. */
import type { Construct } from "constructs";
import { DEV_VARIABLES } from "../../src/contracts/stack-description";
import type { RolloutSettings } from "../../src/contracts/step-inputs";
import { DEFAULTS, withDefaults } from "../../src/fission/defaults";
import { withoutTokens } from "../../src/terraform/describer";
import { type Shape, strict } from "../checks/check";
import { fail } from "../checks/errors";
import * as is from "../checks/schemas";
import type { ConfigurationOptions, ReleaseOptions, RolloutOptions, ServingOptions } from "../function-options";
import type { Workload } from "../interfaces/function";

export const keepReleases = is.literal(is.integer(0, 100));

const steps = is.must(
  "whole percentages from 1 to 99 in rising order, as in [10, 50]",
  (value) =>
    Array.isArray(value) &&
    value.length > 0 &&
    (value as number[]).every(
      (step, index, all) => Number.isInteger(step) && step > (all[index - 1] ?? 0) && step < 100,
    ),
);

export const releaseShape: Shape<ReleaseOptions> = {
  keepReleases: keepReleases.optional(),
  rollout: strict<RolloutOptions>({
    steps: steps.optional(),
    stepSeconds: is.literal(is.integer(1, 3600)).optional(),
    maxErrorPercent: is
      .must("a number from 0 to 99", (value) => typeof value === "number" && value >= 0 && value <= 99)
      .optional(),
  }).optional(),
};

/** Undefined under `dev`, where no caller is to be spared. */
export function rolloutOf(construct: Construct, { rollout, verify }: ServingOptions): RolloutSettings | undefined {
  if (rollout && verify === false) fail(construct, "rollout is set and verify is false. Remove one of them.");
  const defaults: RolloutSettings = DEFAULTS.rollout;
  return rollout && !process.env[DEV_VARIABLES.isLocal] ? withDefaults(rollout, defaults) : undefined;
}

/**
 * What someone has written of this one function. A rollback lasts until that changes, so it leaves out what can change
 * for other reasons: the Environment, the library's own files, and the values of secrets and of tokens.
 */
export function declarationOf({ code }: Workload, options: ConfigurationOptions, spec: object): unknown {
  const { env, secretEnv = {}, calls = {}, sends, memoryMb, cpu } = options;
  const settings = [
    { ...spec, package: undefined },
    env,
    Object.keys({ ...secretEnv, ...calls, ...sends }).sort(),
    memoryMb,
    cpu,
  ];
  return [code.written, code.borrowed, withoutTokens(settings)];
}
