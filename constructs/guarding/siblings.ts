/** If one route of a function is guarded, all of its routes pass a gate, so that none lets a forged claim through. */
import type { Construct } from "constructs";
import type { ICallable } from "../interfaces/function";
import {
  type DeclaredRoute,
  type DeclaredPrivateRoute,
  privateRoutesOfApp,
  routesOfApp,
} from "../routing/declared-routes";
import { isGuarded } from "./rules";

type Named = Pick<ICallable, "name" | "namespace" | "workload">;

/** Two that the app deploys under one name are on two clusters. */
function isSame(a: Named, b: Named): boolean {
  return a === b || (!(a.workload && b.workload) && a.name === b.name && a.namespace === b.namespace);
}

export function shareFunction(a: { readonly functions: readonly Named[] }, b: DeclaredRoute): boolean {
  return a.functions.some((one) => b.functions.some((other) => isSame(one, other)));
}

export function guardedRoutesOf(construct: Construct): DeclaredRoute[] {
  return routesOfApp(construct).filter(({ options }) => isGuarded(options));
}

/** Call it once `route` is among the app's routes. */
export function gateAsNeeded(route: DeclaredRoute): void {
  const sharing = (routes: DeclaredRoute[]): DeclaredRoute[] => routes.filter((other) => shareFunction(route, other));
  if (isGuarded(route.options)) for (const each of sharing(routesOfApp(route.trigger))) each.leadThroughGate();
  else if (sharing(guardedRoutesOf(route.trigger)).length > 0) route.leadThroughGate();
  if (route.options.auth) privateRoutesOfApp(route.trigger).forEach(gatePrivateAsNeeded);
}

/** Its caller may pass on the headers of its own callers, and a queue's connector those of a message. */
export function gatePrivateAsNeeded(route: DeclaredPrivateRoute): void {
  const beside = protectedRouteOf(route.callee);
  if (beside) route.leadThroughGate(beside.gateFor);
}

function protectedRouteOf(fn: Construct & Named): DeclaredRoute | undefined {
  return guardedRoutesOf(fn).find((route) => route.options.auth && shareFunction({ functions: [fn] }, route));
}

/** Whether only a gate can send `fn` claims by a route. Ask at synth. */
export function isBehindGate(fn: Construct & Named): boolean {
  return protectedRouteOf(fn) !== undefined;
}
