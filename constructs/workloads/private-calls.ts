/** `calls` and `sends`: for each function that one may call, a route whose path is a secret of that caller's. */
import { Construct } from "constructs";
import { PRIVATE_PREFIX } from "../../src/fission/events/private-urls";
import { HTTP_METHODS } from "../../src/fission/events/routes";
import type { Spec } from "../../src/fission/kinds";
import { CALLER_ANNOTATION } from "../../src/fission/labels";
import { NAME_LIMIT } from "../../src/fission/limits";
import { kebabCase } from "../../src/fission/names";
import { Block } from "../../src/terraform/block";
import { concat, type DynamicFields, type Text } from "../../src/terraform/expression";
import type { ITerraformDependable } from "../../src/terraform/framework";
import { REVISION_SUFFIX_LENGTH } from "../../src/terraform/objects/identity";
import { Manifest } from "../../src/terraform/objects/manifest";
import { addRandomSecret } from "../../src/terraform/variables";
import type { ConfigurationOptions } from "../function-options";
import { checkSameCluster } from "../identity/references";
import type { ICallable } from "../interfaces/function";
import type { OwnedObject } from "../object";
import { settingsOf } from "../scopes/settings";
import { byName } from "../trigger";
import { checkBackgroundCall } from "./background";
import { checkApart } from "./secret-variables";

export interface PrivateCalls {
  /** By variable. */
  readonly urls: Readonly<Record<string, Text>>;
  /** What must be there before the caller loads. Ask at synth. */
  readonly dependencies: () => readonly ITerraformDependable[];
  /** The Functions among that which the caller does not list in `dependsOn` too. */
  readonly callees: () => readonly Block[];
}

export interface PrivateRouteOptions {
  /** The router answers 202, and calls later. */
  readonly isAsync?: boolean;
  /** The secret changes with this, and not with the callee. Called at synth. */
  readonly renewedOn?: () => unknown;
}

export function addPrivateRoute(
  caller: OwnedObject,
  variable: string,
  callee: ICallable,
  { isAsync, renewedOn }: PrivateRouteOptions = {},
): { url: Text; route: Manifest } {
  checkSameCluster(caller, `${isAsync ? "sends" : "calls"}.${variable}`, callee);
  if (isAsync) checkBackgroundCall(caller, `sends.${variable}`, [callee]);
  const scope = new Construct(caller, `Calls-${variable}`);
  const prefix = concat(
    PRIVATE_PREFIX,
    addRandomSecret(scope, () => [callee.namespace, renewedOn ? renewedOn() : callee.name]),
  );
  const spec = (): DynamicFields<Spec<"HTTPTrigger">> => ({
    functionref: byName(callee),
    relativeurl: "",
    prefix,
    method: "",
    ...(isAsync && { invocationMode: "async" }),
    methods: HTTP_METHODS.filter((method) => method !== "CONNECT" && method !== "TRACE"),
  });
  const route = new Manifest(scope, {
    target: caller.target,
    kind: "HTTPTrigger",
    // The old route stays for as long as the caller's old pods do.
    identity: { type: "replaced" },
    describe: () => ({
      name: caller.derivedName(NAME_LIMIT - REVISION_SUFFIX_LENGTH, `-${kebabCase(variable).slice(0, 20)}`),
      namespace: callee.namespace,
      spec,
      marks: { [CALLER_ANNOTATION]: caller.derivedName(NAME_LIMIT) },
      handling: { hidden: ["spec.prefix"] },
      // Not on the callee, which Terraform would then have to create before it destroys it, under its fixed name.
      dependsOn: caller.tenantOf(callee.namespace),
    }),
  });
  return { url: concat(`http://router.${settingsOf(caller).fissionNamespace}`, prefix), route };
}

export function addPrivateCalls(
  caller: OwnedObject,
  { env, secretEnv, calls = {}, sends = {} }: ConfigurationOptions,
): PrivateCalls {
  checkApart(caller, { env, secretEnv, calls, sends });
  const grants = Object.entries({ ...calls, ...sends }).map(([variable, callee]) => ({
    variable,
    callee,
    ...addPrivateRoute(caller, variable, callee, { isAsync: Object.hasOwn(sends, variable) }),
  }));
  return {
    urls: Object.fromEntries(grants.map(({ variable, url }) => [variable, url])),
    dependencies: () => grants.flatMap(({ route, callee }) => [route.resource, ...callee.readiness]),
    callees: () =>
      onlyCalled(
        caller,
        grants.map(({ callee }) => callee),
      ),
  };
}

/** The resources of `callees` that `caller` comes after only because it calls them. */
export function onlyCalled(caller: OwnedObject, callees: readonly ICallable[]): Block[] {
  return callees
    .filter((callee) => callee.target.stack === caller.target.stack && !caller.dependsOn(callee))
    .flatMap((callee) => callee.readiness.filter((each) => each instanceof Block));
}
