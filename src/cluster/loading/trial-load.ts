/** Loads a function's code into a pod of its pool, under another name. No handler is called, and nothing is left. */
import { randomUUID } from "node:crypto";
import { sha256Hex } from "../../base/bytes";
import { until } from "../../base/waiting";
import { FUNCTION_SERVICES_VARIABLE } from "../../fission/components/services";
import { FETCHER } from "../../fission/components/workloads";
import { shorten } from "../../fission/names";
import type { Pod } from "../api/objects";
import { type Reply, type LiveFission, whileStarting } from "../components/live-fission";
import type { FissionFunction } from "../deployed/functions";
import { crashOf, logOf } from "../pods";
import { excerptOf, fetcherErrorsOf, isRefused, isShared, loadErrorOf } from "./load-failure";

export const TRIAL_PERMISSIONS = [
  ...["list", "delete"].map((verb) => ({ verb, group: "", resource: "pods" })),
  { verb: "get", group: "", resource: "pods", subresource: "log" },
  { verb: "get", group: "", resource: "pods", subresource: "portforward" },
];

/** With no `cause`, the time ran out first. */
export type LoadOutcome = { readonly pod: Pod; readonly address: string } | { readonly cause?: string };

/** A busy executor can hand one pod to two functions. It keeps the earlier one's code and the later one's labels. */
const POD_IS_TAKEN = "The pod that loaded it has gone, or Fission has given it to another function.";
const ATTEMPTS = 3;

export function candidateName(name: string, suffix: string): string {
  return `${shorten(name, 26)}-check-${suffix}`;
}

/** Always the same, since the executor keeps metrics for each name. */
export function trialNameOf(name: string): string {
  return candidateName(name, sha256Hex(name).slice(0, 8));
}

export async function removePods({ cluster, podNamespace }: LiveFission, labelSelector: string): Promise<void> {
  const pods = await cluster.listMetadata("Pod", { namespace: podNamespace, labelSelector });
  await Promise.all(pods.map((metadata) => cluster.delete("Pod", metadata, { gracePeriodSeconds: 0 })));
}

/** Watches the candidate's pod until the code has loaded, or it is clear why it does not. */
async function watchLoad(
  { cluster, podNamespace }: LiveFission,
  { uid, seconds }: { uid: string; seconds: number },
  outcome: () => Reply | undefined,
  replied: AbortSignal,
): Promise<LoadOutcome> {
  // The executor deletes the pod when it gives up, so the logs are read while it tries.
  let [log, errors] = ["", [] as string[]];
  const look = async (): Promise<LoadOutcome | string | undefined> => {
    const reply = outcome();
    const [pod] = await cluster.list("Pod", { namespace: podNamespace, labelSelector: `functionUid=${uid}` });
    if (reply?.status === 200)
      return pod && !isShared(await logOf(cluster, pod, FETCHER)) ? { pod, address: reply.body } : POD_IS_TAKEN;
    if (pod && !reply) {
      errors = fetcherErrorsOf(await logOf(cluster, pod, FETCHER));
      log = (await logOf(cluster, pod)) || log;
      const crash = crashOf(pod);
      if (crash) return `${crash}\n${excerptOf(log)}`;
      if (isRefused(errors)) return (await loadErrorOf(cluster, pod, log)) || errors.at(-1);
    }
    return reply && [errors.at(-1) ?? reply.body, excerptOf(log)].join("\n");
  };
  const verdict = await until(seconds, look, replied);
  return typeof verdict === "object" ? verdict : { cause: verdict };
}

/** The executor does this for a Function that is not stored. The pod lasts until `use` is done. */
export async function withTrialLoad<T>(
  fission: LiveFission,
  fn: FissionFunction,
  options: { environment?: string; seconds?: number },
  use: (outcome: LoadOutcome) => T | Promise<T>,
  attempt: number = 1,
): Promise<T> {
  const { metadata, spec } = fn;
  const { environment = spec.environment.name, seconds = Infinity } = options;
  const { namespace } = fission;
  const [name, uid] = [trialNameOf(metadata.name), randomUUID()];
  const { SpecializationTimeout } = spec.InvokeStrategy.ExecutionStrategy;
  const candidate: FissionFunction = {
    metadata: { name, namespace, uid, resourceVersion: "1", generation: 1 },
    spec: {
      ...spec,
      environment: { name: environment, namespace },
      InvokeStrategy: {
        StrategyType: "execution",
        ExecutionStrategy: { ExecutorType: "poolmgr", SpecializationTimeout },
      },
      retainPods: undefined,
      provisionedConcurrency: undefined,
      // Code that is only being tried gets a keyspace of its own.
      state: spec.state && { ...spec.state, keyspace: name },
      // It keeps Fission from making a Service for the candidate. An older executor crashes if such a one fails to load.
      onceOnly: fission.setting(FUNCTION_SERVICES_VARIABLE) === "true",
    },
  };
  try {
    const outcome = await whileStarting(fission, candidate, (...reply) =>
      watchLoad(fission, { uid, seconds }, ...reply),
    );
    if ("pod" in outcome) await fission.untap(candidate, outcome.address);
    else if (outcome.cause === POD_IS_TAKEN && attempt < ATTEMPTS)
      return await withTrialLoad(fission, fn, options, use, attempt + 1);
    return await use(outcome);
  } finally {
    // Not by its name, under which a deploy and a tool may each be trying code.
    await removePods(fission, `functionUid=${uid}`);
  }
}
