/** `calls` and `sends`: for each function that one may call, a route whose path is a secret of that caller's. */
import { Block } from "../../src/terraform/block";
import type { Text } from "../../src/terraform/expression";
import type { ITerraformDependable } from "../../src/terraform/framework";
import type { ConfigurationOptions } from "../function-options";
import type { FissionObject, OwnedObject } from "../object";
import { PrivateRoute } from "./private-route";
import { checkApart } from "./secret-variables";

export interface PrivateCalls {
  /** By variable. */
  readonly urls: Readonly<Record<string, Text>>;
  /** What must be there before the caller loads. Ask at synth. */
  readonly dependencies: () => readonly ITerraformDependable[];
  /** The Functions among that which the caller does not list in `dependsOn` too. */
  readonly callees: () => readonly Block[];
}

export function addPrivateCalls(
  caller: OwnedObject,
  { env, secretEnv, calls = {}, sends = {} }: ConfigurationOptions,
): PrivateCalls {
  checkApart(caller, { env, secretEnv, calls, sends });
  const grants = Object.entries({ ...calls, ...sends }).map(([variable, callee]) => ({
    variable,
    callee,
    route: new PrivateRoute(caller, variable, callee, { isAsync: Object.hasOwn(sends, variable) }),
  }));
  return {
    urls: Object.fromEntries(grants.map(({ variable, route }) => [variable, route.url])),
    dependencies: () => grants.flatMap(({ route, callee }) => [...route.readiness, ...callee.readiness]),
    callees: () =>
      onlyCalled(
        caller,
        grants.flatMap(({ route, callee }) => [callee, ...route.gates]),
      ),
  };
}

/** The resources of `callees` that `caller` comes after only because it calls them. */
export function onlyCalled(caller: OwnedObject, callees: readonly FissionObject[]): Block[] {
  return callees
    .filter((callee) => callee.target.stack === caller.target.stack && !caller.dependsOn(callee))
    .flatMap((callee) => callee.readiness.filter((each) => each instanceof Block));
}
