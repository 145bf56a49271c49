/** What a gate is told of its routes, and what the deploy's check is. Ask at synth. */
import type { Construct } from "constructs";
import type { GateRoute, Hiding } from "../../src/contracts/front-door";
import type { GatePlan } from "../../src/contracts/step-inputs";
import { type DynamicFields, type Expression, hcl, isDynamic } from "../../src/terraform/expression";
import { isLetGo } from "../../src/terraform/letting-go";
import { fail } from "../checks/errors";
import type { ICallable } from "../interfaces/function";
import type { ConfigSource } from "../interfaces/resources";
import { type DeclaredRoute, routedMethodsOf } from "../routing/declared-routes";
import { settingsOf } from "../scopes/settings";
import { nameOf } from "../workloads/secret-variables";
import type { InnerRoute } from "./inner-route";
import { DEFAULT_KEY_HEADER, isGuarded, limitOf } from "./rules";
import { guardedRoutesOf, isBehindGate, shareFunction } from "./siblings";

export interface Guarded {
  readonly gate: Construct;
  readonly host: string;
  /** Its routes, but for those that are off. */
  readonly served: readonly (readonly [DeclaredRoute, InnerRoute])[];
  /** Those of its private routes. */
  readonly callees: readonly ICallable[];
  readonly privateHiding?: DynamicFields<Hiding>;
  /** Where a Secret of keys is mounted. */
  readonly folderOf: (secret: ConfigSource) => string;
}

function shapeOf(route: DeclaredRoute): GateRoute {
  const { host, path, isPrefix } = route;
  return { host, path, isPrefix, methods: routedMethodsOf(route) };
}

function authOf({ options }: DeclaredRoute, { folderOf }: Guarded): GateRoute["auth"] {
  const { rule } = options.auth ?? {};
  if (rule?.type !== "apiKey") return rule && { type: "jwt", ...rule.options, scopes: rule.options.scopes ?? [] };
  const { secret, header = DEFAULT_KEY_HEADER } = rule.options;
  return { type: "apiKey", secret: nameOf(secret), header, folder: folderOf(secret) };
}

/** The guarded routes of its functions that are off, or that another gate has. Their paths are closed here. */
function closedBeside(own: readonly DeclaredRoute[], { gate, host }: Guarded): DeclaredRoute[] {
  const hostsMeet = (other: DeclaredRoute): boolean =>
    !host || !other.host || host === other.host || isDynamic([host, other.host]);
  return guardedRoutesOf(gate).filter(
    (other) => !own.includes(other) && hostsMeet(other) && own.some((route) => shareFunction(route, other)),
  );
}

function aliasesOf(route: DeclaredRoute, all: readonly DeclaredRoute[]): number[] {
  if (!route.isPrefix || route.options.keepPrefix) return [];
  return all.flatMap((other, index) =>
    other.options.keepPrefix && isGuarded(other.options) && shareFunction(route, other) ? index : [],
  );
}

/** A `GateTable`, as JSON. */
export function tableOf(guarded: Guarded): Expression {
  const own = guarded.served.map(([route]) => route);
  const leaving = own.find(({ trigger }) => isLetGo(trigger));
  if (leaving)
    fail(
      leaving.trigger,
      "it cannot be let go, since its calls pass this stack's gate. Remove auth and rateLimit from its function's routes first.",
    );
  const closed = closedBeside(own, guarded);
  const routes = guarded.served.map(([route, inner]) => ({
    ...shapeOf(route),
    inner: inner.address,
    aliases: aliasesOf(route, [...own, ...closed]),
    auth: authOf(route, guarded),
    rateLimit: limitOf(route.options),
  }));
  const router = `router.${settingsOf(guarded.gate).fissionNamespace}`;
  return hcl`jsonencode(${{ router, routes: [...routes, ...closed.map(shapeOf)], private: guarded.privateHiding }})`;
}

export function planOf({ host, served, callees, privateHiding }: Guarded): DynamicFields<GatePlan> {
  const sealed = [...served.flatMap(([{ functions }]) => functions), ...callees].filter(isBehindGate);
  return {
    host,
    private: privateHiding,
    functions: [...new Set(sealed.map(({ name }) => name))],
    routes: served.map(([{ path, isPrefix, methods, options, functions }, inner]) => ({
      ...{ path, isPrefix, methods: [...methods], hasAuth: options.auth !== undefined },
      functions: functions.map(({ name }) => name),
      inner: { name: inner.name, spec: inner.matching() },
    })),
  };
}
