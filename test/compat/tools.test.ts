import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { expect, test } from "vitest";
import * as fission from "../../constructs";
import { terraformEnv } from "../../src/local/tools";
import { eventually, useCluster } from "../local/fixture";
import { casesOf } from "../support/extra";
import { folder } from "../support/files";
import { inventory } from "../support/inventory";
import { type Definition, Project } from "../support/project";

const fixture = useCluster();
const ballast = randomBytes(300_000);

// Terraform with provider 2.38 is what every other test runs on.
const COMBINATIONS = {
  slow: [
    ["terraform", "3.1.0", "kubernetes"],
    ["tofu", "3.1.0", "kubectl"],
  ],
  extra: [
    ["terraform", "3.1.0", "kubectl"],
    ["tofu", "2.38.0", "kubernetes"],
  ],
} as const;

test.each(casesOf<readonly ["terraform" | "tofu", string, fission.Applier]>(COMBINATIONS))(
  "%s with provider %s and the %s applier builds, uploads, runs a Job and fails clearly",
  async (binary, providerVersion, applier) => {
    const id = `${binary}-${applier}`;
    const project = new Project(fixture.cluster, id, { applier, providerVersion, env: await terraformEnv({ binary }) });
    const app =
      (word: string, buildCommand?: string): Definition =>
      (stack) => {
        fission.configure(stack, { namespace: new fission.Tenant(stack, "tenant") });
        const environment = new fission.Environment(stack, "python", { runtime: fission.Runtime.PYTHON });
        const main = `import os\ndef main():\n    return "${word}" + os.environ.get("TAIL", "")\n`;
        const large = fission.Code.fromDirectory(folder({ "main.py": main, ballast }));
        const job = new fission.Job(stack, "job", { environment, code: large });
        const code = fission.Code.fromInline(main, "main.py");
        const api = new fission.Function(stack, "api", {
          environment,
          code,
          build: true,
          buildCommand,
          secretEnv: { TAIL: `+${job.result}` },
        });
        api.addRoute(`/${id}`);
      };

    for (const word of ["one", "two"]) {
      await project.deploy(app(word));
      await eventually(async () => expect(await fixture.text(`/${id}`)).toBe(`${word}+${word}`));
    }
    await project.expectEmptyPlan();
    const lock = fs.readFileSync(`${project.stackDirectory}/.terraform.lock.hcl`, "utf8").replace(/\s+/g, " ");
    const registry = binary === "tofu" ? "opentofu.org" : "terraform.io";
    expect(lock).toContain(`${registry}/hashicorp/kubernetes" { version = "${providerVersion}"`);

    expect(await project.failToDeploy(app("two", "false"))).toContain("the build failed");
    await project.destroy();
    expect(await inventory(fixture.api, id)).toEqual([]);
  },
);
