/**
 * The step between an Environment's write and those of its pooled functions. Their old code has been checked with the
 * new settings, and their new code has never been with the old ones, which the pool's pods have until it has rolled.
 */
import type { Cluster } from "../cluster/api/client";
import type { Batch, Written } from "../contracts/step-inputs";
import { LiveObjects } from "../shipping/live-objects";
import { awaitPool } from "../shipping/serving/environments";

export async function awaitNewPool(cluster: Cluster, input: Batch<Written>): Promise<void> {
  const live = new LiveObjects(cluster);
  for (const { object, path, fissionNamespace } of Object.values(input.items)) {
    const environment = object && (await live.find("Environment", object.metadata));
    if (!environment || environment.metadata.generation === 1) continue;
    const fission = await live.fission({ namespace: object.metadata.namespace, fissionNamespace });
    await awaitPool(fission, environment, { path, ready: 0 });
  }
}
