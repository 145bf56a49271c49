/** An Environment's pool of idle pods. */
import { isDeepStrictEqual } from "node:util";
import { UserError } from "../../base/user-error";
import { until } from "../../base/waiting";
import { ignoring } from "../../cluster/api/errors";
import type { ObjectOf } from "../../cluster/api/objects";
import type { LiveFission } from "../../cluster/components/live-fission";
import { awaitDeployment, type Deployment, hasRolledOut, isLeaving, selectorOf } from "../../cluster/pods";
import { lostLabels, poolSelector, poolSizeOf } from "../../fission/components/workloads";
import { Release } from "../../fission/releases";
import { hasEnvironment } from "./templates";

export type Environment = ObjectOf<"Environment">;

/** How long Fission's controllers may take to act on a write. */
export const REACTION_SECONDS = 10;

/** How long Fission itself waits for a pool's pod, which may have an image to pull. */
export const POD_SECONDS = 300;

export async function readEnvironment(fission: LiveFission, name: string, path: string): Promise<Environment> {
  const environment = await fission.cluster.get("Environment", { name, namespace: fission.namespace });
  if (environment) return environment;
  throw new UserError(
    `${path}: there is no Environment "${name}" in namespace "${fission.namespace}". Deploy it first.`,
  );
}

/** Changes the spec and not its meaning, since Fission's controllers overlook any other write. */
export async function touch({ cluster }: LiveFission, { metadata, spec }: Environment): Promise<void> {
  const change = spec.allowAccessToExternalNetwork
    ? {
        allowedFunctionsPerContainer:
          spec.allowedFunctionsPerContainer === "single" ? null : (spec.allowedFunctionsPerContainer ?? "single"),
      }
    : { allowAccessToExternalNetwork: spec.allowAccessToExternalNetwork === false ? null : false };
  // With a conflict, another step has done it.
  const patch = { metadata: { resourceVersion: metadata.resourceVersion }, spec: change };
  await cluster.patch("Environment", metadata, patch).catch(ignoring("conflict"));
}

export async function findPool(fission: LiveFission, environmentUid = ""): Promise<Deployment | undefined> {
  const labelSelector = selectorOf({ environmentUid, executorType: "poolmgr" });
  const pools = await fission.cluster.list("Deployment", { namespace: fission.podNamespace, labelSelector });
  // Code in an OCI image has a pool of its own, which a label tells apart.
  return pools.find((pool) => !isLeaving(pool) && !Object.keys(pool.metadata.labels ?? {}).includes("ociImageHash"));
}

function hasLabels(pool: Deployment, environment: Environment): boolean {
  return isDeepStrictEqual(pool.spec?.selector.matchLabels, poolSelector(environment));
}

/** After an Environment's labels have changed, Fission's every update of its pool is refused. */
async function reselect(fission: LiveFission, environment: Environment, pool: Deployment): Promise<void> {
  const { cluster } = fission;
  await fission.require(["create", "delete"].map((verb) => ({ verb, group: "apps", resource: "deployments" })));
  const labels = poolSelector(environment);
  const { name, namespace, annotations, ownerReferences, uid } = pool.metadata;
  if (!(await cluster.delete("Deployment", pool.metadata, { uid }).catch(ignoring("conflict")))) return;
  const template = { ...pool.spec!.template, metadata: { ...pool.spec!.template.metadata, labels } };
  const spec = { replicas: 0, selector: { matchLabels: labels }, template };
  await cluster.create("Deployment", { metadata: { name, namespace, labels, annotations, ownerReferences }, spec });
  await touch(fission, environment);
}

/** Before 1.25 the executor sees only pods with the pool's first labels, so a pool without them would serve nothing. */
async function followLabels(
  fission: LiveFission,
  environment: Environment,
  pool: Deployment,
  subject: string,
): Promise<void> {
  const lost = lostLabels(pool.spec?.selector.matchLabels ?? {}, environment);
  if (lost.length === 0 || (await fission.release())?.has("relabelledPools"))
    return reselect(fission, environment, pool);
  if (hasEnvironment(pool, environment.spec)) return;
  throw new UserError(
    `${subject} keeps its old settings, since Fission before ${Release.firstWith("relabelledPools").name} cannot update a pool whose labels have changed. ` +
      `Restore the labels ${lost.join(", ")}, or give the Environment another name.`,
  );
}

export interface PoolWait {
  readonly path: string;
  /** The Environment that messages name, if this one stands in for another. */
  readonly shownAs?: string;
  /** How many idle pods must be ready. @default 1 */
  readonly ready?: number;
}

/** Waits until the pool has no pod with the Environment's earlier settings. A pool of 0 has none. */
export async function awaitPool(fission: LiveFission, environment: Environment, wait: PoolWait): Promise<void> {
  if (poolSizeOf(environment.spec) === 0) return;
  const { path, shownAs = environment.metadata.name, ready = 1 } = wait;
  const subject = `${path}: the pool of Environment "${shownAs}"`;
  const find = (): Promise<Deployment | undefined> => findPool(fission, environment.metadata.uid);
  const pool = await until(3 * REACTION_SECONDS, find);
  if (!pool)
    throw new UserError(`${subject} does not exist. Check that Fission serves its namespace: npx cdktf-fission doctor`);
  const hasSettings = (each?: Deployment): boolean =>
    each !== undefined && each.spec?.replicas !== 0 && hasEnvironment(each, environment.spec);
  if (hasLabels(pool, environment) && hasSettings(pool) && hasRolledOut(pool, ready)) return;
  if (!hasLabels(pool, environment)) await followLabels(fission, environment, pool, subject);
  await until(REACTION_SECONDS, async () => hasSettings(await find()));
  await awaitDeployment(fission.cluster, {
    subject,
    seconds: POD_SECONDS,
    find,
    isDone: (each) => hasRolledOut(each, ready),
  });
}
