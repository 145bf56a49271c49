import { messageOf } from "../../../base/user-error";
import type { Stored } from "../../../cluster/api/objects";
import { patternOf } from "../../../fission/events/routes";
import type { Context } from "../../context";
import { keyOf } from "../../control-plane/objects";
import { reportConditions } from "../conditions";
import type { Tenancy } from "../tenancy";
import { ResolverCache } from "./resolver-cache";

type Trigger = Stored<"HTTPTrigger">;

export interface Route {
  readonly trigger: Trigger;
  readonly path: string;
  readonly isPrefix: boolean;
  readonly pattern: RegExp;
  readonly methods: readonly string[];
  readonly targets: readonly { readonly fn: Stored<"Function">; readonly weight: number }[];
}

export interface Match {
  readonly route: Route;
  readonly parameters: Readonly<Record<string, string>>;
}

export function isActive(fn: Stored<"Function"> | undefined): fn is Stored<"Function"> {
  return fn !== undefined && !fn.metadata.deletionTimestamp;
}

export function pickTarget({ targets }: Route): Stored<"Function"> {
  let remaining = Math.random() * targets.reduce((sum, { weight }) => sum + weight, 0);
  return (targets.find(({ weight }) => (remaining -= weight) < 0) ?? targets[0]!).fn;
}

/** Fission lists a prefix with no slash at its end twice: as an exact path, and as a prefix with the slash. */
function shapesOf({ spec: { prefix, relativeurl = "" } }: Trigger): Pick<Route, "path" | "isPrefix">[] {
  if (prefix?.endsWith("/")) return [{ path: prefix, isPrefix: true }];
  return [
    { path: prefix || relativeurl, isPrefix: false },
    ...(prefix ? [{ path: `${prefix}/`, isPrefix: true }] : []),
  ];
}

/** A host before none, exact before prefix, the longer prefix, then the older trigger. */
function byPrecedence(a: Route, b: Route): number {
  const [first, second] = [a.trigger.metadata, b.trigger.metadata];
  return (
    Number(!a.trigger.spec.host) - Number(!b.trigger.spec.host) ||
    Number(a.isPrefix) - Number(b.isPrefix) ||
    (a.isPrefix ? b.path.length - a.path.length : 0) ||
    String(first.creationTimestamp).localeCompare(String(second.creationTimestamp)) ||
    keyOf(first).localeCompare(keyOf(second))
  );
}

/** Before 1.26 the order is undefined. Uids are random, so nothing can rely on this one. */
function arbitrarily(a: Route, b: Route): number {
  return a.trigger.metadata.uid.localeCompare(b.trigger.metadata.uid);
}

/** The HTTPTriggers of all served namespaces, in the order in which the router tries them. */
export class RouteTable {
  private routes?: Route[];
  private readonly cache?: ResolverCache;

  constructor(
    private readonly context: Context,
    private readonly tenancy: Tenancy,
  ) {
    const { store, release } = context;
    if (!release.has("currentRoutes")) this.cache = new ResolverCache();
    store.on("Function", ({ type, object }) => void (type === "MODIFIED" && this.cache?.forgetOneOf(object)));
    const invalidate = (): void => (this.routes = undefined);
    store.on("HTTPTrigger", invalidate);
    store.on("Function", invalidate);
    tenancy.onChange(invalidate);
    const reportAll = store.reconcile("HTTPTrigger", (trigger) => this.report(trigger));
    store.on("Function", ({ type }) => void (type === "MODIFIED" || reportAll()));
    tenancy.onChange(reportAll);
  }

  /** The first route that takes the request, or else the status to answer with. */
  match(method: string, host: string, path: string): Match | 404 | 405 {
    const hostToMatch = this.context.release.has("literalMatching") ? host : host.replace(/:\d+$/, "");
    let status: 404 | 405 = 404;
    for (const route of (this.routes ??= this.build())) {
      const wantedHost = route.trigger.spec.host;
      const found = (!wantedHost || wantedHost === hostToMatch) && route.pattern.exec(path);
      if (!found) continue;
      if (route.methods.includes(method) || (method === "OPTIONS" && route.trigger.spec.corsConfig)) {
        return { route, parameters: found.groups ?? {} };
      }
      status = 405;
    }
    return status;
  }

  private build(): Route[] {
    const { store, release } = this.context;
    return store
      .list("HTTPTrigger")
      .filter(({ metadata }) => this.tenancy.serves("router", metadata.namespace))
      .map((trigger) => this.routesOf(trigger))
      .flatMap((routes) => ("problem" in routes ? [] : routes.map((route) => this.asRemembered(route))))
      .sort(release.has("routePrecedence") ? byPrecedence : arbitrarily);
  }

  private asRemembered(route: Route): Route {
    const functions = this.cache?.resolve(
      route.trigger,
      route.targets.map(({ fn }) => fn),
    );
    return {
      ...route,
      targets: route.targets.map(({ fn, weight }, index) => ({ fn: functions?.[index] ?? fn, weight })),
    };
  }

  private routesOf(trigger: Trigger): Route[] | { reason: string; problem: string } {
    const { functionref, method, methods = [] } = trigger.spec;
    const weights = functionref.type === "name" ? { [functionref.name]: 1 } : (functionref.functionweights ?? {});
    const targets: Route["targets"][number][] = [];
    for (const [name, weight] of Object.entries(weights)) {
      const fn = this.context.store.get("Function", { namespace: trigger.metadata.namespace, name });
      if (!isActive(fn)) return { reason: "FunctionNotFound", problem: `function ${name} does not exist` };
      targets.push({ fn, weight });
    }
    if (targets.length === 0) return { reason: "FunctionNotFound", problem: "functionweights is empty" };
    try {
      const common = { trigger, targets, methods: method ? [...methods, method] : methods };
      return shapesOf(trigger).map((shape) => ({ ...common, ...shape, pattern: patternOf(shape) }));
    } catch (error) {
      return { reason: "InvalidRouteTemplate", problem: messageOf(error) };
    }
  }

  private async report(trigger: Trigger): Promise<void> {
    if (!this.tenancy.serves("router", trigger.metadata.namespace)) return;
    const routes = this.routesOf(trigger);
    const verdict = "problem" in routes ? routes : { reason: "RouteAdmitted" };
    await reportConditions(this.context, "HTTPTrigger", trigger, { RouteAdmitted: verdict, Ready: verdict });
  }
}
