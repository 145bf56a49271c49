/** Applies objects with `kubernetes_manifest`. */
import { TERRAFORM_MANAGER } from "../step-inputs";
import type { Applier } from "./applier";
import { concat, hcl } from "./expression";
import { updateAt } from "./patches";

/** The provider's default, which a list of one's own replaces. */
const COMPUTED_METADATA = ["metadata.labels", "metadata.annotations"];

export const kubernetesApplier: Applier = {
  resourceType: "kubernetes_manifest",
  namePath: ".manifest.metadata.name",
  sent: (resource) => hcl`${resource}.manifest`,
  upserts: false,
  prepare: () => undefined,

  body(target, object, { computed = [], seeded = [], hidden = [], frozen, wait }) {
    const timeout = wait && concat(wait.timeoutSeconds, "s");
    return {
      provider: target.providerAddress,
      arguments: {
        manifest: hidden.reduce((result, path) => updateAt(result, path, (value) => hcl`sensitive(${value})`), object),
        // A computed field keeps its live value until its declared one changes, and the plan does not print it.
        computed_fields: [...COMPUTED_METADATA, ...computed, ...seeded, ...hidden],
        // Unforced, a field that anyone else has touched would block every later deploy.
        field_manager: { name: TERRAFORM_MANAGER, force_conflicts: true },
        wait: wait && { fields: { [wait.field]: wait.pattern } },
        timeouts: wait && { create: timeout, update: timeout },
      },
      lifecycle: frozen && { ignore_changes: frozen.map((path) => `manifest.${path}`) },
    };
  },

  importId: ({ apiVersion, kind, name, namespace }) =>
    concat(`apiVersion=${apiVersion},kind=${kind},`, namespace ? `namespace=${namespace},` : "", "name=", name),
};
