import { Construct } from "constructs";
import { ENVIRONMENT_NAME_LIMIT } from "../../src/fission/limits";
import { Manifest, REVISION_SUFFIX_LENGTH } from "../../src/terraform/manifest";
import { Environment, type IEnvironment } from "../environment";
import type { ConfigurationOptions } from "../function-options";
import type { OwnedObject } from "../object";
import { fail } from "./errors";
import { addEnvSecret } from "./workload";

/**
 * Fission has variables and resources only on an Environment, so a function with its own gets a copy of its
 * Environment. Any change makes a new copy: Fission restarts pods for another Environment, but not for an edited one.
 */
export function addPrivateEnvironment(
  owner: OwnedObject,
  shared: IEnvironment,
  options: ConfigurationOptions,
  needsPool: boolean,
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
  const overrides = { env, memoryMb, cpu, secret, poolSize: needsPool ? 1 : 0 };
  const name = owner.derivedName(ENVIRONMENT_NAME_LIMIT - REVISION_SUFFIX_LENGTH);
  return new Manifest(new Construct(owner, "Environment"), {
    target: owner.target,
    kind: "Environment",
    identity: { type: "revised", also: () => secretEnv },
    describe: () => ({
      name,
      namespace: owner.namespace,
      labels: shared.props.labels,
      annotations: shared.props.annotations,
      spec: (fullName) => shared.spec(fullName, overrides),
      dependsOn: [...owner.tenantOf(), ...(shared.props.dependsOn ?? []), ...(secret ? [secret.resource] : [])],
    }),
  });
}
