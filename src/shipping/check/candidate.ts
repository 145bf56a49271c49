/** A candidate is a copy of a function under a name of its own. No trigger leads to it, so it can fail unseen. */
import { randomBytes } from "node:crypto";
import { UserError } from "../../base/user-error";
import { until } from "../../base/waiting";
import { ClusterError, ignoring } from "../../cluster/api/errors";
import { isReady, type ObjectOf, type Pod, type Stored } from "../../cluster/api/objects";
import { type LiveFission, whileStarting } from "../../cluster/components/live-fission";
import type { FissionFunction } from "../../cluster/deployed/functions";
import { excerptOf } from "../../cluster/loading/load-failure";
import { candidateName, removePods, trialNameOf, withTrialLoad } from "../../cluster/loading/trial-load";
import { missingPermissions } from "../../cluster/permissions";
import { awaitDeployment, crashOf, type Deployment, hasRolledOut, isLeaving, logOf } from "../../cluster/pods";
import type { HealthRequest } from "../../contracts/step-inputs";
import { withOwnPool } from "../../fission/environment-copy";
import { API_GROUP, KINDS, type Spec } from "../../fission/kinds";
import { LABELS } from "../../fission/labels";
import { RETAIN_ANNOTATION } from "../../fission/state";
import { environmentCopy, functionCopy, metadataCopy } from "../copies";
import { awaitPool, type Environment, POD_SECONDS } from "../serving/environments";
import { healthProblemOf } from "./health-check";

/** Each check takes a pod, often from a pool that callers need too. */
export const CHECKS_AT_ONCE = 3;

export interface Failure {
  readonly stage: "load" | "healthCheck";
  readonly detail: string;
}

export interface Trial {
  readonly path: string;
  readonly fn: FissionFunction;
  readonly healthCheck?: HealthRequest;
}

type CandidateKind = "Environment" | "Function" | "Package";

/** A refusal excuses the check only if the deployer lacks the permission. Any other would be one of the real write too. */
export async function createCandidate<K extends CandidateKind>(
  fission: LiveFission,
  kind: K,
  object: ObjectOf<K>,
): Promise<Stored<K>> {
  try {
    return await fission.cluster.create(kind, object);
  } catch (error) {
    const permission = { verb: "create", group: API_GROUP, resource: KINDS[kind].plural, namespace: fission.namespace };
    const isUnable = !(error instanceof ClusterError) || (await missingPermissions(fission, [permission])).length > 0;
    throw isUnable ? error : new UserError(`The cluster refuses the copy in which new code is tried. ${error.message}`);
  }
}

/**
 * Runs `work`, and removes the objects that stand in for `name`: its own, and any that a killed deploy has left. A
 * refusal to delete one must not hide what `work` has found.
 */
export async function removingAfter<T>(
  fission: LiveFission,
  kind: CandidateKind,
  name: string,
  work: () => Promise<T>,
): Promise<T> {
  const { cluster, namespace } = fission;
  const labelSelector = `${LABELS.candidate}=${name}`;
  try {
    return await work();
  } finally {
    for (const metadata of await cluster.listMetadata(kind, { namespace, labelSelector }))
      await cluster.delete(kind, metadata).catch(ignoring("forbidden", "invalid"));
    if (kind !== "Package") await removeWorkloads(fission, labelSelector);
  }
}

/** Fission would get to the Deployments later, and meanwhile they would replace their pods. */
async function removeWorkloads(fission: LiveFission, labelSelector: string): Promise<void> {
  const { cluster, podNamespace: namespace } = fission;
  for (const metadata of await cluster.listMetadata("Deployment", { namespace, labelSelector }))
    await cluster.delete("Deployment", metadata).catch(ignoring("forbidden"));
  await until(30, async () => {
    const pods = await cluster.list("Pod", { namespace, labelSelector });
    return pods.every(isLeaving) || void (await removePods(fission, labelSelector));
  });
}

