import { Construct } from "constructs";
import { withOwnPool } from "../../src/fission/environment-copy";
import type { Spec } from "../../src/fission/kinds";
import { ENVIRONMENT_NAME_LIMIT } from "../../src/fission/limits";
import type { EnvVar } from "../../src/fission/pod-spec";
import { addressBy, logicalIdOf } from "../../src/terraform/addresses";
import { isToken, type Text } from "../../src/terraform/expression";
import { REVISION_SUFFIX_LENGTH } from "../../src/terraform/objects/identity";
import { LiveEnvironment } from "../../src/terraform/objects/live-environment";
import { Manifest } from "../../src/terraform/objects/manifest";
import { envVars, resources } from "../../src/terraform/variables";
import { fail } from "../checks/errors";
import type { VerificationOptions } from "../function-options";
import type { EnvironmentDefinition, IEnvironment } from "../interfaces/environment";
import type { ResourceOptions } from "../interfaces/resources";
import type { OwnedObject } from "../object";
import { settingsOf } from "../scopes/settings";
import { overlaidResources } from "./resources";
import { addSecretVariables, type SecretValues, type SecretVariables } from "./secret-variables";

export interface PrivateSettings extends ResourceOptions {
  readonly env: Readonly<Record<string, string>>;
  readonly secretEnv: SecretValues;
}

export interface PrivateUse {
  readonly isPooled: boolean;
  readonly verification: VerificationOptions | undefined;
}

interface Overrides extends PrivateSettings {
  readonly secrets: SecretVariables;
  readonly poolSize: number;
}

function copySpec(owner: OwnedObject, shared: EnvironmentDefinition, name: Text, overrides: Overrides): object {
  const { secrets } = overrides;
  const spec = shared.spec(name) as Spec<"Environment">;
  const { container } = spec.runtime;
  if ([spec.runtime, container, container?.env].some(isToken)) {
    fail(
      owner,
      "it needs a copy of its Environment, whose variables are patched as one token. Patch each variable by itself.",
    );
  }
  const ownNames = Object.keys({ ...overrides.env, ...overrides.secretEnv });
  const inherited = (container?.env ?? []).filter((variable) => !ownNames.includes(variable.name));
  const plain = [...inherited, ...(envVars(overrides.env) as EnvVar[])].sort((a, b) => (a.name < b.name ? -1 : 1));
  const env = [...plain, ...secrets.own, ...secrets.existing];
  return {
    ...withOwnPool(spec, overrides.poolSize),
    runtime: { ...spec.runtime, container: env.length > 0 ? { ...container, name, env } : container },
    resources: resources(overrides) ? resources(overlaidResources(shared.props, overrides)) : spec.resources,
  };
}

function namedCopySpec(owner: OwnedObject, environment: IEnvironment, overrides: Overrides): (name: Text) => object {
  const { env, secretEnv, secrets, poolSize } = overrides;
  const live = LiveEnvironment.of(environment, owner.target);
  return (name) =>
    live.copySpec({
      name,
      variableNames: Object.keys({ ...env, ...secretEnv }),
      variables: [...envVars(env), ...secrets.own, ...secrets.existing],
      resources: resources(overrides),
      poolSize,
    });
}

/**
 * Fission has variables and resources only on an Environment, so a function with its own gets a copy of its
 * Environment. A pool would take up an edit at once, so there any change makes a new copy. A Deployment cannot move
 * to another Environment, and takes up an edit only when it is told to, so its copy is edited.
 */
export function addPrivateEnvironment(
  owner: OwnedObject,
  environment: IEnvironment,
  settings: PrivateSettings,
  { isPooled, verification }: PrivateUse,
): Manifest | undefined {
  const { env } = settings;
  if (Object.keys({ ...env, ...settings.secretEnv }).length === 0 && !resources(settings)) return undefined;
  const shared = environment.definition;
  // The copy keeps the Environment's values in its own Secret, since the Environment's may go before the copy does.
  const inherited = Object.entries(shared?.props.secretEnv ?? {}).filter(([name]) => !Object.hasOwn(env, name));
  const secretEnv = { ...Object.fromEntries(inherited), ...settings.secretEnv };
  const secrets = addSecretVariables(owner, secretEnv);
  const overrides = { ...settings, secretEnv, secrets, poolSize: isPooled ? 1 : 0 };
  const name = owner.derivedName(ENVIRONMENT_NAME_LIMIT - REVISION_SUFFIX_LENGTH);
  const scope = new Construct(owner, "Environment");
  // Two addresses, so that a change of executor makes a new copy.
  if (isPooled) addressBy(scope, () => logicalIdOf(owner)?.concat("_Pool"));
  const spec = shared
    ? (fullName: Text): object => copySpec(owner, shared, fullName, overrides)
    : namedCopySpec(owner, environment, overrides);
  const { fissionNamespace, verify } = settingsOf(owner);
  return new Manifest(scope, {
    target: owner.target,
    kind: "Environment",
    identity: isPooled ? { type: "replaced", also: () => secrets.values } : { type: "generated" },
    describe: () => ({
      name,
      namespace: owner.namespace,
      labels: shared?.props.labels,
      annotations: shared?.props.annotations,
      spec,
      dependsOn: [...owner.tenantOf(), ...(shared?.props.dependsOn ?? []), ...secrets.dependencies],
    }),
    verification: isPooled
      ? undefined
      : verification && (() => ({ fissionNamespace, verify: verification.verify ?? verify })),
  });
}
