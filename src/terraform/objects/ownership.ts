/**
 * One step for each stack and cluster. It stops the deploy before it takes what another stack has there, or writes
 * what could never act, and readies what it adopts.
 */
import type { Adoption, Claim, ClaimsInput, FeatureNeed } from "../../contracts/step-inputs";
import type { Block } from "../block";
import { membersOf } from "../deploy/assembly";
import { whenUnableToTidy } from "../deploy/members";
import { deployStampOf, stateIdOf } from "../deploy/references";
import { withoutTokens } from "../describer";
import { digest, type DynamicFields } from "../expression";
import { ownAlias } from "../own-providers";
import { addStep, type Step } from "../steps/provisioner";
import { perTarget, type Target } from "../target";

export class Ownership {
  static readonly of: (target: Target) => Ownership = perTarget((target) => new Ownership(target));

  /** Asked at synth: each gives an object that may be another stack's. */
  readonly takeovers: (() => Claim | undefined)[] = [];
  /** Asked at synth. */
  readonly adoptions: (() => Adoption | undefined)[] = [];
  /** Asked at synth. */
  readonly features: (() => FeatureNeed | undefined)[] = [];
  /** Asked at synth. */
  readonly routes: (() => ClaimsInput["routes"][number] | undefined)[] = [];
  /** Asked at synth. */
  readonly accesses: (() => ClaimsInput["accesses"])[] = [];
  rivalries: () => ClaimsInput["rivalries"] = () => [];
  readonly step: Block;

  private constructor(target: Target) {
    const describe = (): Step<"claims"> => {
      const objects = this.takeovers.flatMap((claim) => claim() ?? []);
      const rivalries = this.rivalries();
      const adoptions = this.adoptions.flatMap((adoption) => adoption() ?? []);
      const features = this.features.flatMap((need) => need() ?? []);
      const routes = this.routes.flatMap((route) => route() ?? []);
      const accesses = this.accesses.flatMap((each) => each());
      const input: DynamicFields<ClaimsInput> = {
        stack: target.stack.node.id,
        state: stateIdOf(target),
        objects,
        rivalries,
        adoptions,
        features,
        routes,
        accesses,
      };
      const claimed = [...objects, ...rivalries.flatMap(({ own, rival }) => [own, rival])];
      const names = claimed.map(({ kind, namespace, name }) => [kind, namespace, name].join());
      const paths = routes.map(({ host, sent, methods }) => [host, sent, methods]);
      const reached = accesses.map(({ namespace, name, isProtected }) => [namespace, name, isProtected]);
      const trigger = digest(
        [
          ...names,
          ...[...adoptions, ...features.map(withoutTokens), ...paths, ...reached].map((each) => JSON.stringify(each)),
        ].sort(),
        16,
      );
      // Packages come after it, and Terraform allows only this order before them.
      return {
        trigger: [trigger, deployStampOf(target)],
        input,
        whenUnable: whenUnableToTidy(membersOf(target).objects.map((member) => member())),
        lifecycle: { create_before_destroy: true },
      };
    };
    const isNeeded = (): boolean =>
      this.takeovers.length + this.features.length + this.rivalries().length > 0 ||
      this.adoptions.some((adoption) => adoption());
    this.step = addStep(target.stack, `claims-${ownAlias(target)}`, {
      name: "claims",
      target,
      describe,
      when: isNeeded,
    });
  }
}
