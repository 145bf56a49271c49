/** One run of a Workflow. After a restart it takes the same way again, and finds what has happened in its history. */
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { messageOf } from "../../../base/user-error";
import { secondsIn } from "../../../fission/durations";
import { caught, choiceOf, type Failure, inputOf, isRetried, outputOf } from "../../../fission/workflows/document";
import { read } from "../../../fission/workflows/paths";
import type { RunEvent } from "../../../fission/workflows/runs";
import { LIMITS } from "../../../fission/workflows/limits";
import { ERRORS, type Graph, type State, type WorkflowSpec } from "../../../fission/workflows/spec";
import type { Answer, Outgoing } from "../events/caller";
import { backoffOf } from "./background-calls";

export type NewEvent = Omit<RunEvent, "seq" | "at">;
export type Outcome = { readonly output: unknown } | { readonly failure: Failure; readonly isFinal?: boolean };

export interface Surroundings {
  readonly uid: string;
  readonly call: (name: string, outgoing: Outgoing) => Promise<Answer>;
  readonly append: (event: NewEvent) => RunEvent;
  /** Told which of the main steps it is at. */
  readonly onStep: (name: string) => void;
}

interface Lane extends Pick<RunEvent, "branch" | "region"> {
  /** By state. They add up over the visits of a loop. */
  readonly attempts: Map<string, number>;
  readonly signal: AbortSignal;
}

const LONGEST_SLEEP_MS = 2 ** 31 - 1;

function parsed(body: Buffer): unknown {
  try {
    return JSON.parse(body.toString() || "null");
  } catch {
    return body.toString();
  }
}

const failing = (errorType: string, cause: unknown = null, isFinal?: boolean): Outcome => ({
  failure: { errorType, cause },
  isFinal,
});

export class Run {
  private readonly unread: RunEvent[];
  private regions = 0;
  /** The time of the last event that it has passed. */
  private lastAt: number;

  constructor(
    private readonly spec: WorkflowSpec,
    history: readonly RunEvent[],
    private readonly around: Surroundings,
  ) {
    this.unread = [...history];
    this.lastAt = Date.parse(history[0]!.at);
  }

  perform(input: unknown, signal: AbortSignal): Promise<Outcome> {
    return this.walk(this.spec, input, { attempts: new Map(), signal });
  }

  /** The event of the history that is like `event` in all but its outcome, or else `event` as `happen` completes it. */
  private async record(
    { branch, region, signal }: Lane,
    event: NewEvent,
    happen?: () => Promise<Partial<NewEvent> | void>,
  ): Promise<RunEvent> {
    const kindOf = ({ type, state, attempt, ...place }: NewEvent): string =>
      [type.replace("Failed", "Succeeded"), state, attempt, place.branch, place.region].join();
    const wanted = { ...event, branch, region };
    const index = this.unread.findIndex((each) => kindOf(each) === kindOf(wanted));
    const more = index < 0 ? await happen?.() : undefined;
    signal.throwIfAborted();
    const found = index < 0 ? this.around.append({ ...wanted, ...more }) : this.unread.splice(index, 1)[0]!;
    this.lastAt = Date.parse(found.at);
    return found;
  }

  private async timer(lane: Lane, state: string, attempt: number, seconds: number): Promise<void> {
    const due = this.lastAt + 1000 * seconds;
    await this.record(lane, { type: "TimerFired", state, attempt }, async () => {
      while (Date.now() < due)
        await sleep(Math.min(due - Date.now(), LONGEST_SLEEP_MS), undefined, { signal: lane.signal });
    });
  }

  private async walk(graph: Graph, input: unknown, lane: Lane): Promise<Outcome> {
    let document = input;
    for (let name: string | undefined = graph.startAt; name;) {
      const state: State = graph.states[name]!;
      if (state.type === "Succeed") break;
      if (state.type === "Fail") return failing(ERRORS.failed);
      if (state.type === "Choice") {
        // Fission would spin in a cycle of these. This leaves the other stand-ins their turn.
        await sleep(0, undefined, { signal: lane.signal });
        if (!(name = choiceOf(state, document))) return failing(ERRORS.noChoice);
        continue;
      }
      if (lane.branch === undefined) this.around.onStep(name);
      if (state.type === "Wait") await this.timer(lane, name, 1, secondsIn(state.duration) ?? 0);
      const outcome: Outcome =
        state.type === "Wait"
          ? { output: document }
          : await (state.branches ? this.fanOut(state, name, document, lane) : this.task(state, name, document, lane));
      if ("output" in outcome) {
        [document, name] = [outcome.output, state.next];
        continue;
      }
      try {
        const onward: ReturnType<typeof caught> = outcome.isFinal
          ? undefined
          : caught(state, document, outcome.failure);
        if (!onward) return outcome;
        [document, name] = [onward.document, onward.next];
      } catch (error) {
        return failing(ERRORS.path, messageOf(error));
      }
    }
    return { output: document };
  }

