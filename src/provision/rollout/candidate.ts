/** A candidate is a copy of a function under a name of its own. No trigger leads to it, so it can fail unseen. */
import { randomBytes, randomUUID } from "node:crypto";
import { sha256Hex } from "../../bytes";
import { ignoring } from "../../cluster/errors";
import type { FissionFunction } from "../../cluster/functions";
import { isReady, type Pod } from "../../cluster/objects";
import type { Spec } from "../../fission/kinds";
import { LABELS } from "../../fission/labels";
import { shorten } from "../../fission/names";
import { FUNCTION_SERVICES_VARIABLE } from "../../fission/services";
import { FETCHER } from "../../fission/workloads";
import type { HealthRequest } from "../../step-inputs";
import { UserError } from "../../user-error";
import { until } from "../waiting";
import { awaitPool, type Environment, POD_SECONDS } from "./environments";
import { healthProblemOf } from "./health-check";
import { excerptOf, fetcherErrorsOf, loadErrorOf } from "./load-failure";
import { awaitDeployment, crashOf, type Deployment, hasRolledOut, isLeaving, logOf } from "./pods";
import { type Reply, type Site, whileStarting } from "./site";

/** The executor would try for 30 s. The runtime's third refusal, within a second, says as much. */
const REFUSALS = 3;
const REFUSAL = "error specializing function pod";

export interface Failure {
  readonly stage: "load" | "healthCheck";
  readonly detail: string;
}

export interface Trial {
  readonly path: string;
  readonly fn: FissionFunction;
  readonly healthCheck?: HealthRequest;
}

function candidateName(name: string, suffix: string): string {
  return `${shorten(name, 26)}-check-${suffix}`;
}

async function removePods({ cluster, podNamespace }: Site, labelSelector: string): Promise<void> {
  const pods = await cluster.listMetadata("Pod", { namespace: podNamespace, labelSelector });
  await Promise.all(pods.map((metadata) => cluster.delete("Pod", metadata, { gracePeriodSeconds: 0 })));
}

/** Runs `work`, and removes the objects that stand in for `name`: its own, and any that a killed deploy has left. */
async function removingAfter<T>(
  site: Site,
  kind: "Environment" | "Function",
  name: string,
  work: () => Promise<T>,
): Promise<T> {
  const { cluster, namespace, podNamespace } = site;
  const labelSelector = `${LABELS.candidate}=${name}`;
  try {
    return await work();
  } finally {
    for (const metadata of await cluster.listMetadata(kind, { namespace, labelSelector }))
      await cluster.delete(kind, metadata);
    // Fission would get to these later, and meanwhile they would replace their pods.
    for (const metadata of await cluster.listMetadata("Deployment", { namespace: podNamespace, labelSelector })) {
      await cluster.delete("Deployment", metadata).catch(ignoring("forbidden"));
    }
    await until(30, async () => {
      const pods = await cluster.list("Pod", { namespace: podNamespace, labelSelector });
      return pods.every(isLeaving) || void (await removePods(site, labelSelector));
    });
  }
}

/** Runs `work` with a short-lived copy of an Environment that has a pool, in place of `original`. */
export function withTrialEnvironment<T>(
  site: Site,
  { path, owner, original }: { path: string; owner: string; original: Environment },
  work: (environment: Environment) => Promise<T>,
): Promise<T> {
  const { metadata, spec } = original;
  const name = candidateName(owner, randomBytes(4).toString("hex"));
  const renamed = <C extends { name: string }>(container: C): C =>
    container.name === metadata.name ? { ...container, name } : container;
  const { container, podspec } = spec.runtime;
  const runtime = {
    ...spec.runtime,
    container: container && renamed(container),
    podspec: podspec && { ...podspec, containers: podspec.containers.map(renamed) },
  };
  const copy: Environment = {
    metadata: {
      name,
      namespace: site.namespace,
      labels: { ...metadata.labels, [LABELS.candidate]: owner },
      annotations: metadata.annotations,
    },
    spec: {
      ...spec,
      runtime,
      builder: undefined,
      poolsize: 1,
      terminationGracePeriod: 0,
      allowedFunctionsPerContainer: undefined,
    },
  };
  return removingAfter(site, "Environment", owner, async () => {
    const created = await site.cluster.create("Environment", copy);
    await awaitPool(site, created, { path, shownAs: metadata.name });
    return work(created);
  });
}

