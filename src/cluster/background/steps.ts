/** What each step of a run got and gave. Fission's history has only the documents after them, so the rest is worked out. */
import { caught, choiceOf, type Failure, inputOf, isRetried } from "../../fission/workflows/document";
import { read } from "../../fission/workflows/paths";
import type { RunEvent } from "../../fission/workflows/runs";
import { ERRORS, type Graph, type State, type WorkflowSpec } from "../../fission/workflows/spec";

export interface StepRecord {
  readonly name: string;
  readonly type: State["type"];
  readonly function?: string;
  /** For a step in a branch: the parallel or map step, and the branch's index. */
  readonly parent?: string;
  readonly branch?: number;
  readonly attempt?: number;
  outcome: "running" | "succeeded" | "failed";
  /** ISO 8601. */
  readonly startedAt: string;
  finishedAt?: string;
  readonly input?: unknown;
  /** The whole document after it. */
  output?: unknown;
  error?: Failure;
}

/** Follows the main steps, or one branch. */
class Walker {
  private open?: StepRecord;
  private branches: Walker[] = [];

  constructor(
    private readonly graph: Graph,
    private document: unknown,
    private readonly records: StepRecord[],
    private readonly place: Pick<StepRecord, "parent" | "branch"> = {},
  ) {}

  /** Returns the failure that ends this walk, if there is one. */
  enter(start: string | undefined, at: string): Failure | undefined {
    // A cycle of choices, which another tool may have deployed, has no end.
    for (let name = start, left = 200; name && left > 0; left--) {
      const state = this.graph.states[name]!;
      if (state.type === "Task") return undefined;
      const record = this.begin(name, at);
      if (state.type === "Wait") return undefined;
      if (state.branches) return this.fanOut(name, state, at);
      const failure = state.type === "Fail" ? { errorType: ERRORS.failed, cause: null } : undefined;
      Object.assign(record, { outcome: failure ? "failed" : "succeeded", finishedAt: at });
      if (state.type !== "Choice") return failure;
      name = choiceOf(state, this.document);
    }
    return undefined;
  }

  follow(event: RunEvent): Failure | undefined {
    const { type, at, state: name, attempt, output, errorType = "", cause = null } = event;
    if (event.branch !== undefined && this.place.branch === undefined) {
      // What a branch does after another has failed counts for nothing.
      const failure = this.branches[Number(event.branch)]?.follow(event);
      return failure && this.failBranch(event.branch, failure, at);
    }
    if (type === "StepScheduled") this.begin(name!, at, attempt);
    if (type === "StepFailed") return this.fail({ errorType, cause }, at, attempt);
    const isWaitOver = type === "TimerFired" && this.open?.type === "Wait" && this.open.name === name;
    if (!this.open || (type !== "StepSucceeded" && type !== "BranchesJoined" && !isWaitOver)) return undefined;
    if (!isWaitOver) this.document = output ?? null;
    const { next } = this.close({
      outcome: "succeeded",
      finishedAt: at,
      output: isWaitOver ? undefined : this.document,
    });
    return this.enter(next, at);
  }

  private begin(name: string, startedAt: string, attempt?: number): StepRecord {
    const state = this.graph.states[name]!;
    const input = state.function || state.branches ? inputOf(state, this.document) : undefined;
    this.open = {
      name,
      type: state.type,
      function: state.function?.name,
      ...this.place,
      attempt,
      outcome: "running",
      startedAt,
      input,
    };
    this.records.push(this.open);
    return this.open;
  }

  private close(ending: Partial<StepRecord>): State {
    const { name } = Object.assign(this.open!, ending);
    [this.open, this.branches] = [undefined, []];
    return this.graph.states[name]!;
  }

  private fanOut(parent: string, state: State, at: string): Failure | undefined {
    const input = inputOf(state, this.document);
    const items = state.type === "Map" ? read(input, state.itemsPath) : state.branches!.map(() => input);
    this.branches = (Array.isArray(items) ? (items as unknown[]) : []).map(
      (item, branch) =>
        new Walker({ ...this.graph, ...state.branches![state.type === "Map" ? 0 : branch]! }, item, this.records, {
          parent,
          branch,
        }),
    );
    for (const [index, walker] of this.branches.entries()) {
      const failure = walker.enter(walker.graph.startAt, at);
      if (failure) return this.failBranch(String(index), failure, at);
    }
    return undefined;
  }

  private failBranch(branch: string, failure: Failure, at: string): Failure | undefined {
    return this.fail({ errorType: ERRORS.branch, cause: { branch, ...failure } }, at);
  }

  private fail(error: Failure, at: string, attempt: number = Infinity): Failure | undefined {
    if (!this.open) return undefined;
    const state = this.close({ outcome: "failed", finishedAt: at, error });
    if (isRetried(error, attempt, state.retry ?? (this.graph as WorkflowSpec).defaultRetry)) return undefined;
    try {
      const onward = caught(state, this.document, error);
      if (!onward) return error;
      this.document = onward.document;
      return this.enter(onward.next, at);
    } catch (cause) {
      return { errorType: ERRORS.path, cause: String(cause) };
    }
  }
}

export function stepsOf([first, ...events]: readonly RunEvent[]): StepRecord[] {
  const records: StepRecord[] = [];
  if (!first?.spec) return records;
  const walker = new Walker(first.spec, first.input ?? null, records);
  walker.enter(first.spec.startAt, first.at);
  for (const event of events) walker.follow(event);
  return records;
}
