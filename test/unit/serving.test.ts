import { expect, test, vi } from "vitest";
import { LiveFission } from "../../src/cluster/components/live-fission";
import { retireOldPods } from "../../src/shipping/serving/pool";
import { clusterAt, readyPod, serve } from "./mock-cluster";

const LOADED = { annotations: { functionResourceVersion: "1" } };

const pod = (name: string, metadata: object = LOADED) => ({
  ...readyPod(name),
  metadata: { name, namespace: "default", labels: { environmentUid: "old", executorType: "poolmgr" }, ...metadata },
});

const leaving = (secondsAgo: number) => ({
  deletionGracePeriodSeconds: 360,
  deletionTimestamp: new Date(Date.now() + 1000 * (360 - secondsAgo)).toISOString(),
});

/** Serves a function that has moved to another Environment. Returns the pods that the step deletes. */
async function deletedGiven(pods: () => object[], idlePods = () => [pod("spare")]): Promise<string[]> {
  const deleted: string[] = [];
  const list = (plural: string, selector: string): object[] => {
    if (selector === "svc=executor") return [readyPod("executor")];
    if (selector.startsWith("functionUid")) return pods();
    if (!selector.includes("environmentUid=old")) return [];
    return plural === "deployments" ? [{ metadata: { name: "pool" }, spec: { replicas: 1 } }] : idlePods();
  };
  const { url } = await serve((request, response) => {
    const { pathname, searchParams } = new URL(request.url!, "http://mock");
    const last = pathname.split("/").at(-1)!;
    if (request.method === "DELETE") deleted.push(last);
    response.end(JSON.stringify({ metadata: {}, items: list(last, searchParams.get("labelSelector") ?? "") }));
  });
  const fission = await LiveFission.find(clusterAt(url), { namespace: "default", fissionNamespace: "fission" });
  await retireOldPods(fission, { metadata: { uid: "fn" }, spec: {} } as any, { metadata: { uid: "new" } } as any);
  return deleted.sort();
}

test("a deploy goes on to delete the old Environment only once no call waits for one of its pods", async () => {
  const pods = [pod("first")];
  let looks = 0;
  const idlePods = () => {
    // The waiting call takes the pod that comes first.
    if (++looks === 2) pods.push(pod("second"));
    return looks > 2 ? [pod("spare")] : [];
  };
  expect(await deletedGiven(() => pods, idlePods)).toEqual(["first", "second"]);
});

test.each([
  ["is still loading the old code", {}],
  ["was deleted before it had loaded, which Fission keeps trying", leaving(5)],
])("a deploy waits for a call whose pod %s", async (_, metadata) => {
  let looks = 0;
  const pods = () => (++looks > 4 ? [pod("loaded")] : [pod("loading", metadata)]);
  expect(await deletedGiven(pods)).toEqual(["loaded"]);
});

test.each(["a pod", "its load"])(
  "a deploy waits for a call that waits for %s for as long as Fission does",
  async (wait) => {
    const start = Date.now();
    let seconds = 0;
    vi.spyOn(Date, "now").mockImplementation(() => start + 1000 * seconds);
    const isOver = () => (seconds += 25) > 100;
    const deleted =
      wait === "a pod"
        ? deletedGiven(
            () => [pod(seconds > 100 ? "late" : "first")],
            () => (isOver() ? [pod("spare")] : []),
          )
        : deletedGiven(() => [isOver() ? pod("late") : pod("loading", {})]);
    expect(await deleted).toEqual(["late"]);
  },
);

test("a deploy does not wait for a pod that Fission has given up on, or for a Deployment's", async () => {
  const others = [
    pod("failed", leaving(100)),
    pod("replica", { ...leaving(5), labels: { executorType: "newdeploy" } }),
  ];
  let looks = 0;
  expect(await deletedGiven(() => (++looks > 4 ? [pod("late")] : [pod("first"), ...others]))).toEqual(["first"]);
});
