import { expect } from "vitest";
import { eventually, ref } from "../../local/fixture";
import type { Example, Scenario } from "../example";

const BROKER_URL = "amqp://orders:not-a-real-password@127.0.0.1:1/";
/** A version with a tenth of the traffic misses all of these about once in 10^9 runs. */
const ORDERS = 200;

async function countVersions(example: Example): Promise<Record<string, number>> {
  const counts: Record<string, number> = {};
  for (let sent = 0; sent < ORDERS; sent++) {
    const { status, body } = await example.post({ item: "tea" });
    expect({ status, item: body.accepted }).toEqual({ status: 200, item: "tea" });
    counts[body.version] = (counts[body.version] ?? 0) + 1;
  }
  return counts;
}

export const scenario: Scenario = {
  async prepare(example) {
    example.variables = { rabbitmq_url: BROKER_URL };
  },

  async call(example) {
    const { stable = 0, candidate = 0 } = await countVersions(example);
    expect(candidate).toBeGreaterThan(0);
    expect(stable).toBeGreaterThan(candidate);
    expect((await example.post({})).status).toBe(400);

    // The local cluster has no KEDA to deliver a message, so this checks what KEDA would read.
    const { api } = example.fixture;
    expect((await api.get("MessageQueueTrigger", ref("events-queue")))?.spec).toMatchObject({
      messageQueueType: "rabbitmq",
      functionref: { name: "events-stable" },
      metadata: { queueName: "orders" },
      secret: "events-rabbitmq",
    });
    expect((await api.get("Secret", ref("events-rabbitmq")))?.data).toEqual({ host: btoa(BROKER_URL) });
    expect(example.transcript).not.toContain(BROKER_URL);
  },

  change(example) {
    example.edit("main.ts", "stable, weight: 90", "stable, weight: 0");
    example.edit("main.ts", "candidate, weight: 10", "candidate, weight: 100");
    example.edit("main.ts", "@every 1m", "@every 1s");
  },

  async callChanged(example) {
    expect(await countVersions(example)).toEqual({ candidate: ORDERS });
    const { lines } = example.fixture;
    const earlier = lines.length;
    await eventually(() =>
      expect(lines.slice(earlier)).toContain("events-heartbeat: heartbeat from events-heartbeat-schedule"),
    );
  },
};
