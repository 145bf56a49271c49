/** Fission's Deployments whose pods elect a leader. */
import type { Cluster } from "../cluster/api/client";
import type { Metadata, Pod, Stored } from "../cluster/api/objects";
import { type Deployment, hasRolledOut, selectorOf } from "../cluster/pods";

const REVISION_ANNOTATION = "deployment.kubernetes.io/revision";

/** No probe tells a standby from a pod that is about to crash. */
const STEADY_MS = 5000;

const ELECTION_RULES = [
  { apiGroups: ["coordination.k8s.io"], resources: ["leases"], verbs: ["get", "create", "update"] },
  { apiGroups: [""], resources: ["events"], verbs: ["create", "patch"] },
];

function elects({ spec }: Deployment): boolean {
  const variables = spec?.template.spec?.containers[0]?.env ?? [];
  return variables.some(({ name, value }) => name === "LEADER_ELECTION_ENABLED" && value === "true");
}

/** Whether only its leader is ever ready. */
export function hasStandbys(deployment: Deployment): boolean {
  return elects(deployment) && deployment.spec?.template.spec?.containers[0]?.readinessProbe !== undefined;
}

/**
 * The pods hold their lease in Fission's own namespace, and the chart allows leases only in those that it serves. So
 * none would ever lead. The grant goes with its Deployment.
 */
export async function allowElection(cluster: Cluster, deployment: Stored<"Deployment">): Promise<void> {
  const { name, namespace, uid } = deployment.metadata;
  const ownerReferences = [{ apiVersion: "apps/v1", kind: "Deployment", name, uid }];
  const metadata = { name: `cdktf-fission-${name}-election`, namespace, ownerReferences };
  if (!elects(deployment)) {
    if (await cluster.delete("RoleBinding", metadata)) await cluster.delete("Role", metadata);
    return;
  }
  const account = deployment.spec?.template.spec?.serviceAccountName ?? "default";
  await cluster.apply("Role", { metadata, rules: ELECTION_RULES });
  await cluster.apply("RoleBinding", {
    metadata,
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name: metadata.name },
    subjects: [{ kind: "ServiceAccount", name: account, namespace }],
  });
}

function runsSteadily({ status }: Pod): boolean {
  const starts = status?.containerStatuses?.map(({ state }) => Date.parse(state?.running?.startedAt ?? "")) ?? [];
  return starts.length > 0 && starts.every((start) => Date.now() - start > STEADY_MS);
}

/** Whether the Deployment has only new pods: a leader, and standbys that run. */
export function isLed(deployment: Deployment, pods: readonly Pod[]): boolean {
  return hasRolledOut(deployment, 1) && pods.filter(runsSteadily).length >= (deployment.spec?.replicas ?? 0);
}

/**
 * Kubernetes ends the old pods once a new one is ready, and a new one is ready once the old leader has ended. So the
 * old ones are ended here, when a new one stands by.
 */
export async function handOver(cluster: Cluster, deployment: Deployment, pods: readonly Pod[]): Promise<void> {
  const { metadata, spec, status } = deployment;
  if ((status?.observedGeneration ?? 0) < (metadata.generation ?? 0)) return;
  const selection = { namespace: metadata.namespace, labelSelector: selectorOf(spec?.selector.matchLabels) };
  const isOwnedBy = (owner: Metadata, { ownerReferences }: Metadata): boolean =>
    ownerReferences?.[0]?.uid === owner.uid;
  const sets = (await cluster.list("ReplicaSet", selection)).filter((set) => isOwnedBy(metadata, set.metadata));
  const revision = metadata.annotations?.[REVISION_ANNOTATION];
  const current = sets.find((set) => set.metadata.annotations?.[REVISION_ANNOTATION] === revision);
  if (!current || !pods.some((pod) => isOwnedBy(current.metadata, pod.metadata) && runsSteadily(pod))) return;
  for (const set of sets) {
    if (set !== current && set.spec?.replicas)
      await cluster.patch("ReplicaSet", set.metadata, { spec: { replicas: 0 } });
  }
}
