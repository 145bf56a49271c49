/** Applies objects with `kubernetes_manifest`. */
import { TERRAFORM_MANAGER } from "../../contracts/step-inputs";
import { concat, hcl, isPlainObject } from "../expression";
import { updateAt } from "../patches";
import type { Applier } from "./applier";

/** The provider's default, which a list of one's own replaces. */
const COMPUTED_METADATA = ["metadata.labels", "metadata.annotations"];

/**
 * The provider fails an update in which a field is new to the manifest and not known at plan time. A Deployment's
 * restart marker can be both, so a pooled Function has one too.
 */
function withMarker<T>(object: T, computed: readonly string[]): T {
  if (!computed.includes("spec.package.packageref.resourceversion")) return object;
  return updateAt(object, "spec.package.packageref", (ref) =>
    isPlainObject(ref) ? { ...ref, resourceversion: ref.resourceversion ?? "0" } : ref,
  );
}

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
        manifest: hidden.reduce(
          (result, path) => updateAt(result, path, (value) => hcl`sensitive(${value})`),
          withMarker(object, computed),
        ),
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
