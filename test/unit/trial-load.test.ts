import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { withTrialLoad } from "../../src/cluster/loading/trial-load";

const fn = {
  metadata: { name: "api" },
  spec: { environment: { name: "node" }, InvokeStrategy: { ExecutionStrategy: {} } },
};

const [PLACED, SKIPPED, REFUSED] = [
  "successfully placed",
  "requested file already exists at shared volume - skipping fetch",
  "error specializing pod",
];

/** An executor that loads every time. For each pod, its fetcher's messages, or null if another function has relabelled it. */
function outcomeWith(...pods: (string[] | null)[]) {
  const uids: string[] = [];
  const list = async (_: string, { labelSelector }: any) => {
    const index = uids.indexOf(labelSelector.split("=")[1]);
    return pods[index] ? [{ metadata: { name: `pod-${index}`, namespace: "default" } }] : [];
  };
  const open = async () => Readable.from(pods[uids.length - 1]!.map((msg) => `${JSON.stringify({ msg })}\n`));
  const fission: any = {
    cluster: { list, listMetadata: async () => [], server: { open } },
    setting: () => undefined,
    untap: async () => {},
    start: async ({ metadata }: any) => {
      await new Promise((resolve) => setTimeout(resolve, 5));
      uids.push(metadata.uid);
      return { status: 200, body: "10.0.0.1:8888" };
    },
  };
  return withTrialLoad(fission, fn as any, {}, (outcome) => ("pod" in outcome ? outcome.pod.metadata.name : outcome));
}

test("code is tried again when another function has taken its pod", async () => {
  expect(await outcomeWith(null, null, [PLACED])).toBe("pod-2");
  expect(await outcomeWith(null, null, null)).toEqual({ cause: expect.stringContaining("another function") });
});

test("code is tried again when its pod has fetched another function's too", async () => {
  expect(await outcomeWith([PLACED, SKIPPED], [PLACED, PLACED], [PLACED])).toBe("pod-2");
});

test("a pod that the executor has asked again after a failure is not taken for a shared one", async () => {
  expect(await outcomeWith([PLACED, REFUSED, SKIPPED])).toBe("pod-0");
});
