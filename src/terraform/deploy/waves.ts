/** The steps around the moves of a deploy: each is checked before any is made, and read back afterwards. */
import type { WhenUnable } from "../../contracts/step-inputs";
import type { Spec } from "../../fission/kinds";
import { digest } from "../expression";
import type { Steps } from "./batch";
import { checkedDigestOf, isMove, type Member, namesOf, specByPrefix, whenUnable, writtenOf } from "./members";
import { dependenciesOf, type Needs, waitFor } from "./needs";
import { awaitsService, type Group, type Move, type Order, orderOf, type Wave } from "./order";
import { nameFor, rollbacksOf } from "./references";

const ROLES: Partial<Record<string, Move["role"]>> = { Function: "function", Environment: "environment" };

/**
 * The state lists all that each resource comes after, so it would grow with the square of the functions. Beyond this
 * many, a check does not come after a Package that needs no build, and looks for it on the cluster instead.
 */
const MANY_FUNCTIONS = 20;

export class Waves {
  /** The addresses of the steps. */
  readonly steps: string[] = [];
  /** For the name of each step that has a place in this order. */
  readonly mark: string;
  private readonly members: ReadonlyMap<string, Member>;
  private readonly moves: ReadonlyMap<string, Move>;
  /** Resolved, by address. */
  private readonly checks: ReadonlyMap<string, object>;
  private readonly order: Order;

  /** `jobs` are the addresses of the Jobs' outcomes, and `own` has those of the library's blocks. */
  constructor(
    private readonly maker: Steps,
    private readonly needs: Needs,
    members: readonly Member[],
    jobs: readonly string[],
    own: ReadonlySet<string>,
  ) {
    this.members = new Map(members.filter(isMove).map((member) => [member.resource.address, member]));
    const checked = [...this.members].filter(([, { verification }]) => verification && verification.verify !== false);
    const plain = checked.flatMap(([, { verification }]) => verification!.plainPackage?.resource.address ?? []);
    const sought = new Set(new Set(plain).size > MANY_FUNCTIONS ? plain : []);
    this.checks = new Map(
      checked.map(([address, member]) => [address, maker.add.resolve(checkOf(member, sought.size > 0))]),
    );
    this.moves = new Map([...this.members].map(([address, member]) => [address, this.moveOf(member)]));

    const forced = needs.createdFirst();
    const isLate = (address: string): boolean =>
      !forced.has(address) && !own.has(address) && !address.startsWith("data.");
    const early = [...this.moves.keys()].filter((address) => forced.has(address));
    const needsOf = (address: string): string[] =>
      needs.of(address).flatMap((need) => (sought.has(need) ? needs.of(need) : need));
    this.order = orderOf(this.moves, jobs, needsOf, { early, isLate });
    this.mark = this.markOf(early, jobs);
  }

  /**
   * Terraform finds a cycle when it replaces a step that has lost `create_before_destroy`, or that has changed places
   * with another step or a Job. So in another order, the steps have other names.
   */
  private markOf(early: readonly string[], jobs: readonly string[]): string {
    const { waves, groups } = this.order;
    if (early.length + jobs.length === 0 && waves.length <= 1 && groups.length <= 1) return "";
    const isEnvironment = (move: string): boolean => this.moves.get(move)!.role === "environment";
    const outline = [
      waves.map((wave) => [wave.checks.length > 0, wave.jobs]),
      groups.map(({ wave, moves }) => [wave, moves.filter(isEnvironment)]),
    ];
    return `-${digest([early, early.length > 0 ? this.order : outline], 6) as string}`;
  }

  /** The addresses of the moves that are made together. */
  get groups(): (readonly string[])[] {
    return this.order.groups.map(({ moves }) => moves);
  }

  /** `listings` need their functions only to be written. After a `serve` step, each would come after them all. */
  add(listings: ReadonlySet<string>): void {
    const { waves, groups } = this.order;
    const checkSteps: string[] = [];
    const gates = waves.map((wave, index) => {
      if (wave.checks.length > 0) checkSteps.push(this.addCheck(wave, checkSteps));
      return [...checkSteps.slice(-1), ...waves.slice(0, index + 1).flatMap(({ jobs }) => jobs)];
    });
    const servings = new Map<string, string>();
    groups.forEach((group, index) => {
      const serving = this.addServe(group, index);
      for (const move of group.moves) servings.set(move, serving);
    });

    const checks = checkSteps.map((step) => [step, this.maker.add.blockAt(step)] as const);
    for (const [address, block] of [...this.needs.blocks, ...checks]) {
      if (listings.has(address)) continue;
      const awaited = dependenciesOf(block).filter((need) => awaitsService(this.moves, address, need));
      if (awaited.length > 0) waitFor(block, ...awaited.map((move) => servings.get(move)!));
    }
    for (const { moves, wave } of groups.filter(({ wave }) => wave >= 0))
      for (const move of moves) waitFor(this.needs.blocks.get(move)!, ...gates[wave]!);
  }

