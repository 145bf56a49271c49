/** What a Function's executor allows its processes. */
import type { Stored } from "../../../cluster/api/objects";
import { executorOf } from "../../../fission/components/workloads";
import { DEFAULTS } from "../../../fission/defaults";
import type { Context } from "../../context";
import { findHostRuntime } from "../../hosts/runtimes";
import { snapshotVariables } from "./environment-pools";
import type { Limits } from "./replicas";

type Fn = Stored<"Function">;

export function hasDeployment(fn: Fn): boolean {
  return ["newdeploy", "container"].includes(executorOf(fn));
}

export function keepsWarm(fn: Fn): boolean {
  return Boolean(hasDeployment(fn) ? fn.spec.InvokeStrategy.ExecutionStrategy.MinScale : fn.spec.retainPods);
}

export function limitsOf(context: Context, fn: Fn): Limits {
  const {
    concurrency = 0,
    requestsPerPod,
    idletimeout = DEFAULTS.idleTimeoutSeconds,
    onceOnly = false,
    InvokeStrategy,
    podspec,
  } = fn.spec;
  const environment = context.store.get("Environment", fn.spec.environment);
  const variables = (environment && snapshotVariables(context, environment)) ?? {};
  const isSerial = findHostRuntime(environment?.spec.runtime.image ?? "")?.isSerial(variables);
  const idleMs = keepsWarm(fn) ? Infinity : 1000 * idletimeout;
  const graceMs = 1000 * (environment?.spec.terminationGracePeriod ?? podspec?.terminationGracePeriodSeconds ?? 0);
  if (hasDeployment(fn)) {
    return {
      requestsPerProcess: isSerial ? 1 : Infinity,
      processes: InvokeStrategy.ExecutionStrategy.MaxScale || 1,
      startsForEach: false,
      requests: Infinity,
      idleMs,
      drainMs: graceMs,
      onceOnly: false,
      keepsConnections: context.release.has("keptConnections"),
    };
  }
  const [processes, perPod] = [
    concurrency < 0 ? Infinity : concurrency || DEFAULTS.concurrency,
    requestsPerPod || DEFAULTS.requestsPerPod,
  ];
  // Before 1.25 a replaced pod is left to go idle.
  const drainMs = context.release.has("reconcilers") ? graceMs : Infinity;
  const requestsPerProcess = isSerial || onceOnly ? 1 : perPod;
  return {
    requestsPerProcess,
    processes,
    startsForEach: concurrency >= 0,
    requests: processes * perPod,
    idleMs,
    drainMs,
    onceOnly,
    keepsConnections: false,
  };
}
