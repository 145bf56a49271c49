import { expect, test } from "vitest";
import { withTrialLoad } from "../../src/cluster/loading/trial-load";

const fn = {
  metadata: { name: "api" },
  spec: { environment: { name: "node" }, InvokeStrategy: { ExecutionStrategy: {} } },
};

/** An executor that loads every time, and whose first `lost` pods another function has relabelled. */
function executorLosing(lost: number): any {
  const uids: string[] = [];
  const list = async (_: string, { labelSelector }: any) =>
    uids.slice(lost).includes(labelSelector.split("=")[1]) ? [{ metadata: { name: "pod" } }] : [];
  return {
    cluster: { list, listMetadata: async () => [], podLog: async () => "" },
    setting: () => undefined,
    untap: async () => {},
    start: async ({ metadata }: any) => {
      await new Promise((resolve) => setTimeout(resolve, 5));
      uids.push(metadata.uid);
      return { status: 200, body: "10.0.0.1:8888" };
    },
  };
}

test("code is tried again when the executor has given its pod to another function too", async () => {
  const outcomeWith = (lost: number) => withTrialLoad(executorLosing(lost), fn as any, {}, (outcome) => outcome);
  expect(await outcomeWith(2)).toMatchObject({ pod: { metadata: { name: "pod" } } });
  expect(await outcomeWith(3)).toEqual({ cause: expect.stringContaining("another function") });
});
