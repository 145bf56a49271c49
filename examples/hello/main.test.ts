import assert from "node:assert/strict";
import { test } from "node:test";
import { Testing } from "cdktf";
import { HelloStack } from "./main";

test("routes GET /hello to the function", () => {
  const synthesized = Testing.synth(new HelloStack(Testing.app(), "hello"), true);
  const spec = { relativeurl: "/hello", methods: ["GET"], functionref: { name: "hello-hello" } };
  assert.ok(Testing.toHaveResourceWithProperties(synthesized, "kubernetes_manifest", { manifest: { spec } }));
});
