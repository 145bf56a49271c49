/** What the constructs of one stack have taken on one cluster, so that two cannot take the same thing. */
import type { Construct } from "constructs";
import type { Claim } from "../../src/contracts/step-inputs";
import { type Route, routesConflict } from "../../src/fission/events/routes";
import { kindsWhere } from "../../src/fission/kinds";
import type { Release } from "../../src/fission/releases";
import { isDynamic } from "../../src/terraform/expression";
import type { ITerraformDependable } from "../../src/terraform/framework";
import { Ownership } from "../../src/terraform/objects/ownership";
import { perTarget, type Target } from "../../src/terraform/target";
import { fail } from "../checks/errors";
import { atSynth, warn } from "../checks/warnings";
import type { CorsOptions } from "../http-options";
import type { ClusterObject } from "../interfaces/common";

export interface ClaimedRoute extends Route {
  readonly trigger: ClusterObject;
  readonly cors?: CorsOptions;
}

const byApp = new WeakMap<Construct, Claims[]>();

const show = ({ methods, host, path }: Route): string => `${methods.join(",")} ${host}${path}`;

function claimOf({ kind, name, namespace, node }: ClusterObject): Claim {
  return { kind, name, namespace, path: node.path };
}

export class Claims {
  static readonly of: (target: Target) => Claims = perTarget((target) => new Claims(target));

  private readonly names = new Map<string, Construct>();
  private readonly routes: ClaimedRoute[] = [];
  /** Routes of this stack, each with one of another stack that claims the same requests. */
  private readonly contests: { own: ClaimedRoute; rival: ClaimedRoute; rivals: Claims }[] = [];
  /** By namespace. */
  readonly tenants = new Map<string, ITerraformDependable>();

  private constructor(private readonly target: Target) {
    const { node } = target.stack;
    byApp.set(node.root, [...(byApp.get(node.root) ?? []), this]);
    atSynth(target.stack, () => this.warnOfOtherStacks());
    Ownership.of(target).rivalries = () =>
      this.contests
        .map(({ own, rival, rivals }) => ({
          own: claimOf(own.trigger),
          rival: claimOf(rival.trigger),
          rivalStack: rivals.target.stack.node.id,
        }))
        .filter((rivalry) => !isDynamic(rivalry));
  }

  get isEmpty(): boolean {
    return this.names.size === 0;
  }

  /** Those of every stack of the app on this cluster. Ask at synth. */
  get routesOnCluster(): ClaimedRoute[] {
    return [this, ...this.neighbours].flatMap(({ routes }) => routes);
  }

  /** `what` reads as in `the Function name "default/hello"`. */
  take(construct: Construct, what: string): void {
    const holder = this.names.get(what);
    if (holder) fail(construct, `${what} is taken by ${holder.node.path}. Give one of them another name.`);
    this.names.set(what, construct);
  }

  has(what: string): boolean {
    return this.names.has(what);
  }

  release(what: string): void {
    this.names.delete(what);
  }

  takeRoute(route: ClaimedRoute, release: Release): void {
    const conflicts = ({ routes }: Claims): ClaimedRoute[] =>
      routes.filter((other) => routesConflict(route, other, release));
    const [other] = conflicts(this);
    if (other) {
      fail(
        route.trigger,
        `${show(route)} claims the same requests as ${show(other)} of ${other.trigger.node.path}, and Fission ` +
          `${release.text} does not let you choose which one answers. Change a path, a method or a host.`,
      );
    }
    for (const rivals of this.otherStacks) {
      for (const rival of conflicts(rivals)) {
        this.contests.push({ own: route, rival, rivals });
        rivals.contests.push({ own: rival, rival: route, rivals: this });
      }
    }
    this.routes.push(route);
  }

  private get otherStacks(): Claims[] {
    return byApp.get(this.target.stack.node.root)!.filter(({ target }) => target.stack !== this.target.stack);
  }

  private get neighbours(): Claims[] {
    return this.otherStacks.filter(({ target }) => target.clusterKey === this.target.clusterKey);
  }

  /**
   * Only a warning: one kubeconfig may lead to another cluster for each stack, or only one of them be deployed.
   * The deploy refuses what it finds on the cluster.
   */
  private warnOfOtherStacks(): void {
    const { neighbours } = this;
    const outcome = "Both stacks seem to reach one cluster, where the one that deploys second will be refused.";
    for (const [what, construct] of this.names) {
      const holder = neighbours.find(({ names }) => names.has(what))?.names.get(what);
      // Stacks may share what is in no namespace.
      if (!holder || kindsWhere((facts) => facts.isClusterScoped).some((kind) => what.includes(kind))) continue;
      const message = `${what} is taken by ${holder.node.path} too. ${outcome} Give one of them another name.`;
      warn(construct, undefined, "claimed-twice", message);
    }
    for (const { own, rival } of this.contests.filter(({ rivals }) => neighbours.includes(rivals))) {
      const clash = `${show(own)} claims the same requests as ${show(rival)} of ${rival.trigger.node.path}.`;
      warn(own.trigger, undefined, "claimed-twice", `${clash} ${outcome} Change a path, a method or a host.`);
    }
  }
}
