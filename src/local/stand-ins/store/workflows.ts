/** Fission's workflow controller, and the history that it serves. */
import { ignoring } from "../../../cluster/api/errors";
import type { Stored } from "../../../cluster/api/objects";
import { secondsIn } from "../../../fission/durations";
import {
  CANCEL_ANNOTATION,
  hasEnded,
  type Phase,
  type RunEvent,
  type RunStatus,
} from "../../../fission/workflows/runs";
import { ERRORS } from "../../../fission/workflows/spec";
import type { Context } from "../../context";
import { timestamp } from "../../control-plane/objects";
import { sendJson, sendText } from "../../servers";
import { roundTripWorkflow } from "../admission/round-trip";
import type { CallFunction } from "../events/caller";
import { type NewEvent, Run } from "./run";
import type { Saved } from "./saved";
import { startSignedServer } from "./signed-server";

const SWEEP_MS = 600_000;
const DAY_SECONDS = 86_400;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

type StoredRun = Stored<"WorkflowRun">;

export class Workflows {
  /** By a run's uid. */
  private readonly histories: Map<string, RunEvent[]>;
  private readonly running = new Map<string, AbortController>();

  constructor(
    private readonly context: Context,
    private readonly saved: Saved,
    private readonly call: CallFunction,
  ) {
    this.histories = saved.table("runs");
  }

  /** Returns the port of the history. */
  start(): Promise<number> {
    const { store, onStop } = this.context;
    const reconcileAll = store.reconcile("WorkflowRun", (run) => this.reconcile(run));
    reconcileAll();
    store.on("Workflow", reconcileAll);
    store.on("WorkflowRun", ({ type, object: { metadata } }) => {
      if (type !== "DELETED") return;
      this.running.get(metadata.uid)?.abort();
      this.running.delete(metadata.uid);
      this.histories.delete(metadata.uid);
    });
    const timer = setInterval(
      () => void this.sweep().catch((error: unknown) => store.report("Old runs", error)),
      SWEEP_MS,
    ).unref();
    onStop(() => clearInterval(timer));
    return startSignedServer(this.context, "workflow", ({ response, url }) => {
      const history = this.histories.get(url.searchParams.get("uid") ?? "");
      if (history) sendJson(response, 200, history);
      else sendText(response, 404, "no history for this run (not started, or trimmed)\n");
    });
  }

  private reconcile(run: StoredRun): void {
    const { metadata, spec, status } = run;
    const { uid, namespace } = metadata;
    const workflow = this.context.store.get("Workflow", { namespace, name: spec.workflowRef });
    if (hasEnded(status) || (!workflow && !this.histories.has(uid))) return;
    if (!this.histories.has(uid))
      this.append(uid, { type: "RunStarted", spec: roundTripWorkflow(workflow!.spec), input: spec.input });
    if (!this.running.has(uid)) {
      this.running.set(uid, new AbortController());
      this.perform(run, this.running.get(uid)!.signal).catch((error: unknown) =>
        this.context.store.report(`Run ${metadata.name}`, error),
      );
    }
    if (metadata.annotations?.[CANCEL_ANNOTATION]) this.running.get(uid)!.abort("Cancelled");
  }

  private append(uid: string, event: NewEvent): RunEvent {
    const history = this.histories.get(uid) ?? [];
    this.histories.set(uid, history);
    history.push({ ...event, seq: history.length + 1, at: new Date().toISOString() });
    this.saved.changed();
    return history.at(-1)!;
  }

  private async perform({ metadata }: StoredRun, cancelled: AbortSignal): Promise<void> {
    const { api, stopping } = this.context;
    const { uid, namespace } = metadata;
    const history = this.histories.get(uid)!;
    const { spec, input = null, at } = history[0]!;
    let reported: Promise<unknown> = Promise.resolve();
    const report = (status: RunStatus): Promise<unknown> =>
      (reported = reported.then(() =>
        api.patch("WorkflowRun", metadata, { status }, "status").catch(ignoring("not-found")),
      ));
    const left = Date.parse(at) + 1000 * (secondsIn(spec!.timeout) ?? DAY_SECONDS) - Date.now();
    const timedOut = AbortSignal.timeout(Math.min(Math.max(left, 0), LONGEST_TIMER_MS));
    const run = new Run(spec!, history, {
      uid,
      call: (name, outgoing) => this.call({ namespace, name }, outgoing),
      append: (event) => this.append(uid, event),
      onStep: (name) =>
        void report({ phase: "Running", activeStates: [name], startedAt: at.replace(/\.\d+/, "") }).catch(() => {}),
    });
    const end = (phase: Exclude<Phase, "Pending" | "Running">, more: Partial<NewEvent> = {}): Promise<unknown> => {
      this.append(uid, { type: `Run${phase}`, ...more });
      return report({
        phase,
        activeStates: [],
        finishedAt: timestamp(),
        errorType: more.errorType,
        output: more.output,
      });
    };
    try {
      const outcome = await run.perform(input, AbortSignal.any([cancelled, timedOut, stopping]));
      await ("output" in outcome ? end("Succeeded", outcome) : end("Failed", outcome.failure));
    } catch (error) {
      if (cancelled.reason === "Cancelled") await end("Cancelled");
      else if (timedOut.aborted) await end("TimedOut", { errorType: ERRORS.timeout });
      else if (!cancelled.aborted) throw error;
    }
  }

  private async sweep(): Promise<void> {
    const { api, store } = this.context;
    const endOf = ({ status }: StoredRun): number => Date.parse(status!.finishedAt!);
    for (const { metadata, spec } of store.list("Workflow")) {
      const { maxCount = Infinity, maxAge } = spec.historyRetention ?? {};
      const ended = store
        .list("WorkflowRun")
        .filter(
          (run) =>
            run.metadata.namespace === metadata.namespace &&
            run.spec.workflowRef === metadata.name &&
            hasEnded(run.status),
        )
        .sort((a, b) => endOf(b) - endOf(a));
      for (const [index, run] of ended.entries())
        if (index >= maxCount || Date.now() - endOf(run) > 1000 * (secondsIn(maxAge) ?? Infinity))
          await api.delete("WorkflowRun", run.metadata);
    }
  }
}
