/** What a function runs and with which configuration. A Function and a Job each turn one into a Fission Function. */
import type { Language } from "../../src/fission/code/languages";
import type { Spec } from "../../src/fission/kinds";
import type { Block } from "../../src/terraform/block";
import type { PlainPackage } from "../../src/terraform/deploy/members";
import type { Dynamic, DynamicFields, Text } from "../../src/terraform/expression";
import type { ITerraformDependable } from "../../src/terraform/framework";
import type { CodeKeys } from "../../src/terraform/jobs/run";
import type { Handling } from "../../src/terraform/objects/applier";
import type { Shape } from "../checks/check";
import { reference } from "../checks/common-props";
import * as is from "../checks/schemas";
import type { EnvironmentDefinition } from "../environment";
import type { Strategy } from "../executor";
import type { ConfigSource, ConfigurationOptions } from "../function-options";
import { resourcesShape } from "./resources";
import { nameOf, secretVariablesSchema } from "./secret-variables";

export type WorkloadSpec = Pick<
  Spec<"Function">,
  "environment" | "package" | "secrets" | "configmaps" | "resources" | "podspec"
>;

export interface Workload {
  readonly strategy: Strategy;
  readonly language: Language;
  /** A web application gets every method, whatever its runtime would route. */
  readonly isApplication?: boolean;
  readonly code: CodeKeys;
  /** The Environment that it shares with other functions, if this app declares it. */
  readonly sharedEnvironment?: EnvironmentDefinition;
  /** Called at synth. */
  readonly plainPackage?: () => PlainPackage | undefined;
  readonly handling?: Handling;
  /** Called at synth, with the Function's name. */
  spec(name: Text): DynamicFields<WorkloadSpec>;
  /** What a function that takes traffic has in place of parts of `spec`. */
  servingSpec?(name: Text): Partial<DynamicFields<WorkloadSpec>>;
  dependsOn(): readonly ITerraformDependable[];
  /** Those of them that are functions which it only calls. */
  readonly callees: () => readonly Block[];
}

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
  ...resourcesShape,
  secrets: sources.optional(),
  configMaps: sources.optional(),
};

/** Fission drops an empty list. */
export function references(namespace: string, names: readonly Text[] = []): Dynamic<Spec<"Function">["secrets"]> {
  return names.length > 0 ? names.map((name) => ({ name, namespace })) : undefined;
}
