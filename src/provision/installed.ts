/** Readies a Helm release of Fission for an upgrade, and then waits until it takes objects, or says why it does not. */
import { UserError } from "../base/user-error";
import { until } from "../base/waiting";
import type { Cluster } from "../cluster/api/client";
import { ClusterError } from "../cluster/api/errors";
import type { Pod } from "../cluster/api/objects";
import { excerptOf } from "../cluster/loading/load-failure";
import { awaitDeployment, crashOf, type Deployment, hasRolledOut, logOf } from "../cluster/pods";
import type { InstalledInput } from "../contracts/step-inputs";
import { Credentials } from "./credentials";
import { allowElection, handOver, hasStandbys, isLed } from "./leaders";

/** A storage class needs less to make a volume. */
const VOLUME_PATIENCE_MS = 60_000;
const CRASHES = 2;

async function inspect(cluster: Cluster, subject: string, pod: Pod): Promise<void> {
  const { metadata, status } = pod;
  const unscheduled = status?.conditions?.find(({ type }) => type === "PodScheduled")?.message ?? "";
  if (
    unscheduled.includes("unbound immediate") &&
    Date.now() - Date.parse(metadata.creationTimestamp!) > VOLUME_PATIENCE_MS
  ) {
    throw new UserError(
      `${subject} gets no volume. Give the cluster a default storage class, or set persistence.enabled to false in values, with which a restart loses built and uploaded code.`,
    );
  }
  if (status?.containerStatuses?.some(({ restartCount, ready }) => !ready && restartCount >= CRASHES))
    throw new UserError(`${subject} cannot start. ${crashOf(pod)}\n${excerptOf(await logOf(cluster, pod))}`);
}

const WEBHOOK_PODS = "svc=webhook-service";

/** The API server may ask any pod of the webhook, so one answer says nothing of the others' certificates. */
async function restartStaleWebhooks(cluster: Cluster, namespace: string): Promise<void> {
  const pods = await cluster.listMetadata("Pod", { namespace, labelSelector: WEBHOOK_PODS });
  if (pods.length < 2) return;
  const secret = await cluster.get("Secret", { namespace, name: "fission-webhook-certs" });
  const writtenAt =
    (secret?.metadata.managedFields ?? [])
      .map(({ time = "" }) => time)
      .sort()
      .at(-1) ?? "";
  for (const pod of pods.filter(({ creationTimestamp = "" }) => creationTimestamp < writtenAt))
    await cluster.delete("Pod", pod);
}

/** Each upgrade gives the webhook a new certificate, which its running pod would take minutes to see. */
async function awaitWebhook(
  cluster: Cluster,
  { path, fissionNamespace: namespace, timeoutSeconds }: InstalledInput,
): Promise<void> {
  const metadata = { name: "cdktf-fission-probe", namespace };
  const probe = {
    metadata,
    spec: { environment: metadata, deployment: { type: "literal" as const, literal: "AA==" } },
  };
  let [problem, hasRestarted] = ["", false];
  const answers = await until(timeoutSeconds, async () => {
    try {
      return await cluster.apply("Package", probe, { dryRun: true });
    } catch (error) {
      if (!(error instanceof ClusterError) || error.reason === "forbidden") throw error;
      problem = error.message;
    }
    if (hasRestarted || !problem.includes("x509")) return undefined;
    hasRestarted = true;
    for (const pod of await cluster.listMetadata("Pod", { namespace, labelSelector: WEBHOOK_PODS }))
      await cluster.delete("Pod", pod);
    return undefined;
  });
  if (!answers) throw new UserError(`${path}: Fission takes no objects after ${timeoutSeconds} s. ${problem}`);
}

async function awaitPods(cluster: Cluster, { metadata }: Deployment, subject: string, seconds: number): Promise<void> {
  let latest: Deployment | undefined;
  let pods: readonly Pod[] = [];
  await awaitDeployment(cluster, {
    subject,
    seconds,
    find: async () => (latest = await cluster.get("Deployment", metadata)),
    isDone: (deployment) => (hasStandbys(deployment) ? isLed(deployment, pods) : hasRolledOut(deployment, Infinity)),
    inspect: async (found) => {
      pods = found;
      await Promise.all(pods.map((pod) => inspect(cluster, subject, pod)));
      if (latest && hasStandbys(latest)) await handOver(cluster, latest, pods);
    },
  });
}

export async function awaitInstallation(cluster: Cluster, input: InstalledInput): Promise<void> {
  const { path, release, moment, fissionNamespace: namespace, timeoutSeconds } = input;
  const deadline = Date.now() + 1000 * timeoutSeconds;
  const deployments = (await cluster.list("Deployment", { namespace })).filter(
    ({ metadata }) => metadata.annotations?.["meta.helm.sh/release-name"] === release,
  );
  const credentials = new Credentials(cluster, input);
  if (moment === "before") return credentials.hold(deployments);
  await credentials.restore(deployments);
  await restartStaleWebhooks(cluster, namespace);
  for (const deployment of deployments) await allowElection(cluster, deployment);
  for (const deployment of deployments) {
    const seconds = Math.max(1, Math.round((deadline - Date.now()) / 1000));
    await awaitPods(cluster, deployment, `${path}: Fission's ${deployment.metadata.name}`, seconds);
  }
  await awaitWebhook(cluster, input);
}
