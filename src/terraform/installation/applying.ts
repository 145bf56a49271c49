import { TERRAFORM_MANAGER } from "../../contracts/step-inputs";
import type { Body } from "../block";
import type { Expression } from "../expression";
import type { ITerraformDependable } from "../framework";
import { declareKubectl } from "../own-providers";
import type { Target } from "../target";

/** The body of a `kubectl_manifest`. Unlike the kubernetes provider, it takes what exists and can leave it behind. */
export function applying(
  target: Target,
  yaml_body: Expression,
  settings: Body["arguments"],
  dependsOn: readonly ITerraformDependable[] = [],
): () => Body {
  const provider = declareKubectl(target, "for an Installation");
  const field_manager = `${TERRAFORM_MANAGER}-installation`;
  const common = { yaml_body, field_manager, server_side_apply: true, force_conflicts: true, validate_schema: false };
  return () => ({ provider, dependsOn, arguments: { ...common, ...settings } });
}
