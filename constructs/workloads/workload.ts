/** What a function runs and with which configuration. A Function and a Job each turn one into a Fission Function. */
import type { Spec } from "../../src/fission/kinds";
import type { Dynamic, Text } from "../../src/terraform/expression";
import type { Shape } from "../checks/check";
import { reference } from "../checks/common-props";
import * as is from "../checks/schemas";
import type { ConfigurationOptions } from "../function-options";
import type { ConfigSource } from "../interfaces/resources";
import { resourcesShape } from "./resources";
import { nameOf, secretVariablesSchema } from "./secret-variables";

const isSource = (value: unknown): boolean => is.dnsLabel().safeParse(nameOf(value as ConfigSource)).success;
export const configSource = is.must(
  "a Kubernetes resource, or a name of lower-case letters, digits and hyphens (Fission allows no dots)",
  isSource,
);
const sources = is.listOf(configSource);

export const configurationShape: Shape<ConfigurationOptions> = {
  env: is.variables.optional(),
  secretEnv: secretVariablesSchema.optional(),
  calls: is.variablesOf(reference("Function")).optional(),
  sends: is.variablesOf(reference("Function")).optional(),
  ...resourcesShape,
  secrets: sources.optional(),
  configMaps: sources.optional(),
};

/** Fission drops an empty list. */
export function references(namespace: string, names: readonly Text[] = []): Dynamic<Spec<"Function">["secrets"]> {
  return names.length > 0 ? names.map((name) => ({ name, namespace })) : undefined;
}
