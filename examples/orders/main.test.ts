import assert from "node:assert/strict";
import { test } from "node:test";
import { call, fakeState } from "cdktf-fission/testing";
import { charge, reserve } from "./src/steps";

test("an order that comes twice is charged once", async () => {
  const state = fakeState();
  for (const quantity of [2, 3]) await call(charge, { state, body: { id: "a", sku: "tea", quantity } });
  assert.deepEqual(await state.get("order/a"), { cents: 900, status: "charged" });
});

test("two orders at once cannot both get the last of the stock", async () => {
  const state = fakeState();
  const answers = await Promise.all(
    ["a", "b"].map((id) => call(reserve, { state, body: { id, sku: "tea", quantity: 6 } })),
  );
  assert.deepEqual(answers.map(({ status }) => status).sort(), [200, 422]);
});
