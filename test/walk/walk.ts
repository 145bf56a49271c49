/** Random edits, each deployed with a fault at a random moment, and then deployed again or reverted. */
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { until } from "../../src/base/waiting";
import { LABELS } from "../../src/fission/labels";
import { splitOf } from "../../src/fission/split-routes";
import { eventually } from "../local/fixture";
import type { CliProject } from "../support/cli-project";
import { inventory } from "../support/inventory";
import type { Scenario } from "../support/scenario";
import { type Run, succeed } from "../support/terraform";
import { type Fault, FAULTS, type Faults } from "./faults";
import * as app from "./shape";

const WAYS = ["deploy", "deploy --changed", "terraform"] as const;
const CALL_PAUSE_MS = 100;
const PLAN_EVERY = 5;

const ownPartOf = (answer: string): string => answer.split(" / ")[0];

export class Walk {
  /** How often each fault, way and outcome came up. */
  readonly counts: Record<string, number> = {};
  /** What the last green deploy declared. */
  private green = app.FIRST;
  private applyMs = 5000;
  private story: string[] = [];

  constructor(
    private readonly fixture: Scenario,
    private readonly project: CliProject,
    private readonly faults: Faults,
    private readonly dice: app.Dice,
    private readonly log: (line: string) => void,
  ) {}

  async take(steps: number): Promise<void> {
    await succeed(this.deploy(this.green, "deploy"));
    for (let step = 1; step <= steps; step++) {
      this.story = [];
      try {
        await this.step();
        if (step % PLAN_EVERY === 0 || step === steps) await this.expectEmptyPlan();
      } catch (error) {
        throw new Error(`Step ${step}:\n${this.story.join("\n")}`, { cause: error });
      }
      this.log(`step ${step}: ${this.story[0]}`);
    }
  }

  private count(...words: string[]): void {
    for (const word of words) this.counts[word] = (this.counts[word] ?? 0) + 1;
  }

  private async step(): Promise<void> {
    const { dice, green } = this;
    const edited = structuredClone(green);
    const edits = app.edit(edited, dice);
    const [fault, way, nextWay] = [dice.pick(FAULTS), dice.pick(WAYS), dice.pick(WAYS)];
    const [moment, isReverted] = [dice.roll(), dice.roll() < 0.35];
    const faultDice = new app.Dice(Math.floor(dice.roll() * 2 ** 32));
    const sequel = `${isReverted ? "revert" : "again"} by ${nextWay}`;
    this.story.push(
      `${edits.join(", ")}; ${fault} in ${way}; ${sequel}`,
      JSON.stringify(green),
      JSON.stringify(edited),
    );

    // A random moment would seldom fall within a rollout.
    const awaitsRollout = moment < 0.7 && edits.some((edit) => edit.startsWith("gradual"));
    const trouble = { fault, moment, awaitsRollout, dice: faultDice };
    const first = await this.underCalls(edited, () => this.deploy(edited, way, trouble));
    await this.judge(edited, first, "it may be cut short");
    if (fault === "kill -9" && (await this.project.restoreState())) this.count("emptied state");
    if (faultDice.roll() < 0.7) await this.underCalls(edited, () => this.rollBackRollouts());
    const mustRevert = isReverted || app.isBroken(edited);
    if (!isReverted) await this.judge(edited, await this.underCalls(edited, () => this.deploy(edited, nextWay)));
    if (mustRevert) {
      const reverted = app.revertedTo(green);
      await this.judge(reverted, await this.underCalls(edited, () => this.deploy(reverted, nextWay), green));
    }
    await this.expectFromNewPods(this.green);
    await this.expectNothingLeft();
    this.count("steps", way, sequel);
  }

  private async deploy(
    shape: app.Shape,
    way: (typeof WAYS)[number],
    trouble?: { fault: Fault; moment: number; awaitsRollout: boolean; dice: app.Dice },
  ): Promise<Run> {
    const { project } = this;
    project.write(app.filesOf(shape));
    project.writeStack(app.programOf(shape, project.id));
    if (way === "terraform") await project.synth();
    const { child, done } =
      way === "terraform"
        ? await project.startTerraform("apply", "-auto-approve")
        : await project.start(...way.split(" "), "--auto-approve");
    let isOver = false;
    const ended = done.finally(() => (isOver = true));
    // The receipt goes when the apply begins.
    await until(Infinity, async () => isOver || !(await this.secrets()).some((name) => name.endsWith("-receipt")));
    const began = Date.now();
    if (trouble?.awaitsRollout) await until(Infinity, async () => isOver || (await this.sharedFunctions()).length > 0);
    else if (trouble) await Promise.race([ended, sleep(trouble.moment * this.applyMs)]);
    const hits = trouble && !isOver;
    if (hits && trouble.awaitsRollout) this.count("fault in a rollout");
    if (hits) await this.faults.inject(trouble.fault, child, ended, trouble.dice);
    const run = await ended;
    if (trouble) this.count(hits ? trouble.fault : "ended before its fault");
    if (!hits && run.code === 0)
      this.applyMs = Math.min(Date.now() - began, 0.7 * this.applyMs + 0.3 * (Date.now() - began)) + 500;
    this.story.push(
      `--- ${way} ended with ${run.code}${hits ? ` after ${trouble.fault}` : ""}\n${run.output.slice(-5000)}`,
    );
    return run;
  }

