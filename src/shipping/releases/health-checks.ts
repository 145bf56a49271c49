/** A function's present `healthCheck`, for `rollback` and `restart`. It may hold a credential, so it is in a Secret. */
import type { Cluster } from "../../cluster/api/client";
import type { Metadata, ObjectRef } from "../../cluster/api/objects";
import type { HealthRequest } from "../../contracts/step-inputs";
import { ownerReference } from "./kept-code";

const refOf = ({ name, namespace }: Metadata): ObjectRef => ({ name: `release-${name}-health-check`, namespace });

export async function readHealthCheck(cluster: Cluster, fn: Metadata): Promise<HealthRequest | undefined> {
  const { data, metadata } = (await cluster.get("Secret", refOf(fn))) ?? {};
  if (!data?.request || metadata?.ownerReferences?.[0]?.uid !== fn.uid) return undefined;
  return JSON.parse(Buffer.from(data.request, "base64").toString()) as HealthRequest;
}

export async function keepHealthCheck(cluster: Cluster, fn: Metadata, request?: HealthRequest): Promise<void> {
  if (!request) return void (await cluster.delete("Secret", refOf(fn)));
  if (JSON.stringify(await readHealthCheck(cluster, fn)) === JSON.stringify(request)) return;
  await cluster.overwriteSecret({
    metadata: { ...refOf(fn), ownerReferences: [ownerReference("Function", fn)] },
    stringData: { request: JSON.stringify(request) },
  });
}
