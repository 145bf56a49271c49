import assert from "node:assert/strict";
import { test } from "node:test";
import { Testing } from "cdktf";
import { HelloGoStack } from "./main";

test("routes GET /greet to the function", () => {
  const synthesized = Testing.synth(new HelloGoStack(Testing.app(), "hello-go"), true);
  const spec = { relativeurl: "/greet", methods: ["GET"], functionref: { name: "hello-go-greet" } };
  assert.ok(Testing.toHaveResourceWithProperties(synthesized, "kubernetes_manifest", { manifest: { spec } }));
});