  private moveOf({ kind, resource, verification }: Member): Move {
    const check = this.checks.get(resource.address);
    const callees = (verification?.callees ?? []).map(({ address }) => address);
    return {
      role: verification?.gate ? "gate" : (ROLES[kind] ?? "trigger"),
      checkReads: check && this.needs.in(check),
      callees: callees.filter((callee) => this.members.has(callee)),
    };
  }

  private nameOf(word: "check" | "serve", index: number): string {
    return `${nameFor(this.maker.target, word)}${this.mark}${index > 0 ? `-${index + 1}` : ""}`;
  }

  private addCheck({ checks, needs }: Wave, earlier: readonly string[]): string {
    const items: Record<string, unknown> = {};
    for (const address of checks) {
      const { callees } = this.moves.get(address)!;
      const isFirstTurn = this.order.waves.findLastIndex((wave) => wave.checks.includes(address)) > earlier.length;
      const awaited = isFirstTurn && callees.map((callee) => this.placeOf(callee));
      items[address] = { ...this.checks.get(address), ...(awaited && { callees: this.maker.add.resolve(awaited) }) };
      // Its Environment may have been checked in an earlier wave, and be still to move.
      for (const environment of this.needs.of(address).filter((need) => this.moves.get(need)?.role === "environment"))
        items[environment] ??= this.maker.add.resolve({
          ...checkOf(this.members.get(environment)!),
          functions: undefined,
        });
    }
    const functions = [...this.members.values()].filter(({ kind }) => kind === "Function");
    const named = functions.flatMap((member) => namesOf([member]).map((name) => ({ ...name, path: member.path })));
    const step = this.maker.addBatch({
      step: "check",
      name: this.nameOf("check", earlier.length),
      items,
      input: { rollbacks: rollbacksOf(this.maker.target), functions: earlier.length > 0 ? named : undefined },
      whenUnable: checks.map((address) => whenUnable(this.members.get(address)!.verification!.verify)),
      dependsOn: [...needs, ...earlier.slice(-1)],
    });
    this.steps.push(step);
    return step;
  }

  private placeOf(address: string): object {
    const { name, namespace } = this.members.get(address)!;
    return { name, namespace };
  }

  private whenUnableFor({ verification }: Member): WhenUnable {
    return verification ? whenUnable(verification.verify) : this.maker.whenUnable;
  }

  private addServe({ moves }: Group, index: number): string {
    const members = moves.map((address) => this.members.get(address)!);
    const step = this.maker.addBatch({
      step: "serve",
      name: this.nameOf("serve", index),
      items: this.maker.add.resolve(
        Object.fromEntries(members.map((each) => [each.resource.address, writtenOf(each, this.whenUnableFor(each))])),
      ),
      whenUnable: members.map((each) => this.whenUnableFor(each)),
      dependsOn: [],
      // For one that has drifted.
      follows: members.filter(({ verification }) => verification).map(({ resource }) => resource.address),
    });
    this.steps.push(step);
    return step;
  }
}

function checkOf({ kind, path, verification }: Member, seeksPackage = false): object {
  const { object, plainPackage, fissionNamespace, verify, healthCheck, functions, release, releaseKey, gate } =
    verification!;
  const { name, namespace, labels, annotations } = object.metadata;
  const common = { kind, path, name, namespace, labels, fissionNamespace, whenUnable: whenUnable(verify) };
  if (kind === "Function") {
    const code =
      seeksPackage && plainPackage ? { spec: specByPrefix(verification!), hasPrefix: true } : { spec: object.spec };
    return {
      ...common,
      ...code,
      healthCheck,
      checked: checkedDigestOf(verification!),
      releaseKey,
      rollout: release?.rollout,
      gate,
    };
  }
  return { ...common, annotations, spec: { ...(object.spec as Spec<"Environment">), builder: undefined }, functions };
}
