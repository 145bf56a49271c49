/** Which functions cannot load their code, and why. Fission gives a Function no status for that. */
import pLimit from "p-limit";
import { executorOf, FETCHER } from "../../fission/components/workloads";
import { ClusterError, ignoring } from "../api/errors";
import { isReady, type Pod } from "../api/objects";
import { podNamespaceOf } from "../components/installation";
import { LiveFission } from "../components/live-fission";
import type { FissionFunction } from "../deployed/functions";
import { crashOf, isLeaving, logOf, stuckReasonOf } from "../pods";
import type { Session } from "../session";
import { excerptOf, fetcherErrorsOf, isOfRuntime, isRefused, loadErrorOf } from "./load-failure";
import { type DoubtfulLoad, LoadHistory } from "./load-history";
import { TRIAL_PERMISSIONS, withTrialLoad } from "./trial-load";

/** Each trial takes a pod from a pool that callers need too. */
const TRIALS = { atOnce: 2, most: 6, seconds: 20 };

/** The pods of one function fail alike. */
const PODS_READ = 3;

/** A failure from before then was of other code or settings. */
function lastWriteOf({ metadata }: FissionFunction): number {
  const writes = (metadata.managedFields ?? []).filter(({ subresource }) => !subresource);
  return Math.max(0, ...writes.map(({ time = "" }) => Date.parse(time) || 0));
}

class Investigation {
  private readonly inTurn = pLimit(TRIALS.atOnce);
  private trials = 0;

  constructor(
    private readonly session: Session,
    private readonly pods: readonly Pod[],
    private readonly history: LoadHistory,
  ) {}

  async causeFor(fn: FissionFunction): Promise<string | undefined> {
    const own = this.podsWith({ functionName: fn.metadata.name, functionNamespace: this.session.namespace });
    const isPooled = executorOf(fn) === "poolmgr";
    const pool = isPooled ? this.podsWith({ environmentName: fn.spec.environment.name, managed: "true" }) : [];
    // A pool that is stuck harms only a function that has no pod yet.
    const starting = isPooled ? ([...pool, ...own].some(isReady) ? [] : pool) : own.filter((pod) => !isReady(pod));
    for (const pod of starting.slice(0, PODS_READ)) {
      const cause = await this.whyNotStarting(pod).catch(ignoring("forbidden"));
      if (cause) return own.some(isReady) ? `${cause}\nThe function's other pods still serve.` : cause;
    }

    const doubt = this.history.doubtAbout(fn.metadata.name);
    if (!doubt || doubt.at < lastWriteOf(fn) || (!isPooled && own.some(isReady))) return undefined;
    for (const pod of own.slice(0, PODS_READ)) {
      const cause = await this.whyRefused(pod, isRefused).catch(ignoring("forbidden"));
      if (cause) return cause;
    }
    return doubt.error === undefined ? undefined : this.inTurn(() => this.loadAgain(fn, doubt));
  }

  private podsWith(labels: Readonly<Record<string, string>>): Pod[] {
    const wanted = Object.entries(labels);
    return this.pods.filter(({ metadata }) => wanted.every(([key, value]) => metadata.labels?.[key] === value));
  }

  /** Undefined for a pod that is only slow. */
  private async whyNotStarting(pod: Pod): Promise<string | undefined> {
    const crash = crashOf(pod);
    if (crash) return `${crash}\n${excerptOf(await logOf(this.session.cluster, pod))}`;
    return (await this.whyRefused(pod, (errors) => errors.length > 0)) ?? stuckReasonOf(pod);
  }

  private async whyRefused(pod: Pod, isFinal: (fetcherErrors: string[]) => boolean): Promise<string | undefined> {
    const { cluster } = this.session;
    if (!pod.spec?.containers.some(({ name }) => name === FETCHER)) return undefined;
    const errors = fetcherErrorsOf(await logOf(cluster, pod, FETCHER));
    if (!isFinal(errors)) return undefined;
    const last = errors.at(-1)!;
    return (isOfRuntime(last) && (await loadErrorOf(cluster, pod, await logOf(cluster, pod)))) || last;
  }

  /** The executor deletes a pod that it gave up on, and the cause with it. Undefined if the code loads now. */
  private async loadAgain(fn: FissionFunction, { error }: DoubtfulLoad): Promise<string | undefined> {
    if (++this.trials > TRIALS.most || executorOf(fn) === "container") return error;
    try {
      const fission = await LiveFission.find(this.session.cluster, this.session);
      await fission.require(TRIAL_PERMISSIONS);
      return await withTrialLoad(fission, fn, TRIALS, (outcome) =>
        "pod" in outcome ? undefined : (outcome.cause ?? error),
      );
    } catch (failure) {
      if (failure instanceof ClusterError) return error;
      throw failure;
    }
  }
}

/** Those of the namespace's functions and pools that are not leaving. None for someone who may not list them. */
export async function readFunctionPods(session: Session): Promise<Pod[]> {
  const selection = { namespace: await podNamespaceOf(session), labelSelector: "executorType" };
  const pods = await session.cluster.list("Pod", selection).catch(ignoring("forbidden"));
  return (pods ?? []).filter((pod) => !isLeaving(pod));
}

/** By function name. Code that nothing has tried to load yet is not known to be broken. */
export async function readLoadErrors(
  session: Session,
  functions: readonly FissionFunction[],
  pods: Promise<Pod[]>,
): Promise<Map<string, string>> {
  if (functions.length === 0) return new Map();
  const investigation = new Investigation(session, ...(await Promise.all([pods, LoadHistory.read(session)])));
  const causes = await Promise.all(functions.map((fn) => investigation.causeFor(fn)));
  return new Map(
    functions.flatMap(({ metadata }, index) => (causes[index] ? [[metadata.name, causes[index].trim()]] : [])),
  );
}
