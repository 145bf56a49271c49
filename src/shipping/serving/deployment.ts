/** Brings the Deployment of a function in line with its Function, where Fission would not. */
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { UserError } from "../../base/user-error";
import { until } from "../../base/waiting";
import { ClusterError, ignoring } from "../../cluster/api/errors";
import { type LiveFission, whileStarting } from "../../cluster/components/live-fission";
import type { FissionFunction } from "../../cluster/deployed/functions";
import { awaitDeployment, type Deployment, hasRolledOut, isLeaving } from "../../cluster/pods";
import { executorOf, functionSelector } from "../../fission/components/workloads";
import { POD_SECONDS, REACTION_SECONDS, readEnvironment } from "./environments";
import { dropKeptConnections } from "./kept-connections";
import { hasFunction } from "./templates";

/** Fission updates a Deployment within moments, or never. */
const UPDATE_SECONDS = REACTION_SECONDS / 2;

/** After a failure Fission deletes the function's objects in the background, and would take a new Deployment along. */
const CLEAN_UP_MS = 1000;

const REPAIR_PERMISSIONS = [
  ...["patch", "delete"].map((verb) => ({ verb, group: "apps", resource: "deployments" })),
  ...["list", "delete"].map((verb) => ({ verb, group: "apps", resource: "replicasets" })),
  { verb: "patch", group: "", resource: "services" },
  { verb: "delete", group: "autoscaling", resource: "horizontalpodautoscalers" },
];

class FunctionDeployment {
  private readonly selection: { namespace: string; labelSelector: string };

  constructor(
    private readonly fission: LiveFission,
    private readonly fn: FissionFunction,
    private readonly path: string,
  ) {
    this.selection = { namespace: fission.podNamespace, labelSelector: `functionUid=${fn.metadata.uid}` };
  }

  readonly find = async (): Promise<Deployment | undefined> =>
    (await this.fission.cluster.list("Deployment", this.selection)).find((each) => !isLeaving(each));

  /**
   * The Deployment, if Fission will never update it: its selector would have to change, as after a change of labels
   * or of Environment, its autoscaler was refused first, as for a minScale of 0, or it has never had a ready pod.
   */
  async findStuck(): Promise<Deployment | undefined> {
    const { fission, fn, path } = this;
    const environment =
      executorOf(fn) === "container" ? undefined : await readEnvironment(fission, fn.spec.environment.name, path);
    const deployment = await this.find();
    if (!deployment || !isDeepStrictEqual(deployment.spec?.selector.matchLabels, functionSelector(fn, environment)))
      return deployment;
    const isUpdated = await until(UPDATE_SECONDS, async () => hasFunction((await this.find()) ?? deployment, fn.spec));
    return isUpdated ? undefined : deployment;
  }

  /** Has Fission make the Deployment afresh. Its pods stay, and serve beside the new ones until those are ready. */
  async remake({ metadata, spec }: Deployment): Promise<void> {
    const { fission, fn } = this;
    const { cluster } = fission;
    await fission.require(REPAIR_PERMISSIONS).catch((error: unknown) => {
      if (!(error instanceof ClusterError)) throw error;
      throw new UserError(
        `${this.path}: Fission cannot update this function's Deployment, so the old code still answers. To replace it: ${error.message}`,
      );
    });
    const dropped = Object.fromEntries(Object.keys(spec?.selector.matchLabels ?? {}).map((key) => [key, null]));
    const selector = { ...dropped, functionUid: fn.metadata.uid };
    await cluster.patch("Service", metadata, { spec: { selector } }).catch(ignoring("not-found"));
    await cluster.delete("HorizontalPodAutoscaler", metadata);
    await cluster.delete("Deployment", metadata, { uid: metadata.uid, propagationPolicy: "Orphan" });
    await until(POD_SECONDS, async () =>
      (await cluster.listMetadata("Deployment", this.selection)).every(({ uid }) => uid !== metadata.uid),
    );
    await this.create(spec?.replicas);
  }

  /** Fission makes a Deployment by itself for a new Function, and otherwise when the function is asked for. */
  async create(replicas: number = 0): Promise<void> {
    let refusal = "";
    // While Fission still waits for a first Deployment that never got ready, a request only shares that failure.
    const isMade = await until(3 * REACTION_SECONDS, () =>
      whileStarting(this.fission, this.fn, async (outcome) => {
        await until(3 * REACTION_SECONDS, async () => outcome() ?? (await this.find()));
        const made = await this.find();
        refusal = outcome()?.body ?? "";
        if (!made) return sleep(CLEAN_UP_MS, false);
        await this.scaleUp(made, replicas);
        // The autoscaler is made last, and only if the request is still open.
        await this.awaitPods(() => outcome() !== undefined);
        return true;
      }),
    );
    if (!isMade) throw new UserError(`${this.path}: Fission made no Deployment for the function. ${refusal}`);
  }

  private async scaleUp({ metadata, spec }: Deployment, replicas: number): Promise<void> {
    const wanted = Math.min(replicas, this.fn.spec.InvokeStrategy.ExecutionStrategy.MaxScale ?? 1);
    if (wanted > (spec?.replicas ?? 0))
      await this.fission.cluster.patch("Deployment", metadata, { spec: { replicas: wanted } });
  }

  async awaitPods(also: () => boolean = () => true): Promise<void> {
    const { SpecializationTimeout = 0 } = this.fn.spec.InvokeStrategy.ExecutionStrategy;
    const isDone = (deployment: Deployment): boolean => also() && hasRolledOut(deployment, Infinity);
    const subject = `${this.path}: the function's new Deployment`;
    await awaitDeployment(this.fission.cluster, {
      subject,
      seconds: POD_SECONDS + SpecializationTimeout,
      find: this.find,
      isDone,
    });
  }

  /** Removes the pods that a remade Deployment left, in this deploy or in one that was interrupted. */
  async removeOrphans(): Promise<void> {
    const { cluster } = this.fission;
    const sets = (await cluster.listMetadata("ReplicaSet", this.selection).catch(ignoring("forbidden"))) ?? [];
    const orphans = sets.filter(({ ownerReferences = [] }) => ownerReferences.length === 0);
    for (const metadata of orphans) await cluster.delete("ReplicaSet", metadata);
    await until(REACTION_SECONDS, async () => {
      const pods = await cluster.list("Pod", this.selection);
      const owners = pods.filter((pod) => !isLeaving(pod)).map(({ metadata }) => metadata.ownerReferences?.[0]?.uid);
      return !orphans.some(({ uid }) => owners.includes(uid));
    });
  }

  async hasLeavingPods(): Promise<boolean> {
    return (await this.fission.cluster.list("Pod", this.selection)).some(isLeaving);
  }
}

export async function rollOutDeployment(
  fission: LiveFission,
  fn: FissionFunction,
  { path, waits }: { readonly path: string; readonly waits: boolean },
): Promise<void> {
  const deployment = new FunctionDeployment(fission, fn, path);
  const stuck = await deployment.findStuck();
  if (stuck) await deployment.remake(stuck);
  else if (!waits) return;
  else if (!(await deployment.find())) await deployment.create();
  await deployment.awaitPods();
  await deployment.removeOrphans();
  if (await deployment.hasLeavingPods()) await dropKeptConnections(fission, fn, path);
}
