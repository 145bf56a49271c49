/** If one route of a function is guarded, all of its routes pass a gate, so that none lets a forged claim through. */
import type { Construct } from "constructs";
import type { ICallable } from "../interfaces/function";
import { type DeclaredRoute, routesOfApp } from "../routing/declared-routes";
import { isGuarded } from "./rules";

/** Two that the app deploys under one name are on two clusters. */
function isSame(a: ICallable, b: ICallable): boolean {
  return a === b || (!(a.workload && b.workload) && a.name === b.name && a.namespace === b.namespace);
}

export function shareFunction(a: Pick<DeclaredRoute, "functions">, b: DeclaredRoute): boolean {
  return a.functions.some((one) => b.functions.some((other) => isSame(one, other)));
}

export function guardedRoutesOf(construct: Construct): DeclaredRoute[] {
  return routesOfApp(construct).filter(({ options }) => isGuarded(options));
}

/** Call it once `route` is among the app's routes. */
export function gateAsNeeded(route: DeclaredRoute): void {
  if (isGuarded(route.options))
    for (const other of routesOfApp(route.trigger)) shareFunction(route, other) && other.leadThroughGate();
  else if (guardedRoutesOf(route.trigger).some((other) => shareFunction(route, other))) route.leadThroughGate();
}

/** Whether only a gate can send `fn` claims by a route. Ask at synth. */
export function isBehindGate(fn: ICallable): boolean {
  return guardedRoutesOf(fn).some((route) => route.options.auth && shareFunction({ functions: [fn] }, route));
}
