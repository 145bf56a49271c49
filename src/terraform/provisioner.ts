/** Steps that no provider offers, run during the apply by `src/provision/` on the provider's own cluster. */
import path from "node:path";
import type { Construct } from "constructs";
import { STAMP_ANNOTATION } from "../fission/labels";
import { packageFile } from "../package-file";
import { NOTICE, type WhenUnable } from "../step-inputs";
import { Block, type Body } from "./block";
import { type Expression, hcl, raw, templates, unmarked } from "./expression";
import { App } from "./framework";
import type { Target } from "./target";

type StepName = "upload" | "namespace" | "sweep" | "claims" | "builder" | "check" | "check-environment" | "serve";

/** Linux starts no process with a longer variable. */
const INPUT_LIMIT = 100_000;

/** Runs the step if the machine that applies can. Whoever makes the run's folder first prints the one line. */
const GUARD =
  'command -v node >/dev/null && [ -f "$0" ] && exec node "$0" "$1"; ' +
  '[ "$FISSION_WHEN_UNABLE" = say ] && mkdir "${TMPDIR:-/tmp}/$FISSION_RUN" 2>/dev/null && ' +
  `echo "${NOTICE} The machine that applies lacks Node or this package."; exit 0`;

export function stackDirectory(target: Target): string {
  return path.resolve(App.of(target.stack).outdir, "stacks", target.stack.node.id);
}

export function provisioner(target: Target, step: StepName, input: object, whenUnable: WhenUnable = "fail"): unknown[] {
  // Relative, so that the output names no folder of the host. Neither it nor the variables reach the state.
  const script = path.relative(stackDirectory(target), packageFile("dist/deploy-step.js")).replaceAll(path.sep, "/");
  const direct = ["node", script];
  const guarded = hcl`startswith(abspath("."), "/") ? ${["/bin/sh", "-c", GUARD, script]} : ${direct}`;
  const encoded = hcl`[for input in [base64gzip(jsonencode(${input}))] : length(input) < ${INPUT_LIMIT} ? input : ""][0]`;
  const environment = {
    // Unmarked, or Terraform would hide the step's progress. It never prints these variables.
    FISSION_CONNECTION: unmarked(hcl`jsonencode(${templates(target.connection)})`),
    FISSION_STEP_INPUT: unmarked(encoded),
    FISSION_WHEN_UNABLE: whenUnable,
    FISSION_RUN: raw('format("cdktf-fission-%s", sha1(join("", [abspath("."), plantimestamp()])))'),
  };
  const interpreter = whenUnable === "fail" ? direct : guarded;
  return [{ "local-exec": { interpreter, command: step, quiet: true, environment } }];
}

export interface Step extends Pick<Body, "dependsOn" | "lifecycle"> {
  readonly name: StepName;
  /** The step runs again when this changes. */
  readonly trigger: unknown;
  readonly input: object;
  readonly whenUnable: WhenUnable;
}

/** A resource whose creation is a step. One that fails is tried again by the next deploy. */
export function addStep(
  scope: Construct,
  id: string,
  target: Target,
  describe: () => Step,
  when?: () => boolean,
): Block {
  const body = (): Body => {
    const { name, trigger, input, whenUnable, ...rest } = describe();
    return {
      ...rest,
      arguments: { triggers_replace: trigger, provisioner: provisioner(target, name, input, whenUnable) },
    };
  };
  return new Block(scope, id, "terraform_data", body, { when, wasReleased: false });
}

/**
 * A trigger for a step whose work can vanish behind Terraform's back. The step leaves the value on `object`, so it
 * is steady while the object exists, and new when it does not.
 */
export function stampOf(object: Expression): Expression {
  return hcl`try(${object}.annotations[${STAMP_ANNOTATION}], plantimestamp())`;
}
