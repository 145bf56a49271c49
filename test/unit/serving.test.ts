import { expect, test } from "vitest";
import { serve as serveStep } from "../../src/provision/rollout/serve";
import { clusterAt, readyPod, serve } from "./mock-cluster";

test("a deploy goes on to delete the old Environment only once no call waits for one of its pods", async () => {
  const pod = (name: string, labels: object) => ({
    ...readyPod(name),
    metadata: { name, namespace: "default", labels },
  });
  const pods = [pod("first", { environmentUid: "old" })];
  const deleted: string[] = [];
  let looks = 0;
  const list = (plural: string, selector: string): object[] => {
    if (selector === "svc=executor") return [readyPod("executor")];
    if (selector.startsWith("functionUid")) return pods;
    if (!selector.includes("environmentUid=old")) return [];
    if (plural === "deployments") return [{ metadata: { name: "pool" }, spec: { replicas: 1 } }];
    // The waiting call takes the pod that comes first.
    if (++looks === 2) pods.push(pod("second", { environmentUid: "old" }));
    return looks > 2 ? [pod("spare", {})] : [];
  };
  const objects: Record<string, object> = {
    api: {
      metadata: { uid: "fn" },
      spec: { environment: { name: "new" }, InvokeStrategy: { ExecutionStrategy: { ExecutorType: "poolmgr" } } },
    },
    new: { metadata: { uid: "new" }, spec: { version: 3 } },
  };
  const { url } = await serve((request, response) => {
    const { pathname, searchParams } = new URL(request.url!, "http://mock");
    const last = pathname.split("/").at(-1)!;
    if (request.method === "DELETE") deleted.push(last);
    response.end(
      JSON.stringify(objects[last] ?? { metadata: {}, items: list(last, searchParams.get("labelSelector") ?? "") }),
    );
  });
  await serveStep(clusterAt(url), {
    path: "app/api",
    name: "api",
    namespace: "default",
    fissionNamespace: "fission",
    waits: true,
  });
  expect(deleted.sort()).toEqual(["first", "second"]);
});
