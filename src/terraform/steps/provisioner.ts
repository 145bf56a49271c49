/** Steps that no provider offers, run during the apply by `src/provision/` on the provider's own cluster. */
import fs from "node:fs";
import type { Construct } from "constructs";
import { packageFile } from "../../base/package-file";
import { ITEMS_VARIABLE, NOTICE, type StepInputs, type StepName, type WhenUnable } from "../../contracts/step-inputs";
import { STAMP_ANNOTATION } from "../../fission/labels";
import { Block, type BlockOptions, type Body } from "../block";
import { StackDescriber } from "../describer";
import { type Dynamic, type Expression, hcl, once, raw, templates, unmarked } from "../expression";
import type { TerraformStack } from "../framework";
import { addStackFile, ASSETS } from "../stack-files";
import type { Target } from "../target";

/** A step's input, in which any part may be an expression. A batch's items are passed apart. */
export type InputOf<Name extends StepName> = Dynamic<Omit<StepInputs[Name], "items">>;

/** A copy in the stack's folder, so that the output names no folder of this machine and can be applied on another. */
const SCRIPT = `${ASSETS}/deploy-step.cjs`;

/** Linux starts no process with a longer variable. */
const INPUT_LIMIT = 100_000;

const DIRECT = ["node", SCRIPT];

/** It is inlined, since it must also work where the assets are missing. */
const GUARD = fs.readFileSync(packageFile("src/terraform/steps/run-step.sh"), "utf8").replace(/^#.*\n/gm, "");
const GUARDED = once(hcl`startswith(abspath("."), "/") ? ${["/bin/sh", "-c", GUARD, SCRIPT, NOTICE]} : ${DIRECT}`);

const encoded = (value: object): Expression =>
  unmarked(hcl`[for input in [base64gzip(jsonencode(${value}))] : length(input) < ${INPUT_LIMIT} ? input : ""][0]`);

export interface ProvisionerOptions {
  /** Together they are the input's `items`, which may be too many for one variable. */
  readonly parts?: readonly Expression[];
  /** @default - the provider's arguments */
  readonly connection?: unknown;
  readonly when?: "destroy";
  /** Unless it is empty, a deployer who cannot run the step fails with this text. */
  readonly refusal?: Expression;
}

export function provisioner<Name extends StepName>(
  target: Target,
  step: Name,
  input: InputOf<Name>,
  whenUnable: WhenUnable,
  { parts = [], connection = templates(target.connection), when, refusal }: ProvisionerOptions = {},
): unknown[] {
  const environment = {
    // Unmarked, or Terraform would hide the step's progress. It never prints these variables.
    FISSION_CONNECTION: unmarked(hcl`jsonencode(${connection})`),
    FISSION_STEP_INPUT: encoded(input),
    ...Object.fromEntries(parts.map((part, index) => [ITEMS_VARIABLE + index, encoded(part)])),
    FISSION_WHEN_UNABLE: whenUnable,
    FISSION_REFUSAL: refusal,
    FISSION_RUN: raw('format("cdktf-fission-%s", sha1(join("", [abspath("."), plantimestamp()])))'),
  };
  const interpreter = whenUnable === "fail" ? DIRECT : GUARDED;
  return [{ "local-exec": { interpreter, command: step, quiet: true, environment, when } }];
}

export interface Step<Name extends StepName> extends Pick<Body, "dependsOn" | "lifecycle" | "companions"> {
  /** The step runs again when this changes. */
  readonly trigger: unknown;
  /** Undefined if there is nothing to do this time. */
  readonly input: InputOf<Name> | undefined;
  readonly whenUnable: WhenUnable;
}

export interface StepOptions<Name extends StepName> extends BlockOptions {
  readonly name: Name;
  readonly target: Target;
  /** Called at synth. */
  readonly describe: () => Step<Name>;
}

export function addStepScript(stack: TerraformStack): void {
  // Not copyFile, which would carry over a read-only mode and so fail the next synth.
  const write = (file: string): void => fs.writeFileSync(file, fs.readFileSync(packageFile("dist/deploy-step.js")));
  if (!stack.node.tryFindChild("fission-steps")) addStackFile(stack, "fission-steps", SCRIPT, write);
}

/** Readies the stack for `block` to have the `provisioner` of the step `name`. */
export function declareStep(scope: Construct, name: StepName, block: Block): void {
  const stack = block.cdktfStack;
  addStepScript(stack);
  StackDescriber.of(stack).add("steps", () =>
    block.isDeclared ? { construct: scope.node.path, step: name, address: block.address } : undefined,
  );
}

/** A resource whose creation is a step. One that fails is tried again by the next deploy. */
export function addStep<Name extends StepName>(
  scope: Construct,
  id: string,
  { name, target, describe, ...options }: StepOptions<Name>,
): Block {
  const body = (): Body => {
    const { trigger, input, whenUnable, ...rest } = describe();
    return {
      ...rest,
      arguments: { triggers_replace: trigger, provisioner: input && provisioner(target, name, input, whenUnable) },
    };
  };
  const step = new Block(scope, id, "terraform_data", body, options);
  declareStep(scope, name, step);
  return step;
}

/**
 * For a stack that may have no receipt. Terraform can note a step as done while it still runs, so a second one follows,
 * which it cannot note before the first has ended. Returns that.
 */
export function addStepTwice<Name extends StepName>(scope: Construct, id: string, options: StepOptions<Name>): Block {
  const first = addStep(scope, id, options);
  const describe = (): Step<Name> => ({ ...options.describe(), trigger: first.at(".id"), lifecycle: undefined });
  return addStep(scope, `${id}Again`, { ...options, describe });
}

/**
 * A trigger for a step whose work can vanish behind Terraform's back. The step leaves the value on `object`, so it
 * is steady while the object exists, and new when it does not.
 */
export function stampOf(object: Expression): Expression {
  return hcl`try(${object}.annotations[${STAMP_ANNOTATION}], plantimestamp())`;
}
