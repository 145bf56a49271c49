/** `secretEnv`: variables that a pod takes from Secrets, be they the library's own or ones that exist. */
import * as z from "zod";
import { NAME_LIMIT } from "../../src/fission/limits";
import type { EnvVar } from "../../src/fission/pod-spec";
import { type Dynamic, isToken, type Text } from "../../src/terraform/expression";
import type { ITerraformDependable } from "../../src/terraform/framework";
import { addSecret } from "../../src/terraform/variables";
import { strict } from "../checks/check";
import { fail } from "../checks/errors";
import * as is from "../checks/schemas";
import type { ConfigSource, SecretKeyReference } from "../interfaces/resources";
import type { OwnedObject } from "../object";

export type SecretValues = Readonly<Record<string, Text | SecretKeyReference>>;

export const nameOf = (source: ConfigSource): string => (typeof source === "string" ? source : source?.metadata?.name);

const isReference = (value: unknown): value is SecretKeyReference => typeof value === "object" && !isToken(value);

const keyReference = strict<SecretKeyReference>({
  secret: is.must(
    "a Secret's name or its resource",
    (value) => is.hostName.safeParse(nameOf(value as ConfigSource)).success,
  ),
  key: is.textThat("a key of letters, digits, -, _ and .", (key) => /^[\w.-]+$/.test(key)),
});
const secretValue = z.unknown().superRefine((value, context) => {
  const { error } = (isReference(value) ? keyReference : is.anyText).safeParse(value, { reportInput: true });
  for (const issue of error?.issues ?? []) context.addIssue({ ...issue });
});
export const secretVariablesSchema = is.variablesOf(secretValue);

export function checkApart(owner: OwnedObject, props: Readonly<Record<string, object | undefined>>): void {
  const homes = new Map<string, string>();
  for (const [prop, values = {}] of Object.entries(props)) {
    for (const name of Object.keys(values)) {
      if (homes.has(name)) fail(owner, `${name} is in both ${homes.get(name)} and ${prop}. Keep one of them.`);
      homes.set(name, prop);
    }
  }
}

export interface SecretVariables {
  /** The library's own Secret, if there is any value for it. */
  readonly ownName?: Text;
  /** What that Secret holds. */
  readonly values: Readonly<Record<string, Text>>;
  readonly dependencies: readonly ITerraformDependable[];
  /** Those in the library's own Secret. */
  readonly own: readonly Dynamic<EnvVar>[];
  readonly existing: readonly Dynamic<EnvVar>[];
}

export function addSecretVariables(owner: OwnedObject, secretEnv: SecretValues): SecretVariables {
  const entries = Object.entries(secretEnv).sort(([a], [b]) => (a < b ? -1 : 1));
  const from = (name: string, secret: Text, key: string): Dynamic<EnvVar> => ({
    name,
    valueFrom: { secretKeyRef: { name: secret, key } },
  });
  const existing = entries.flatMap(([name, value]) =>
    isReference(value) ? [from(name, nameOf(value.secret), value.key)] : [],
  );
  const given = entries.filter((entry): entry is [string, Text] => !isReference(entry[1]));
  const values = Object.fromEntries(given);
  if (given.length === 0) return { values, dependencies: [], own: [], existing };
  const secret = addSecret(owner, "Secret", {
    target: owner.target,
    name: owner.derivedName(NAME_LIMIT, "-env"),
    namespace: owner.namespace,
    values,
    dependsOn: () => owner.tenantOf(),
  });
  const own = given.map(([name]) => from(name, secret.name, name));
  return { ownName: secret.name, values, dependencies: [secret.resource], own, existing };
}
