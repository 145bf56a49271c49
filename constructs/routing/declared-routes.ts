/** Every route of an app, since how one is sent can depend on the others. */
import type { Construct } from "constructs";
import type { Route } from "../../src/fission/events/routes";
import type { RouteOptions } from "../http-options";
import type { ICallable } from "../interfaces/function";
import type { Trigger } from "../trigger";

export interface DeclaredRoute extends Route {
  readonly trigger: Trigger;
  readonly options: RouteOptions;
  readonly functions: readonly ICallable[];
  /** From now on its calls pass a gate. */
  readonly leadThroughGate: () => void;
}

const byApp = new WeakMap<Construct, DeclaredRoute[]>();

export function routesOfApp({ node: { root } }: Construct): DeclaredRoute[] {
  if (!byApp.has(root)) byApp.set(root, []);
  return byApp.get(root)!;
}

/** With `cors` the router gives it every OPTIONS request too. */
export function routedMethodsOf({ methods, options }: DeclaredRoute): string[] {
  return [...new Set([...methods, ...(options.cors ? ["OPTIONS"] : [])])];
}

/** Those of its app that reach the same cluster. Ask at synth. */
export function neighboursOf(route: DeclaredRoute): DeclaredRoute[] {
  const { stack, alias, clusterKey } = route.trigger.target;
  return routesOfApp(stack).filter(({ trigger: { target } }) =>
    target.stack === stack ? target.alias === alias : target.clusterKey === clusterKey,
  );
}
