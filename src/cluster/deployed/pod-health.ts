/** What a function's running pods tell: that one has crashed, or holds a Secret's earlier value. */
import { executorOf } from "../../fission/components/workloads";
import { ignoring } from "../api/errors";
import type { Metadata, Pod } from "../api/objects";
import { excerptOf } from "../loading/load-failure";
import { crashOf, logOf, mainContainerOf } from "../pods";
import type { Session } from "../session";
import type { FissionFunction } from "./functions";

export interface PodHealth {
  /** How it ended, and the end of its log. */
  readonly crash?: string;
  /** The Secrets that have changed since a pod read its variables from them. */
  readonly staleSecrets?: string[];
}

function secretsReadBy({ spec }: Pod): string[] {
  return (spec?.containers ?? []).flatMap(({ env = [], envFrom = [] }) => [
    ...env.flatMap(({ valueFrom }) => valueFrom?.secretKeyRef?.name ?? []),
    ...envFrom.flatMap(({ secretRef }) => secretRef?.name ?? []),
  ]);
}

function startOf(pod: Pod): string | undefined {
  return pod.status?.containerStatuses?.find(({ name }) => name === mainContainerOf(pod))?.state?.running?.startedAt;
}

/** The last write by anyone who manages some of its data. */
function lastChangeOf({ creationTimestamp = "", managedFields = [] }: Metadata): string {
  const writes = managedFields.filter(({ fieldsV1 = {} }) => "f:data" in fieldsV1 || "f:stringData" in fieldsV1);
  return [creationTimestamp, ...writes.map(({ time = "" }) => time)].sort().at(-1)!;
}

/** By function name. `pods` are those of the namespace's functions and pools. */
export async function readPodHealth(
  { cluster, namespace }: Session,
  functions: readonly FissionFunction[],
  pods: readonly Pod[],
): Promise<Map<string, PodHealth>> {
  const reader = pods.find((pod) => secretsReadBy(pod).length > 0);
  const listing = reader && cluster.listMetadata("Secret", { namespace: reader.metadata.namespace });
  const secrets = (await listing?.catch(ignoring("forbidden"))) ?? [];
  const changedAt = new Map(secrets.map((secret) => [secret.name, lastChangeOf(secret)]));
  const staleIn = (pod: Pod): string[] => {
    const start = startOf(pod);
    return secretsReadBy(pod).filter((name) => start && (changedAt.get(name) ?? "") > start);
  };

  const entries = functions.map(async (fn): Promise<[string, PodHealth]> => {
    const own = pods.filter(({ metadata }) => metadata.labels?.functionUid === fn.metadata.uid);
    // The next cold start takes one of these.
    const idle = pods.filter(
      ({ metadata: { labels = {} } }) =>
        executorOf(fn) === "poolmgr" &&
        labels.managed === "true" &&
        labels.environmentName === fn.spec.environment.name &&
        labels.environmentNamespace === namespace,
    );
    const stale = [...new Set([...own, ...idle].flatMap(staleIn))].sort();
    const crashed = own.find(crashOf);
    const log = crashed && (await logOf(cluster, crashed).catch(ignoring("forbidden")));
    const crash = crashed && `${crashOf(crashed)}\n${excerptOf(log ?? "")}`.trim();
    return [fn.metadata.name, { crash, staleSecrets: stale.length > 0 ? stale : undefined }];
  });
  return new Map(await Promise.all(entries));
}
