/** What the constructs of one stack have taken on one cluster, so that two cannot take the same thing. */
import type { Construct } from "constructs";
import { type Route, routesConflict } from "../../src/fission/routes";
import type { ITerraformDependable } from "../../src/terraform/framework";
import type { Target } from "../../src/terraform/target";
import { fail } from "./errors";

export class Claims {
  private static readonly byStack = new WeakMap<Construct, Map<string, Claims>>();

  static of(target: Target): Claims {
    const byAlias = Claims.byStack.get(target.stack) ?? new Map<string, Claims>();
    const claims = byAlias.get(target.alias) ?? new Claims();
    Claims.byStack.set(target.stack, byAlias.set(target.alias, claims));
    return claims;
  }

  private readonly names = new Map<string, Construct>();
  private readonly routes = new Map<Construct, Route>();
  /** By namespace. */
  readonly tenants = new Map<string, ITerraformDependable>();

  get isEmpty(): boolean {
    return this.names.size === 0;
  }

  /** `what` reads as in `the Function name "default/hello"`. */
  take(construct: Construct, what: string): void {
    const holder = this.names.get(what);
    if (holder) fail(construct, `${what} is taken by ${holder.node.path}. Give one of them another name.`);
    this.names.set(what, construct);
  }

  release(what: string): void {
    this.names.delete(what);
  }

  takeRoute(construct: Construct, route: Route, fissionVersion: string): void {
    for (const [holder, other] of this.routes) {
      if (!routesConflict(route, other, fissionVersion)) continue;
      const show = ({ methods, host, path }: Route): string => `${methods.join(",")} ${host}${path}`;
      fail(
        construct,
        `${show(route)} claims the same requests as ${show(other)} of ${holder.node.path}, and Fission ` +
          `${fissionVersion} does not let you choose which one answers. Change a path, a method or a host.`,
      );
    }
    this.routes.set(construct, route);
  }
}
