/** What each function and Job is doing, from Terraform's messages during an apply. */
import type { DescribedOwner, StackDescription } from "../contracts/stack-description";
import { NOTE, NOTICE, phaseMark, type StepName, WAITING } from "../contracts/step-inputs";
import type { Message } from "./messages";
import { blockOf, Owners } from "./owners";

export type Phase =
  "uploading" | "building" | "checking" | "switching" | "serving" | "deployed" | "running" | "done" | "failed";

export interface ProgressListener {
  onPhase(subject: string, phase: Phase): void;
  /** For a line that the user must see, and for a resource that is not the library's. */
  onNote(line: string): void;
}

/** By step. A build follows its `builder` step. */
const PACKAGE_PHASES: Partial<Record<string, Phase>> = { upload: "uploading", builder: "building" };

/** Those of which a step that sees to many functions prints a line. */
const ANNOUNCED = ["checking", "serving", "deployed", "failed"] as const;

export class Progress {
  /** The subjects whose Functions Terraform has written. */
  readonly written = new Set<string>();
  private readonly owners: Owners;
  /** By address. */
  private readonly steps: Map<string, StepName>;
  private readonly bookkeeping: ReadonlySet<string>;
  private readonly switching = new Set<string>();
  private isVerified = true;

  constructor(
    private readonly description: StackDescription,
    private readonly listener: ProgressListener,
  ) {
    this.owners = new Owners(description);
    this.steps = new Map(description.steps.map(({ address, step }) => [address, step]));
    this.bookkeeping = new Set(description.bookkeeping.map(({ address }) => address));
  }

  take({ type = "", hook, "@message": text }: Message): void {
    if (hook?.output?.startsWith(NOTICE)) {
      this.isVerified = false;
      return this.listener.onNote(hook.output);
    }
    if (hook?.output?.startsWith(NOTE)) return this.listener.onNote(hook.output.slice(NOTE.length));
    if (hook?.output?.includes(WAITING)) return this.listener.onNote(hook.output);
    if (hook?.output) return this.takeAnnouncement(hook.output);
    const [, event] = /^apply_(start|complete|errored)$/.exec(type) ?? [];
    if (!event || !hook?.resource) return;
    const address = blockOf(hook.resource.addr);
    // After an unfinished deploy each Function is sent again, and no step speaks of one that was as it should be.
    if (this.steps.get(address) === "finish" && event === "complete" && hook.action !== "delete")
      for (const subject of this.switching) this.enter(subject, "deployed");
    const owner = this.owners.of(address);
    if (!owner) {
      const isOwn = this.steps.has(address) || this.bookkeeping.has(address);
      const isUsers = event === "complete" && /^(create|update|replace)$/.test(hook.action ?? "") && !isOwn;
      return isUsers ? this.listener.onNote(text.replace(/ \[id=.*\]$/, "")) : undefined;
    }
    const isWrite = hook.action !== "delete" && hook.action !== "read";
    const phase = event === "errored" ? "failed" : isWrite && this.phaseOf(owner, address, event === "start");
    if (phase) this.subjectsOf(owner).forEach((subject) => this.enter(subject, phase));
  }

  private enter(subject: string, phase: Phase): void {
    if (phase === "switching") this.switching.add(subject);
    else this.switching.delete(subject);
    this.listener.onPhase(subject, phase);
  }

  private takeAnnouncement(line: string): void {
    const phase = ANNOUNCED.find((each) => line.startsWith(phaseMark(each)));
    if (!phase) return;
    const listed = `, ${line.slice(phaseMark(phase).length)}, `;
    const shown = phase === "serving" && !this.isVerified ? "deployed" : phase;
    for (const { construct } of this.description.owners)
      if (listed.includes(`, ${construct}, `)) this.enter(this.owners.label(construct), shown);
  }

  private subjectsOf({ kind, construct }: DescribedOwner): string[] {
    const { users } = this.description.packages.find((each) => each.construct === construct) ?? {};
    return (kind === "Package" && users?.length ? users : [construct]).map((path) => this.owners.label(path));
  }

  private phaseOf(owner: DescribedOwner, address: string, isStart: boolean): Phase | undefined {
    const step = this.steps.get(address);
    if (owner.kind === "Package") return isStart ? PACKAGE_PHASES[step ?? ""] : undefined;
    if (owner.kind === "Job") {
      if (address === owner.roles.run) return isStart ? "running" : undefined;
      return !isStart && address === owner.roles.outcome ? "done" : undefined;
    }
    if (owner.kind !== "Function") return undefined;
    const isFunction = this.description.objects.some(
      (object) => object.address === address && object.kind === "Function",
    );
    if (isFunction && !isStart) this.written.add(this.owners.label(owner.construct));
    return isFunction && isStart ? "switching" : undefined;
  }
}
