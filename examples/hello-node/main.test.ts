import assert from "node:assert/strict";
import { test } from "node:test";
import { Testing } from "cdktf";
import { call } from "cdktf-fission/testing";
import { HelloNodeStack } from "./main";
import handler from "./src/slug";

test("routes GET /slug to the function", () => {
  const synthesized = Testing.synth(new HelloNodeStack(Testing.app(), "hello-node"), true);
  const spec = { relativeurl: "/slug", methods: ["GET"], functionref: { name: "hello-node-slug" } };
  assert.ok(Testing.toHaveResourceWithProperties(synthesized, "kubernetes_manifest", { manifest: { spec } }));
});

test("turns a title into a slug", async () => {
  const { body } = await call(handler, { path: "/slug?title=Hello+World" });
  assert.deepEqual(body, { slug: "hello-world" });
});
