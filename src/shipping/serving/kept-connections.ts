/**
 * Fission's router keeps its connections to a Deployment's pods open, and an old pod lingers for its whole grace
 * period. Under steady calls the old code would answer for all that time, and ending the pod would lose a call.
 * So the pods are made to hang up, for as long as their own tables of sockets show a caller.
 */
import { setTimeout as sleep } from "node:timers/promises";
import { ClusterError } from "../../cluster/api/errors";
import { isReady, type Pod } from "../../cluster/api/objects";
import { internalPortOf } from "../../cluster/components/invoke";
import type { LiveFission } from "../../cluster/components/live-fission";
import type { FissionFunction } from "../../cluster/deployed/functions";
import { isLeaving, mainContainerOf } from "../../cluster/pods";
import { readPeers } from "../../cluster/sockets";
import { WAITING } from "../../contracts/step-inputs";
import { ROUTER_LABELS } from "../../fission/components/services";
import { RUNTIME_PORT } from "../../fission/components/workloads";
import { DEFAULTS } from "../../fission/defaults";
import { Release } from "../../fission/releases";
import { hangUp } from "./hang-up";

/** How long kube-proxy goes on sending new connections to a pod that is leaving. */
const ENDPOINT_LAG_MS = 2000;
const LOOK_EVERY_MS = 1000;

/** A router of an unknown release is taken to keep them. */
export function keepsConnections(router: Pod, release: Release = Release.NEWEST): boolean {
  const { env = [] } = router.spec?.containers[0] ?? {};
  const isOff = env.some(({ name, value }) => name === "ROUTER_ROUND_TRIP_DISABLE_KEEP_ALIVE" && value === "true");
  return !isOff && internalPortOf(router) !== undefined && release.has("keptConnections");
}

function isRunning(pod: Pod): boolean {
  return Boolean(pod.status?.containerStatuses?.find(({ name }) => name === mainContainerOf(pod))?.state?.running);
}

/** After this long, each call that is under way has ended and left its connection idle. */
function longestCallSeconds({ spec }: FissionFunction, pod: Pod): number {
  if (!spec.streaming) return spec.functionTimeout || DEFAULTS.timeoutSeconds;
  return spec.streaming.maxDurationSeconds || (pod.metadata.deletionGracePeriodSeconds ?? 0);
}

class OldPods {
  private readonly since = Date.now();

  constructor(
    private readonly fission: LiveFission,
    private readonly fn: FissionFunction,
  ) {}

  /** Why one of them may still get a call, if one may. */
  async findHold(): Promise<string | undefined> {
    const selection = { namespace: this.fission.podNamespace, labelSelector: `functionUid=${this.fn.metadata.uid}` };
    const pods = (await this.fission.cluster.list("Pod", selection)).filter((pod) => isLeaving(pod) && isRunning(pod));
    return (await Promise.all(pods.map((pod) => this.holdOn(pod)))).find(Boolean);
  }

  private async holdOn(pod: Pod): Promise<string | undefined> {
    const container = mainContainerOf(pod);
    const port = pod.spec?.containers.find(({ name }) => name === container)?.ports?.[0]?.containerPort;
    try {
      const [peer] = await readPeers(this.fission.cluster, pod, container, port ?? RUNTIME_PORT);
      return peer && `${peer} is still connected to pod "${pod.metadata.name}".`;
    } catch (error) {
      if (!(error instanceof ClusterError)) throw error;
      const seconds = longestCallSeconds(this.fn, pod);
      if (Date.now() - this.since > 1000 * seconds + LOOK_EVERY_MS) return undefined;
      return `That takes ${seconds} s, the longest that a call can last, where their connections cannot be seen. ${error.message}`;
    }
  }
}

/** Ends once no call can reach a pod of the function that is leaving. At the latest, that is when the pod has gone. */
export async function dropKeptConnections(fission: LiveFission, fn: FissionFunction, path: string): Promise<void> {
  const selection = { namespace: fission.fissionNamespace, labelSelector: `application=${ROUTER_LABELS.application}` };
  const [pods, release] = await Promise.all([fission.cluster.list("Pod", selection), fission.release()]);
  const routers = pods.filter((pod) => isReady(pod) && keepsConnections(pod, release));
  await sleep(ENDPOINT_LAG_MS);
  const old = new OldPods(fission, fn);
  const hold = routers.length > 0 && (await old.findHold());
  if (!hold) return;
  console.log(`${path}${WAITING}the old pods get no calls. ${hold}`);

  const stop = new AbortController();
  const watch = async (): Promise<void> => {
    do await sleep(LOOK_EVERY_MS);
    while (!stop.signal.aborted && (await old.findHold()));
  };
  const tasks = [watch(), ...routers.map((router) => hangUp(fission, router, fn.metadata.name, stop.signal))];
  await Promise.all(tasks.map((task) => task.finally(() => stop.abort())));
}
