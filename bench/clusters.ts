/** Where a section of the benchmark runs. */
import which from "which";
import { connect } from "../src/cluster/api/client";
import { forward } from "../src/cluster/api/port-forward";
import { terraformEnv } from "../src/local/tools";
import type { BenchCluster, Fleet } from "./fleet";

export type RealCluster = BenchCluster & { readonly kubeconfig: string };

/** Deploys a fleet, measures it, and removes it. `measure` is told how long the deploy took. */
export async function deployed<T>(
  fleet: Fleet,
  cluster: string | BenchCluster,
  measure: (fleet: Fleet, seconds: number) => Promise<T>,
): Promise<T> {
  try {
    await fleet.prepare(cluster);
    return await measure(fleet, await fleet.deploy());
  } finally {
    if (typeof cluster !== "string") await fleet.destroy();
    await fleet.remove();
  }
}

export async function onRealCluster(work: (cluster: RealCluster) => Promise<void>): Promise<void> {
  const kubeconfig = process.env.FISSION_TEST_KUBECONFIG!;
  const env = { ...(await terraformEnv()), KUBE_CONFIG_PATH: kubeconfig };
  const router = await forward(connect({ kubeconfig }), {
    namespace: "fission",
    labelSelector: "svc=router",
    port: 8888,
  });
  await work({ kubeconfig, env, routerUrl: router.url, stop: async () => {} }).finally(() => router.close());
}

export const hasPeer = (): boolean => which.sync("fission", { nothrow: true }) !== null;

/** Runs `work` on the real cluster if there is one and a peer for it, else on local ones. */
export function onCluster(
  crdsDirectory: () => string,
  work: (cluster: string | RealCluster) => Promise<void>,
): Promise<void> {
  return hasPeer() && process.env.FISSION_TEST_KUBECONFIG ? onRealCluster(work) : work(crdsDirectory());
}
