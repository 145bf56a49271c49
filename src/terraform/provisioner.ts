/** Steps that no provider offers, run during the apply by `src/provision/` on the provider's own cluster. */
import path from "node:path";
import { STAMP_ANNOTATION } from "../fission/labels";
import { packageFile } from "../package-file";
import { type Expression, hcl, isToken, unmarked } from "./expression";
import { App, Token } from "./framework";
import type { Target } from "./target";

export function stackDirectory(target: Target): string {
  return path.resolve(App.of(target.stack).outdir, "stacks", target.stack.node.id);
}

/** The provider's arguments are Terraform's templates already, so they are not escaped a second time. */
function templates(value: unknown): unknown {
  if (typeof value === "string") return Token.asAny(value);
  if (value?.constructor !== Object && !Array.isArray(value)) return value;
  if (isToken(value)) return value;
  return Array.isArray(value)
    ? value.map(templates)
    : Object.fromEntries(Object.entries(value).map(([key, item]) => [key, templates(item)]));
}

export function provisioner(target: Target, step: "upload" | "namespace" | "sweep", input: object): unknown[] {
  // Relative, so that the output names no folder of the host. Neither it nor the variables reach the state.
  const script = path.relative(stackDirectory(target), packageFile("dist/src/provision/main.js"));
  const environment = {
    // Unmarked, or Terraform would hide the step's progress. It never prints these variables.
    FISSION_CONNECTION: unmarked(hcl`jsonencode(${templates(target.connection)})`),
    FISSION_STEP_INPUT: unmarked(hcl`jsonencode(${input})`),
  };
  return [
    {
      "local-exec": {
        interpreter: ["node", script.replaceAll(path.sep, "/")],
        command: step,
        quiet: true,
        environment,
      },
    },
  ];
}

/**
 * A trigger for a step whose work can vanish behind Terraform's back. The step leaves the value on `object`, so it
 * is steady while the object exists, and new when it does not.
 */
export function stampOf(object: Expression): Expression {
  return hcl`try(${object}.annotations[${STAMP_ANNOTATION}], plantimestamp())`;
}
