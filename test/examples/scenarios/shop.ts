import { createHmac } from "node:crypto";
import { expect } from "vitest";
import { ref } from "../../local/fixture";
import { succeed } from "../../support/terraform";
import type { Example, Scenario } from "../example";
import { startPostgres } from "../postgres";

const order = (example: Example, body: object) =>
  example.call("/orders", { method: "POST", body: JSON.stringify(body) });

export const scenario: Scenario = {
  stack: "shop-staging",

  async prepare(example) {
    await succeed(example.run("npm", "test"));
    const { host, port, database, user, password, stop } = await startPostgres();
    example.onFinished(stop);
    const url = `postgresql://${user}:${encodeURIComponent(password)}@${host}:${port}/${database}`;
    const secret = { metadata: ref("shop-staging"), data: { "database-url": btoa(url), "webhook-key": btoa("key") } };
    await example.fixture.api.create("Secret", secret);
  },

  async call(example) {
    const placed = { id: 1, item: "tea", cents: 900, paid: false };
    expect(await order(example, { item: "tea", quantity: 2 })).toEqual({ status: 201, body: placed });
    expect((await order(example, { item: "gold" })).status).toBe(400);

    const body = '{ "orderId": 1 }';
    const pay = async (key: string) => {
      const headers = {
        "content-type": "application/json",
        "x-signature": createHmac("sha256", key).update(body).digest("hex"),
      };
      return (await example.call("", { method: "POST", headers, body }, "webhook")).status;
    };
    expect([await pay("wrong"), (await example.call("/orders/1")).body]).toEqual([401, placed]);
    expect([await pay("key"), (await example.call("/orders/1")).body]).toEqual([200, { ...placed, paid: true }]);
  },

  change: (example) => example.edit("libs/pricing/src/pricing/__init__.py", "450", "500"),

  async callChanged(example) {
    expect((await order(example, { item: "tea" })).body).toMatchObject({ id: 2, cents: 500 });
    // It is not the stack's, so no destroy would remove it.
    await example.fixture.api.delete("Secret", ref("shop-staging"));
  },
};
