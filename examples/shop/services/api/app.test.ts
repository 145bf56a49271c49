import assert from "node:assert/strict";
import { test } from "node:test";
import { call } from "cdktf-fission/testing";
import app from "./app";

test("an order goes to the worker", async (context) => {
  const worker = context.mock.method(globalThis, "fetch", async () => Response.json({ id: 1 }, { status: 201 }));
  const { status, body } = await call(app, { path: "/orders", body: { item: "tea" } });
  assert.deepEqual([status, body], [201, { id: 1 }]);
  assert.equal(worker.mock.calls[0]?.arguments[1]?.body, '{"item":"tea","quantity":1}');
});

test("an order of nothing is refused", async () => {
  assert.equal((await call(app, { path: "/orders", body: { item: "tea", quantity: 0 } })).status, 400);
});