/** Runs `work` with a short-lived copy of an Environment that has a pool, in place of `original`. */
export function withTrialEnvironment<T>(
  fission: LiveFission,
  { path, original, poolsize }: { path: string; original: Environment; poolsize: number },
  work: (environment: Environment) => Promise<T>,
): Promise<T> {
  const owner = original.metadata.name;
  const copy = environmentCopy(original, candidateName(owner, randomBytes(4).toString("hex")), {
    [LABELS.candidate]: owner,
  });
  const spec = {
    ...withOwnPool(copy.spec, poolsize),
    terminationGracePeriod: 0,
    allowedFunctionsPerContainer: undefined,
  };
  return removingAfter(fission, "Environment", owner, async () => {
    const created = await createCandidate(fission, "Environment", { ...copy, spec });
    await awaitPool(fission, created, { path, shownAs: owner });
    return work(created);
  });
}

async function checkHealth(fission: LiveFission, pod: Pod, { fn, healthCheck }: Trial): Promise<Failure | undefined> {
  const detail = healthCheck && (await healthProblemOf(fission.cluster, pod, fn, healthCheck));
  return detail ? { stage: "healthCheck", detail } : undefined;
}

/** Loads the code into a pod of the Environment's pool, and checks its health there. */
export function tryInPool(fission: LiveFission, trial: Trial, environment: Environment): Promise<Failure | undefined> {
  const load = (): Promise<Failure | undefined> =>
    withTrialLoad(fission, trial.fn, { environment: environment.metadata.name }, async (outcome) =>
      "pod" in outcome ? checkHealth(fission, outcome.pod, trial) : { stage: "load", detail: outcome.cause ?? "" },
    );
  return trial.fn.spec.state ? withTrialKeyspace(fission, trial.fn, load) : load();
}

/** Fission serves a keyspace only while a stored Function has it, and erases it with that one. This has no pod. */
function withTrialKeyspace<T>(
  fission: LiveFission,
  { metadata, spec }: FissionFunction,
  work: () => Promise<T>,
): Promise<T> {
  const keyspace = trialNameOf(metadata.name);
  const annotations = { ...metadata.annotations, [RETAIN_ANNOTATION]: "false" };
  const name = candidateName(metadata.name, randomBytes(4).toString("hex"));
  const holder: FissionFunction = {
    metadata: metadataCopy({ ...metadata, annotations }, name, { [LABELS.candidate]: keyspace }),
    spec: {
      ...{ environment: spec.environment, package: spec.package, state: { ...spec.state, keyspace } },
      InvokeStrategy: { StrategyType: "execution", ExecutionStrategy: { ExecutorType: "poolmgr" } },
    },
  };
  return removingAfter(
    fission,
    "Function",
    keyspace,
    async () => (await createCandidate(fission, "Function", holder), work()),
  );
}

function containerCandidate(fn: FissionFunction): FissionFunction {
  const name = candidateName(fn.metadata.name, randomBytes(4).toString("hex"));
  const { metadata, spec } = functionCopy(fn, name, { [LABELS.candidate]: fn.metadata.name });
  const ExecutionStrategy = { ...spec.InvokeStrategy.ExecutionStrategy, MinScale: 1, MaxScale: 1 };
  const own: Partial<Spec<"Function">> = {
    InvokeStrategy: { ...spec.InvokeStrategy, ExecutionStrategy },
    podspec: { containers: [], ...spec.podspec, terminationGracePeriodSeconds: 0 },
  };
  return { metadata, spec: { ...spec, ...own } };
}

/** Starts the container as a Function of its own. */
export function tryContainer(fission: LiveFission, trial: Trial): Promise<Failure | undefined> {
  const { cluster, podNamespace: namespace } = fission;
  return removingAfter(fission, "Function", trial.fn.metadata.name, async () => {
    const candidate = await createCandidate(fission, "Function", containerCandidate(trial.fn));
    const selection = { namespace, labelSelector: `functionUid=${candidate.metadata.uid}` };
    const inspect = async (pods: readonly Pod[]): Promise<void> => {
      const crashed = pods.find(crashOf);
      if (crashed) throw new UserError(`${crashOf(crashed)}\n${excerptOf(await logOf(cluster, crashed))}`);
    };
    try {
      await whileStarting(fission, candidate, (outcome) => {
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
    return pod ? checkHealth(fission, pod, trial) : { stage: "load", detail: "The container did not stay ready." };
  });
}
