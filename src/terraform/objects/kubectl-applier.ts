/** Applies objects with `kubectl_manifest`, which plans without reading the CRDs' schemas. */
import { TERRAFORM_MANAGER } from "../../contracts/step-inputs";
import { Block } from "../block";
import { concat, digest, hcl } from "../expression";
import { MOVED_FROM_PATH } from "../migrations/addresses";
import { declareKubectl, ownAlias } from "../own-providers";
import { updateAt } from "../patches";
import type { Target } from "../target";
import type { Applier, KubernetesObject } from "./applier";

const providerAddress = (target: Target): string => `kubectl.${ownAlias(target)}`;

function applyArguments(object: KubernetesObject, fieldManager: string): Record<string, unknown> {
  return {
    yaml_body: hcl`yamlencode(${object})`,
    server_side_apply: true,
    field_manager: fieldManager,
    force_conflicts: true,
    // The API server validates. The provider would download every schema to do it again.
    validate_schema: false,
  };
}

export const kubectlApplier: Applier = {
  resourceType: "kubectl_manifest",
  namePath: ".name",
  sent: (resource) => hcl`yamldecode(${resource}.yaml_body)`,
  upserts: true,
  prepare: (target) => void declareKubectl(target, 'with applier "kubectl"'),

  // This provider always sends its whole body. So a second manager sends the seeded fields, once for each value.
  seed: (scope, target, describe) =>
    new Block(
      scope,
      "Seed",
      "kubectl_manifest",
      () => {
        const { object, values, enabled, dependsOn } = describe();
        const key = digest([object.metadata.name, object.metadata.namespace, values], 8);
        return {
          provider: providerAddress(target),
          dependsOn,
          arguments: {
            ...applyArguments(object, `${TERRAFORM_MANAGER}-seed`),
            for_each: hcl`toset(${enabled} ? [${key}] : [])`,
            apply_only: true,
            ignore_fields: ["metadata", "spec"],
          },
          lifecycle: { ignore_changes: ["yaml_body"] },
        };
      },
      MOVED_FROM_PATH,
    ),

  body: (target, object, { computed = [], seeded = [], hidden, frozen, renamedOnChange, resentOn, wait }) => ({
    provider: providerAddress(target),
    arguments: {
      ...applyArguments(
        seeded.reduce((result, path) => updateAt(result, path, () => undefined), object),
        TERRAFORM_MANAGER,
      ),
      // The provider stores a body even if its write fails. Any changed argument makes it write, and no field has that name.
      ignore_fields: resentOn ? [...computed, concat("deploy-", resentOn)] : computed.length > 0 ? computed : undefined,
      sensitive_fields: hidden,
      // When the body is unknown at plan time, the provider would plan an update and then find a new name.
      force_new: renamedOnChange,
      // A deleted Function lingers until its finalizer has run.
      wait: true,
      delete_cascade: "Background",
      wait_for: wait && { field: { key: wait.field, value: wait.pattern, value_type: "regex" } },
      timeouts: wait && { create: concat(wait.timeoutSeconds, "s") },
    },
    lifecycle: frozen && { ignore_changes: ["yaml_body"] },
  }),

  importId: ({ apiVersion, kind, name, namespace }) =>
    concat(`${apiVersion}//${kind}//`, name, namespace ? `//${namespace}` : ""),
};
