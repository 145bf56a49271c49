/** The values of a release, from Helm's own record. Unlike the app, it has those that came through the escape hatch. */
import { gunzipSync } from "node:zlib";
import type { Cluster } from "../cluster/api/client";

export type HelmValues = Readonly<Record<string, Readonly<Record<string, unknown>> | undefined>>;

/** Those given to its last revision. None if there is no such release. */
export async function readHelmValues(cluster: Cluster, namespace: string, release: string): Promise<HelmValues> {
  const records = await cluster.listMetadata("Secret", { namespace, labelSelector: `owner=helm,name=${release}` });
  const [last] = records.sort((a, b) => Number(b.labels?.version) - Number(a.labels?.version));
  const stored = last && (await cluster.get("Secret", last))?.data?.release;
  if (!stored) return {};
  const zipped = Buffer.from(Buffer.from(stored, "base64").toString(), "base64");
  return (JSON.parse(gunzipSync(zipped).toString()) as { config?: HelmValues }).config ?? {};
}
