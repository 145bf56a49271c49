import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { emptyDescription } from "../../src/contracts/stack-description";
import { rememberedStacks, saveFrame } from "../../src/deploy/frame";
import { unseal } from "../../src/deploy/seal";
import { folder } from "../support/files";

test("a frame names a resource that must not be destroyed, and shows no secret to one who lacks the state", async () => {
  const cached = folder();
  const exec = { command: "login", args: ["--password", "hunter1"] };
  const config = {
    terraform: { backend: { http: { address: "https://me:hunter2@state.example.com/a@b", password: "hunter3" } } },
    provider: { kubernetes: [{ host: "${local.host}", token: "hunter4", exec }] },
    locals: { host: "https://cluster.example.com/hunter5" },
    resource: {
      kubernetes_secret_v1: { database: { data: { URL: "hunter6" }, lifecycle: { prevent_destroy: true } } },
    },
  };
  const stack = { name: "app", directory: "", config, dependencies: [], description: emptyDescription("app") };
  await saveFrame(cached, stack, "lineage");
  expect(fs.readFileSync(path.join(cached, "app.frame.json"), "utf8")).not.toContain("hunter");

  const [found] = await rememberedStacks(cached, folder());
  expect(found.guarded).toEqual(["kubernetes_secret_v1.database"]);
  expect(found.config).toEqual({ terraform: { backend: { http: { address: "https://state.example.com/a@b" } } } });
  expect(JSON.parse(unseal(found.providers!, "lineage")!)).toEqual({
    provider: { kubernetes: [{ host: "${local.host}", exec }] },
    locals: config.locals,
  });
  expect(unseal(found.providers!, "another")).toBeUndefined();
});