  private async task(state: State, name: string, document: unknown, lane: Lane): Promise<Outcome> {
    const retry = state.retry ?? this.spec.defaultRetry;
    for (;;) {
      const attempt = (lane.attempts.get(name) ?? 0) + 1;
      lane.attempts.set(name, attempt);
      await this.record(lane, { type: "StepScheduled", state: name, attempt });
      const {
        type,
        output,
        errorType = "",
        cause,
      } = await this.record(lane, { type: "StepSucceeded", state: name, attempt }, async () => {
        const outcome = await this.attempt(state, document, attempt, lane);
        return "output" in outcome ? outcome : { type: "StepFailed", ...outcome.failure };
      });
      if (type === "StepSucceeded") return { output };
      if (!isRetried({ errorType, cause }, attempt, retry)) return failing(errorType, cause);
      await this.timer(lane, name, attempt, backoffOf(retry, attempt, 60));
    }
  }

  private async attempt(state: State, document: unknown, attempt: number, { branch, signal }: Lane): Promise<Outcome> {
    const timeout = AbortSignal.timeout(1000 * (secondsIn(state.timeout) ?? 300));
    const headers = {
      ...{
        "content-type": "application/json",
        "x-fission-workflow-run": this.around.uid,
        "x-fission-workflow-attempt": attempt,
      },
      ...(branch !== undefined && { "x-fission-workflow-branch": branch }),
    };
    const outgoing = {
      headers,
      body: JSON.stringify(inputOf(state, document)),
      signal: AbortSignal.any([signal, timeout]),
    };
    const answer = await this.around.call(state.function!.name, outgoing).catch((error: unknown) => messageOf(error));
    if (typeof answer === "string") return failing(timeout.aborted ? ERRORS.timeout : ERRORS.function, answer);
    const result = parsed(answer.body);
    if (answer.status < 300) return this.shaped(state, document, result);
    const { errorType, cause } = (result ?? {}) as Partial<Failure>;
    if (typeof errorType === "string" && errorType) return failing(errorType, cause);
    return failing(answer.status >= 400 && answer.status < 500 ? ERRORS.permanent : ERRORS.function, result);
  }

  private shaped(state: State, document: unknown, result: unknown): Outcome {
    try {
      return { output: outputOf(state, document, result) };
    } catch (error) {
      return failing(ERRORS.path, messageOf(error));
    }
  }

  private async fanOut(state: State, name: string, document: unknown, lane: Lane): Promise<Outcome> {
    const input = inputOf(state, document);
    const items = state.type === "Map" ? read(input, state.itemsPath) : state.branches!.map(() => input);
    if (!Array.isArray(items))
      return failing(ERRORS.permanent, `itemsPath ${state.itemsPath} did not select an array`, true);
    if (items.length > LIMITS.items)
      return failing(ERRORS.permanent, `map has ${items.length} items; at most ${LIMITS.items} in v1`, true);
    const [region, limit, ended] = [
      `${name}@${++this.regions}`,
      pLimit(state.maxConcurrency || 10),
      new AbortController(),
    ];
    const signal = AbortSignal.any([lane.signal, ended.signal]);
    const branches = items.map((item: unknown, index) =>
      limit(async () => {
        const branch = String(index);
        const outcome = await this.walk(state.branches![state.type === "Map" ? 0 : index]!, item, {
          branch,
          region,
          signal,
          attempts: new Map(),
        });
        return "output" in outcome ? outcome.output : ended.abort({ branch, ...outcome.failure });
      }),
    );
    const results = await Promise.allSettled(branches);
    lane.signal.throwIfAborted();
    if (ended.signal.aborted) return failing(ERRORS.branch, ended.signal.reason);
    const joined = this.shaped(
      state,
      document,
      results.map((result) => (result as PromiseFulfilledResult<unknown>).value),
    );
    if ("output" in joined) await this.record(lane, { type: "BranchesJoined", state: name, ...joined });
    return { ...joined, isFinal: true };
  }
}
