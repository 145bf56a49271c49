import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { test } from "node:test";
import { call } from "cdktf-fission/testing";
import { handler } from "./webhook";

process.env.WEBHOOK_KEY = "key";

const BODY = '{ "orderId":  7 }';
const headers = {
  "content-type": "application/json",
  "x-signature": createHmac("sha256", "key").update(BODY).digest("hex"),
};

test("a signed payment marks its order", async (context) => {
  const worker = context.mock.method(globalThis, "fetch", async () => Response.json({ paid: true }));
  assert.equal((await call(handler, { headers, body: BODY })).status, 200);
  assert.match(String(worker.mock.calls[0]?.arguments[0]), /\/orders\/7$/);
});

test("the same JSON in other bytes is refused", async () => {
  assert.equal((await call(handler, { headers, body: '{"orderId":7}' })).status, 401);
});
