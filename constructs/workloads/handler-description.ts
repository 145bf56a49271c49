/** What a function's code can count on, for the stack's description. It has names, and never a value. */
import type { DescribedVariable } from "../../src/contracts/stack-description";
import type { Language } from "../../src/fission/code/languages";
import type { Spec } from "../../src/fission/kinds";
import { known, StackDescriber } from "../../src/terraform/describer";
import type { ConfigurationOptions } from "../function-options";
import type { IEnvironment } from "../interfaces/environment";
import type { OwnedObject } from "../object";

/** The functions in these are the library's own, so no user writes their handlers. */
export const helperEnvironments = new WeakSet<IEnvironment>();

/** From the spec, which has the patched ones too. */
function namesIn({ definition, name }: IEnvironment): string[] {
  const variables = (definition?.spec(name) as Spec<"Environment"> | undefined)?.runtime?.container?.env;
  return Array.isArray(variables) ? variables.flatMap((variable) => known(variable.name) ?? []) : [];
}

function variablesOf(environment: IEnvironment, options: ConfigurationOptions): DescribedVariable[] {
  const variables = new Map<string, DescribedVariable>();
  for (const name of namesIn(environment)) variables.set(name, { name, source: "environment" });
  for (const source of ["env", "secretEnv"] as const)
    for (const name of Object.keys(options[source] ?? {})) variables.set(name, { name, source });
  for (const source of ["calls", "sends"] as const) {
    for (const [name, { node }] of Object.entries(options[source] ?? {}))
      variables.set(name, { name, source, callee: node.path });
  }
  return [...variables.values()];
}

export function describeHandler(
  owner: OwnedObject,
  environment: IEnvironment,
  language: Language | undefined,
  options: ConfigurationOptions & { readonly state?: unknown },
): void {
  if (helperEnvironments.has(environment)) return;
  StackDescriber.of(owner.target.stack).add("handlers", () => ({
    construct: owner.node.path,
    language,
    variables: variablesOf(environment, options),
    hasState: Boolean(options.state),
  }));
}
