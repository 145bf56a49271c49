import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { rememberedStacks, saveFrame } from "../../src/deploy/frame";
import { emptyDescription } from "../../src/stack-description";
import { folder } from "../support/files";

test("a frame names a resource that must not be destroyed, and holds none of its values and no credential", async () => {
  const cached = folder();
  const config = {
    provider: { kubernetes: [{ host: "https://cluster.example.com", token: "hunter1" }] },
    resource: {
      kubernetes_secret_v1: { database: { data: { URL: "hunter2" }, lifecycle: { prevent_destroy: true } } },
    },
  };
  await saveFrame(cached, {
    name: "app",
    directory: "",
    config,
    dependencies: [],
    description: emptyDescription("app"),
  });
  expect(fs.readFileSync(path.join(cached, "app.frame.json"), "utf8")).not.toContain("hunter");
  expect(await rememberedStacks(cached, folder())).toMatchObject([
    {
      guarded: ["kubernetes_secret_v1.database"],
      config: { provider: { kubernetes: [{ host: "https://cluster.example.com" }] } },
    },
  ]);
});
