/** How many pods a burst of callers starts, from cold. Only real Fission can say. */
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "../src/cluster/api/client";
import { Fleet } from "./fleet";
import { deployed, onRealCluster } from "./clusters";
import { expectThat, row, table } from "./report";

const [CALLERS, CALLS] = [20, 10];

async function burst({ routerUrl }: { routerUrl: string }): Promise<number> {
  const caller = async (): Promise<number> => {
    let failures = 0;
    for (let call = 0; call < CALLS; call++) {
      const response = await fetch(`${routerUrl}/fn0`);
      if ((await response.text()) !== "done") failures++;
    }
    return failures;
  };
  return (await Promise.all(Array.from({ length: CALLERS }, caller))).reduce((sum, each) => sum + each);
}

export function measureSharing(): Promise<void> {
  return onRealCluster(async (cluster) => {
    table(
      `${CALLERS} callers of a Node handler that waits 200 ms`,
      "requestsPerPod",
      "Pods",
      "Failed calls",
      "Seconds",
    );
    for (const requestsPerPod of [1, 50]) {
      const fleet = new Fleet("kubectl", 1, { requestsPerPod });
      const handler =
        'module.exports = async () => (await new Promise((go) => setTimeout(go, 200)), { status: 200, body: "done" });';
      fleet.write("fn0/main.js", handler);
      const [pods, failures] = await deployed(fleet, cluster, async () => {
        // The check has used a pod of the pool.
        await sleep(5000);
        const started = performance.now();
        const failed = await burst(cluster);
        const seconds = (performance.now() - started) / 1000;
        const api = connect({ kubeconfig: cluster.kubeconfig });
        const found = await api.list("Pod", { namespace: "default", labelSelector: "functionName=bench-fn0" });
        const { length } = found.filter(({ metadata }) => !metadata.deletionTimestamp);
        row(String(requestsPerPod), String(length), String(failed), seconds);
        return [length, failed];
      });
      if (requestsPerPod === 1) continue;
      expectThat("Pods for 20 callers with requestsPerPod: 50", pods || NaN, "at most", 3, "");
      expectThat("Their failed calls", failures, "at most", 0, "");
    }
  });
}
