/** Fission's timer and its Kubernetes watcher. */
import { setTimeout as sleep } from "node:timers/promises";
import { resourceOf, type Stored } from "../../../cluster/api/objects";
import { TIMER_HEADER } from "../../../fission/components/services";
import { DEFAULTS } from "../../../fission/defaults";
import { cronProblem, nextFiring } from "../../../fission/events/cron";
import type { Context } from "../../context";
import { isCron } from "../admission/cron";
import { WATCHED_KINDS } from "../admission/rules";
import type { Component } from "../chart";
import { reportConditions } from "../conditions";
import type { Tenancy } from "../tenancy";
import type { CallFunction } from "./caller";
import { Publisher } from "./publisher";

type EventKind = "TimeTrigger" | "KubernetesWatchTrigger";

/** Waking up this often keeps a schedule right after the machine sleeps, and within what a timer can count. */
const LONGEST_SLEEP_MS = 60_000;

export function runEventTriggers(context: Context, tenancy: Tenancy, call: CallFunction): void {
  const { store } = context;

  /** Runs `emit` for each generation of each trigger, and aborts it when that generation is gone. */
  function supervise<K extends EventKind>(
    kind: K,
    component: Component,
    emit: (trigger: Stored<K>, publisher: Publisher, cancelled: AbortSignal) => Promise<void>,
  ): void {
    const running = new Map<string, { generation?: number; cancel: AbortController }>();
    const stop = (uid: string): void => {
      running.get(uid)?.cancel.abort();
      running.delete(uid);
    };
    const reconcileAll = store.reconcile(kind, (trigger) => {
      const { uid, generation, namespace, name } = trigger.metadata;
      if (!tenancy.serves(component, namespace)) return stop(uid);
      if (running.get(uid)?.generation === generation) return;
      stop(uid);
      const cancel = new AbortController();
      running.set(uid, { generation, cancel });
      const fn = { namespace, name: (trigger as Stored<EventKind>).spec.functionref.name };
      emit(trigger, new Publisher(context, call, fn, cancel.signal), cancel.signal).catch((error: unknown) => {
        if (!cancel.signal.aborted) store.report(`${kind} ${name}`, error);
      });
    });
    tenancy.onChange(reconcileAll);
    store.on(kind, ({ type, object }) => void (type === "DELETED" && stop(object.metadata.uid)));
    context.onStop(() => [...running.keys()].forEach(stop));
  }

  supervise("TimeTrigger", "timer", async (trigger, publisher, signal) => {
    const { cron, method = DEFAULTS.schedule.method, subpath = DEFAULTS.schedule.subpath } = trigger.spec;
    const problem = cronProblem(cron);
    const invalid = isCron(cron) ? undefined : `"${cron}" is not a valid schedule`;
    const Ready = { reason: invalid ? "InvalidCron" : "CronRegistered", problem: invalid };
    await reportConditions(context, "TimeTrigger", trigger, { Scheduled: Ready, Ready });
    while (!problem && !signal.aborted) {
      const due = nextFiring(cron, new Date()).getTime();
      while (Date.now() < due) await sleep(Math.min(due - Date.now(), LONGEST_SLEEP_MS), undefined, { signal });
      publisher.publish({ method, subpath, headers: { [TIMER_HEADER]: trigger.metadata.name }, body: "" });
    }
  });

  supervise("KubernetesWatchTrigger", "kubewatcher", async (trigger, publisher, signal) => {
    const kind = WATCHED_KINDS[trigger.spec.type.toUpperCase() as keyof typeof WATCHED_KINDS];
    await store.watch(kind);
    signal.throwIfAborted();
    const unsubscribe = store.on(kind, ({ type, object }) => {
      if (object.metadata.namespace !== trigger.spec.namespace) return;
      const headers = {
        "content-type": "application/json",
        "x-kubernetes-event-type": type,
        "x-kubernetes-object-type": kind,
      };
      const body = JSON.stringify({ ...object, kind, apiVersion: resourceOf(kind).apiVersion });
      publisher.publish({ method: "POST", subpath: "", headers, body });
    });
    signal.addEventListener("abort", unsubscribe);
    await reportConditions(context, "KubernetesWatchTrigger", trigger, { Ready: { reason: "WatchStarted" } });
  });
}
