/** Every route of an app, since how one is sent can depend on the others. */
import type { Construct } from "constructs";
import type { Hiding } from "../../src/contracts/front-door";
import type { Route } from "../../src/fission/events/routes";
import type { DynamicFields } from "../../src/terraform/expression";
import type { RouteOptions } from "../http-options";
import type { ICallable } from "../interfaces/function";
import type { FissionObject, OwnedObject } from "../object";
import type { Trigger } from "../trigger";

/** A gate, as a private route knows it. */
export interface PrivateGate {
  readonly gate: FissionObject;
  readonly hiding: DynamicFields<Hiding>;
}

/** That of an entry of `calls` or `sends`, or of a queue trigger. */
export interface DeclaredPrivateRoute {
  readonly caller: OwnedObject;
  readonly callee: ICallable;
  /** From now on its calls pass the gate that `find` gives. */
  readonly leadThroughGate: (find: (route: DeclaredPrivateRoute) => PrivateGate) => void;
}

export interface DeclaredRoute extends Route {
  readonly trigger: Trigger;
  readonly options: RouteOptions;
  readonly functions: readonly ICallable[];
  /** From now on its calls pass a gate. */
  readonly leadThroughGate: () => void;
  /** For a private route to one of its functions. A gate is a function, so what makes those cannot import it. */
  readonly gateFor: (route: DeclaredPrivateRoute) => PrivateGate;
}

function listPerApp<T>(): (construct: Construct) => T[] {
  const byApp = new WeakMap<Construct, T[]>();
  return ({ node: { root } }) => byApp.get(root) ?? byApp.set(root, []).get(root)!;
}

export const routesOfApp = listPerApp<DeclaredRoute>();
export const privateRoutesOfApp = listPerApp<DeclaredPrivateRoute>();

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
