import { Construct } from "constructs";
import { ENVIRONMENT_NAME_LIMIT } from "../../src/fission/limits";
import { addressBy, logicalIdOf } from "../../src/terraform/addresses";
import type { ITerraformDependable } from "../../src/terraform/framework";
import { Manifest, REVISION_SUFFIX_LENGTH } from "../../src/terraform/manifest";
import { Environment, type IEnvironment } from "../environment";
import type { ConfigurationOptions } from "../function-options";
import type { OwnedObject } from "../object";
import { fail } from "./errors";
import { addEnvSecret } from "./workload";

export interface PrivateUse {
  readonly isPooled: boolean;
  /** What must be ready before a Deployment's copy is edited. */
  readonly code: () => readonly ITerraformDependable[];
}

/**
 * Fission has variables and resources only on an Environment, so a function with its own gets a copy of its
 * Environment. A pool would take up an edit at once, so there any change makes a new copy. A Deployment cannot move
 * to another Environment, and takes up an edit only when it is told to, so its copy is edited.
 */
export function addPrivateEnvironment(
  owner: OwnedObject,
  shared: IEnvironment,
  options: ConfigurationOptions,
  { isPooled, code }: PrivateUse,
): Manifest | undefined {
  const { env = {}, secretEnv = {}, memoryMb, cpu } = options;
  if (Object.keys({ ...env, ...secretEnv }).length === 0 && memoryMb === undefined && cpu === undefined)
    return undefined;
  if (!(shared instanceof Environment)) {
    fail(
      owner,
      "env, secretEnv, memoryMb and cpu need a copy of the Environment, and fromName gives only its name. Declare an Environment in this app.",
    );
  }
  const secret = addEnvSecret(owner, options);
  const overrides = { env, memoryMb, cpu, secret, poolSize: isPooled ? 1 : 0 };
  const name = owner.derivedName(ENVIRONMENT_NAME_LIMIT - REVISION_SUFFIX_LENGTH);
  const scope = new Construct(owner, "Environment");
  // Two addresses, so that a change of executor makes a new copy.
  if (isPooled) addressBy(scope, () => logicalIdOf(owner)?.concat("_Pool"));
  return new Manifest(scope, {
    target: owner.target,
    kind: "Environment",
    identity: isPooled ? { type: "revised", also: () => secretEnv } : { type: "lasting" },
    describe: () => ({
      name,
      namespace: owner.namespace,
      labels: shared.props.labels,
      annotations: shared.props.annotations,
      spec: (fullName) => shared.spec(fullName, overrides),
      dependsOn: [
        ...owner.tenantOf(),
        ...(shared.props.dependsOn ?? []),
        ...(secret ? [secret.resource] : []),
        ...(isPooled ? [] : code()),
      ],
    }),
  });
}
