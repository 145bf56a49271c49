import { expect } from "vitest";
import { readValue } from "../../../src/cluster/background/state";
import { sessionOf } from "../../cluster/seed";
import { ref } from "../../local/fixture";
import { endOf } from "../../support/background";
import type { Example, Scenario } from "../example";

export async function place(example: Example, id: string, quantity: number): Promise<string> {
  const { status, body } = await example.post({ id, sku: `tea-${id}`, quantity });
  expect(status).toBe(202);
  return body.run;
}

export async function paymentFor({ fixture }: Example, id: string): Promise<unknown> {
  const charge = await fixture.api.get("Function", ref("orders-charge"));
  return JSON.parse(String(await readValue(sessionOf(fixture), charge!, `order/${id}`)));
}

/** The data outlasts a destroy, so each run of the test has orders of its own. */
const [GOOD, LARGE, LATER] = [1, 2, 3].map(() => crypto.randomUUID());

export const scenario: Scenario = {
  async call(example) {
    const { fixture } = example;
    for (const quantity of [6, 6]) {
      const run = await endOf(fixture, await place(example, GOOD, quantity));
      expect(run).toMatchObject({ phase: "Succeeded", output: { payment: { cents: 2700 } } });
      expect(run.steps.map(({ name }) => name)).toEqual(["charge", "reserve", "email"]);
    }
    const failed = await endOf(fixture, await place(example, LARGE, 50));
    expect(failed.phase).toBe("Failed");
    expect(failed.steps.map(({ name, outcome }) => `${name} ${outcome}`)).toEqual([
      "charge succeeded",
      "reserve failed",
      "refund succeeded",
      "fail failed",
    ]);
    expect(await paymentFor(example, LARGE)).toEqual({ cents: 22_500, status: "refunded" });
  },

  change(example) {
    example.edit("src/steps.ts", "PRICE_CENTS = 450", "PRICE_CENTS = 500");
  },

  async callChanged(example) {
    await endOf(example.fixture, await place(example, LATER, 1));
    expect(await paymentFor(example, LATER)).toEqual({ cents: 500, status: "charged" });
    expect(await paymentFor(example, GOOD)).toEqual({ cents: 2700, status: "charged" });
  },
};
