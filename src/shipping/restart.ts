/** Gives functions new pods, which read their Secrets anew. */
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../base/user-error";
import { until } from "../base/waiting";
import { ignoring } from "../cluster/api/errors";
import type { Pod, Stored } from "../cluster/api/objects";
import type { LiveFission } from "../cluster/components/live-fission";
import { findFunction } from "../cluster/deployed/functions";
import { releasesOf } from "../cluster/deployed/releases";
import { isLeaving, selectorOf } from "../cluster/pods";
import type { Session } from "../cluster/session";
import { executorOf, RESTARTED_ANNOTATION } from "../fission/components/workloads";
import { LABELS } from "../fission/labels";
import { type Checked, Operation, type OperationOptions } from "./operation";
import { HEALTH_CHECK } from "./releases/changes";
import { readHealthCheck } from "./releases/health-checks";
import { awaitColdStarts, awaitIdlePod } from "./serving/cold-starts";
import { rollOutDeployment } from "./serving/deployment";
import { awaitPool, REACTION_SECONDS, readEnvironment } from "./serving/environments";
import { ROUTER_LAG_MS } from "./serving/routes";

type Fn = Stored<"Function">;

/** A pool's idle pods hold the variables of their start. They go one at a time, since other functions need the pool. */
async function renewPool(fission: LiveFission, name: string, path: string): Promise<void> {
  const { cluster, podNamespace: namespace } = fission;
  const environment = await readEnvironment(fission, name, path);
  const { uid: environmentUid = "" } = environment.metadata;
  const selection = { namespace, labelSelector: selectorOf({ environmentUid, managed: "true" }) };
  const listIdle = async (): Promise<Pod[]> => (await cluster.list("Pod", selection)).filter((pod) => !isLeaving(pod));
  for (const { metadata: old } of await listIdle()) {
    await until(REACTION_SECONDS, async () => {
      const pod = (await listIdle()).find(({ metadata }) => metadata.uid === old.uid);
      // With a conflict, the executor may just have given it to a function.
      return !pod || cluster.delete("Pod", old, pod.metadata).catch(ignoring("conflict"));
    });
    await awaitIdlePod(fission, environmentUid);
  }
  await awaitPool(fission, environment, { path });
}

/** A pod that is deleted still finishes the calls that it has. */
async function restartPooled(operation: Operation, fission: LiveFission, fn: Fn): Promise<void> {
  const { name } = fn.spec.environment;
  await operation.live.once(["renewed", name], () => renewPool(fission, name, fn.metadata.name));
  const pods = (await awaitColdStarts(fission, fn)).filter((pod) => !isLeaving(pod));
  await Promise.all(pods.map(({ metadata }) => fission.cluster.delete("Pod", metadata)));
  await sleep(ROUTER_LAG_MS);
}

async function restartDeployment(fission: LiveFission, fn: Fn): Promise<void> {
  const { cluster, podNamespace: namespace } = fission;
  const template = { metadata: { annotations: { [RESTARTED_ANNOTATION]: new Date().toISOString() } } };
  const labelSelector = selectorOf({ functionUid: fn.metadata.uid });
  for (const metadata of await cluster.listMetadata("Deployment", { namespace, labelSelector }))
    await cluster.patch("Deployment", metadata, { spec: { template } });
  await rollOutDeployment(fission, fn, { path: fn.metadata.name, waits: true });
}

async function checkedFor({ cluster }: Session, fn: Fn, { skipHealthCheck }: OperationOptions): Promise<Checked[]> {
  const [latest] = await releasesOf(cluster, fn);
  if (latest?.isVerified === false) return [];
  const isCalled = !skipHealthCheck && latest?.settings[HEALTH_CHECK];
  return [{ fn, healthCheck: isCalled ? await readHealthCheck(cluster, fn.metadata) : undefined }];
}

export async function restart(session: Session, names: readonly string[], options: OperationOptions): Promise<void> {
  const operation = new Operation(session, options);
  const functions = (await Promise.all(names.map((name) => findFunction(session, name)))) as Fn[];
  const job = functions.map(({ metadata }) => metadata.labels?.[LABELS.job]).find(Boolean);
  if (job) throw new UserError(`"${job}" is a Job. To run it again, raise its runId and deploy.`);
  const checked = await Promise.all(functions.map((fn) => checkedFor(session, fn, options)));
  await operation.check(checked.flat(), "No pod was replaced.", true);
  const fission = await operation.live.fission(session);
  await operation.forEach(functions, (fn) =>
    executorOf(fn) === "poolmgr" ? restartPooled(operation, fission, fn) : restartDeployment(fission, fn),
  );
}