/** Watches the candidate's pod until the code has loaded, or it is clear why it does not. */
async function watchLoad(
  site: Site,
  selector: string,
  outcome: () => Reply | undefined,
): Promise<{ pod: Pod; address: string } | Failure> {
  const { cluster, podNamespace } = site;
  // The executor deletes the pod when it gives up, so the logs are read while it tries.
  let [log, errors] = ["", [] as string[]];
  const verdict = await until(Infinity, async () => {
    const reply = outcome();
    const [pod] = await cluster.list("Pod", { namespace: podNamespace, labelSelector: selector });
    if (pod && reply?.status === 200) return { pod, address: reply.body };
    if (pod && !reply) {
      errors = fetcherErrorsOf(await logOf(cluster, pod, FETCHER));
      log = (await logOf(cluster, pod)) || log;
      const crash = crashOf(pod);
      if (crash) return `${crash}\n${excerptOf(log)}`;
      if (errors.filter((error) => error.startsWith(REFUSAL)).length >= REFUSALS) {
        return (await loadErrorOf(cluster, pod, log)) || errors.at(-1);
      }
    }
    return reply && [errors.at(-1) ?? reply.body, excerptOf(log)].join("\n");
  });
  return typeof verdict === "object" ? verdict : { stage: "load", detail: verdict ?? "" };
}

async function checkHealth(site: Site, pod: Pod, { fn, healthCheck }: Trial): Promise<Failure | undefined> {
  const detail = healthCheck && (await healthProblemOf(site.cluster, pod, fn, healthCheck));
  return detail ? { stage: "healthCheck", detail } : undefined;
}

/** Loads the code into a pod of the Environment's pool. The executor does so for a Function that is not stored. */
export async function tryInPool(site: Site, trial: Trial, environment: Environment): Promise<Failure | undefined> {
  const { metadata, spec } = trial.fn;
  const { namespace } = site;
  // Always the same, since the executor keeps metrics for each name.
  const name = candidateName(metadata.name, sha256Hex(metadata.name).slice(0, 8));
  const uid = randomUUID();
  const { SpecializationTimeout } = spec.InvokeStrategy.ExecutionStrategy;
  const candidate: FissionFunction = {
    metadata: { name, namespace, uid, resourceVersion: "1", generation: 1 },
    spec: {
      ...spec,
      environment: { name: environment.metadata.name, namespace },
      InvokeStrategy: {
        StrategyType: "execution",
        ExecutionStrategy: { ExecutorType: "poolmgr", SpecializationTimeout },
      },
      retainPods: undefined,
      // It keeps Fission from making a Service for the candidate. An older executor crashes if such a one fails to load.
      onceOnly: site.setting(FUNCTION_SERVICES_VARIABLE) === "true",
    },
  };
  try {
    const loaded = await whileStarting(site, candidate, (outcome) => watchLoad(site, `functionUid=${uid}`, outcome));
    if ("stage" in loaded) return loaded;
    await site.release(candidate, loaded.address);
    return await checkHealth(site, loaded.pod, trial);
  } finally {
    await removePods(site, `functionName=${name},functionNamespace=${namespace}`);
  }
}

function containerCandidate({ metadata, spec }: FissionFunction): FissionFunction {
  const name = candidateName(metadata.name, randomBytes(4).toString("hex"));
  const containers = (spec.podspec?.containers ?? []).map((each) =>
    each.name === metadata.name ? { ...each, name } : each,
  );
  const ExecutionStrategy = { ...spec.InvokeStrategy.ExecutionStrategy, MinScale: 1, MaxScale: 1 };
  const own: Partial<Spec<"Function">> = {
    InvokeStrategy: { ...spec.InvokeStrategy, ExecutionStrategy },
    podspec: { ...spec.podspec, containers, terminationGracePeriodSeconds: 0 },
    tool: undefined,
  };
  return {
    metadata: { ...metadata, name, labels: { ...metadata.labels, [LABELS.candidate]: metadata.name } },
    spec: { ...spec, ...own },
  };
}

/** Starts the container as a Function of its own. */
export function tryContainer(site: Site, trial: Trial): Promise<Failure | undefined> {
  const { cluster, podNamespace: namespace } = site;
  return removingAfter(site, "Function", trial.fn.metadata.name, async () => {
    const candidate = await cluster.create("Function", containerCandidate(trial.fn));
    const selection = { namespace, labelSelector: `functionUid=${candidate.metadata.uid}` };
    const inspect = async (pods: readonly Pod[]): Promise<void> => {
      const crashed = pods.find(crashOf);
      if (crashed) throw new UserError(`${crashOf(crashed)}\n${excerptOf(await logOf(cluster, crashed))}`);
    };
    try {
      await whileStarting(site, candidate, (outcome) => {
        const find = async (): Promise<Deployment | undefined> => (
          outcome(),
          (await cluster.list("Deployment", selection))[0]
        );
        const seconds = candidate.spec.InvokeStrategy.ExecutionStrategy.SpecializationTimeout ?? POD_SECONDS;
        return awaitDeployment(cluster, {
          subject: "The container",
          seconds,
          find,
          inspect,
          isDone: (each) => outcome() !== undefined && hasRolledOut(each, 1),
        });
      });
    } catch (error) {
      if (error?.constructor !== UserError) throw error;
      return { stage: "load", detail: (error as UserError).message };
    }
    const pod = await until(10, async () => (await cluster.list("Pod", selection)).find(isReady));
    return pod ? checkHealth(site, pod, trial) : { stage: "load", detail: "The container did not stay ready." };
  });
}