  /** Those whose routes give new code a share. */
  private async sharedFunctions(): Promise<string[]> {
    const routes = await this.fixture.api.list("HTTPTrigger", { namespace: "default" });
    const names = routes.flatMap(({ spec }) => splitOf(spec.functionref)?.name ?? []);
    return names.filter((name) => name.startsWith(this.project.id));
  }

  /** Some of those that a fault has cut short are left to the next deploy. */
  private async rollBackRollouts(): Promise<void> {
    const { fixture, project } = this;
    const copies = await fixture.api.listMetadata("Function", { namespace: "default", labelSelector: LABELS.rollout });
    const names = copies.filter((copy) => !copy.deletionTimestamp).map(({ labels }) => labels![LABELS.rollout]);
    const own = names.filter((name) => name.startsWith(project.id));
    if (own.length === 0) return;
    this.story.push(`--- rollback\n${await project.output("rollback", ...own, "--auto-approve")}`);
    expect(await this.sharedFunctions()).toEqual([]);
    this.count("rollback of a rollout");
  }

  private async judge(shape: app.Shape, { code }: Run, excuse?: string): Promise<void> {
    this.count(code === 0 ? "green" : "red");
    if (code === 0) {
      expect(app.isBroken(shape), "a green deploy of something broken").toBe(false);
      this.green = shape;
      for (const slot of app.slotsOf(shape)) expect(await this.call(slot)).toBe(`200 ${app.answerOf(shape, slot)}`);
      return;
    }
    if (excuse) return;
    expect(app.isBroken(shape), "a red deploy of something sound").toBe(true);
    // A Job comes after the Environment, and what does not wait for the Job may move before it fails.
    const part = shape.job ? ownPartOf : String;
    const mayHaveMoved = !app.hasFlaw(shape);
    await this.fixture.restartPodsOf(this.project.id);
    for (const slot of app.slotsOf(this.green)) {
      const isWaiting = !mayHaveMoved || shape.functions[slot]?.waitsForJob;
      const wanted = [this.green, ...(isWaiting || !shape.functions[slot] ? [] : [shape])];
      const allowed = wanted.map((each) => part(`200 ${app.answerOf(each, slot)}`));
      await eventually(async () => expect(allowed).toContain(part(await this.call(slot))), 120_000);
    }
  }

  /** Each function that all of these shapes have must answer, with the code of one of them. */
  private async underCalls<T>(edited: app.Shape, work: () => Promise<T>, earlier = this.green): Promise<T> {
    const shapes = [this.green, earlier, edited];
    const slots = app.SLOTS.filter((slot) => shapes.every(({ functions }) => functions[slot]));
    const wrong: string[] = [];
    let isWorking = true;
    const callers = slots.map(async (slot) => {
      const sound = shapes.filter(({ functions }) => !functions[slot]!.flaw);
      const allowed = sound.map((shape) => ownPartOf(`200 ${app.answerOf(shape, slot)}`));
      for (; isWorking; await sleep(CALL_PAUSE_MS)) {
        const answer = await this.call(slot);
        this.count("calls");
        if (!allowed.includes(ownPartOf(answer))) wrong.push(`${new Date().toISOString()} ${slot}: ${answer}`);
      }
    });
    const run = await work().finally(() => (isWorking = false));
    await Promise.all(callers);
    expect(wrong.slice(0, 5), `${wrong.length} failed calls`).toEqual([]);
    return run;
  }

  private call(slot: app.Slot): Promise<string> {
    return this.fixture
      .fetch(`/${this.project.id}/${slot}/7`, { method: "POST", signal: AbortSignal.timeout(45_000) })
      .then(
        async (response) => `${response.status} ${await response.text()}`,
        (error: Error) => error.message,
      );
  }

  private async expectFromNewPods(shape: app.Shape): Promise<void> {
    await this.fixture.restartPodsOf(this.project.id);
    for (const slot of app.slotsOf(shape))
      await eventually(async () => expect(await this.call(slot)).toBe(`200 ${app.answerOf(shape, slot)}`), 120_000);
  }

  private async secrets(): Promise<string[]> {
    const all = await this.fixture.api.listMetadata("Secret", { namespace: "default" });
    return all.map(({ name }) => name).filter((name) => name.includes(this.project.id));
  }

  /** The walk's own account has the stack's id for a name. */
  private async expectNothingLeft(): Promise<void> {
    const { id, state } = this.project;
    const known = state.resources
      .filter(({ mode }) => mode === "managed")
      .flatMap(({ instances }) => instances)
      .map(({ attributes }) => attributes.manifest?.value.metadata.name ?? attributes.id.split("/").at(-1));
    await eventually(async () => {
      const found = await inventory(this.fixture.api, `${id}-`);
      expect(found.filter((object) => !known.includes(object.split("/")[1]))).toEqual([]);
    }, 20_000);
  }

  private async expectEmptyPlan(): Promise<void> {
    const { code, output } = await this.project.terraform("plan", "-detailed-exitcode");
    expect(code, output).toBe(0);
  }
}
