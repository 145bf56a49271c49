/** The Environment in which a Package is built. */
import { Construct } from "constructs";
import type { Spec } from "../../src/fission/kinds";
import { ENVIRONMENT_NAME_LIMIT } from "../../src/fission/limits";
import type { Description } from "../../src/terraform/objects/description";
import { REVISION_SUFFIX_LENGTH } from "../../src/terraform/objects/identity";
import { Manifest } from "../../src/terraform/objects/manifest";
import type { Builder, EnvironmentDefinition, IEnvironment } from "../interfaces/environment";
import type { OwnedObject } from "../object";

export function builderIn(environment: IEnvironment): Builder {
  return { name: () => environment.name, readiness: () => environment.readiness };
}

/**
 * A copy that only builds. An edit of the Environment itself reaches its functions at once, so it has to wait until
 * their new code is built and checked.
 */
export function addBuilderCopy(
  environment: OwnedObject & { readonly definition: EnvironmentDefinition },
  common: () => Omit<Description, "spec">,
): Builder {
  const describe = (): Description => {
    const { namespace, labels, annotations, dependsOn } = common();
    const { runtime, builder, imagepullsecret, keeparchive } = environment.definition.manifest.object
      .spec as Spec<"Environment">;
    const spec = { version: 3, runtime: { image: runtime.image }, builder, imagepullsecret, keeparchive };
    const name = environment.derivedName(ENVIRONMENT_NAME_LIMIT - REVISION_SUFFIX_LENGTH, "-build");
    return {
      name,
      namespace,
      labels,
      annotations,
      dependsOn,
      spec: () => ({ ...spec, poolsize: 0, terminationGracePeriod: 0 }),
    };
  };
  const copy = new Manifest(new Construct(environment, "Builder"), {
    target: environment.target,
    kind: "Environment",
    identity: { type: "replaced" },
    describe,
  });
  return { name: () => copy.name, readiness: () => [copy.resource] };
}
