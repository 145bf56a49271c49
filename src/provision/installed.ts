/** Waits until a Helm release of Fission runs and takes objects, or says why it does not. */
import type { Cluster } from "../cluster/client";
import { ClusterError } from "../cluster/errors";
import { excerptOf } from "../cluster/load-failure";
import type { Pod } from "../cluster/objects";
import { awaitDeployment, crashOf, hasRolledOut, logOf } from "../cluster/pods";
import type { InstalledInput } from "../step-inputs";
import { UserError } from "../user-error";
import { until } from "../waiting";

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
    for (const pod of await cluster.listMetadata("Pod", { namespace, labelSelector: "svc=webhook-service" }))
      await cluster.delete("Pod", pod);
    return undefined;
  });
  if (!answers) throw new UserError(`${path}: Fission takes no objects after ${timeoutSeconds} s. ${problem}`);
}

export async function awaitInstallation(cluster: Cluster, input: InstalledInput): Promise<void> {
  const { path, release, fissionNamespace: namespace, timeoutSeconds } = input;
  const deadline = Date.now() + 1000 * timeoutSeconds;
  for (const metadata of await cluster.listMetadata("Deployment", { namespace })) {
    if (metadata.annotations?.["meta.helm.sh/release-name"] !== release) continue;
    const subject = `${path}: Fission's ${metadata.name}`;
    await awaitDeployment(cluster, {
      subject,
      seconds: Math.max(1, Math.round((deadline - Date.now()) / 1000)),
      find: () => cluster.get("Deployment", metadata),
      isDone: (deployment) => hasRolledOut(deployment, Infinity),
      inspect: async (pods) => void (await Promise.all(pods.map((pod) => inspect(cluster, subject, pod)))),
    });
  }
  await awaitWebhook(cluster, input);
}
