/** `diff` and `deploy` run what `cdktf` runs. These stacks need no cluster. */
import { expect, onTestFinished, test } from "vitest";
import { packageFile } from "../../src/base/package-file";
import { terraformEnv } from "../../src/local/tools";
import { folder } from "../support/files";
import { cleanEnv, start, succeed } from "../support/terraform";
import { FakeProject } from "./fake-terraform";
import { Project } from "./project";

/** The app takes `body`, which can use `stack`. */
async function projectWith(body: string, settings: object = {}) {
  const project = new Project();
  onTestFinished(() => project.remove());
  project.write({
    "cdktf.json": JSON.stringify({ app: "node main.js", ...settings }),
    "main.js": `const cdktf = require("cdktf");
      const app = new cdktf.App();
      const stack = new cdktf.TerraformStack(app, "app");
      ${body}
      app.synth();`,
  });
  const env = cleanEnv({ ...(await terraformEnv()), HOME: project.directory, TMPDIR: folder() });
  const args = [packageFile("dist/src/cli/main.js"), "deploy", "--auto-approve"];
  const deploy = async (): Promise<string> =>
    (await succeed(start(process.execPath, args, project.directory, env).done)).output;
  return { project, deploy };
}

test("a local module deploys, and so does a module that it gains", async () => {
  const { project, deploy } = await projectWith(
    `const naming = new cdktf.TerraformHclModule(stack, "naming", { source: "./mods/naming" });
    new cdktf.TerraformOutput(stack, "bucket", { value: naming.getString("bucket") });`,
    {
      terraformModules: [{ name: "naming", source: "./mods/naming" }, "terraform-aws-modules/vpc/aws@~> 5.0"],
      // So that the stack's own configuration stays the same.
      context: { cdktfStaticModuleAssetHash: "same" },
    },
  );
  project.write({ "mods/naming/main.tf": 'output "bucket" { value = "files" }' });
  expect(await deploy()).toContain("bucket = files");
  project.write({
    "mods/naming/main.tf": 'module "inner" { source = "./inner" }\noutput "bucket" { value = module.inner.name }',
    "mods/naming/inner/main.tf": 'output "name" { value = "inner" }',
  });
  expect(await deploy()).toContain("bucket = inner");
});

test("a provider's pinned version can change", async () => {
  const { project, deploy } = await projectWith(
    `const version = require("fs").readFileSync("version", "utf8");
    stack.addOverride("terraform.required_providers.kubernetes", { source: "hashicorp/kubernetes", version });
    new cdktf.TerraformOutput(stack, "pinned", { value: version });`,
  );
  for (const version of ["2.38.0", "3.1.0"]) {
    project.write({ version });
    expect(await deploy()).toContain(`pinned = ${version}`);
  }
});

test("the app gets the shell's context, more memory, and no Terraform variables", async () => {
  const project = new FakeProject();
  await project.start(["diff"], { CDKTF_CONTEXT_JSON: '{"stage":"test"}', TF_VAR_password: "hunter2" }).code;
  const env = project.read("app-env");
  expect(env).toContain('CDKTF_CONTEXT_JSON={"stage":"test","cdktfRelativeModules":[]}');
  expect(env).toContain("NODE_OPTIONS=--max-old-space-size=4096");
  expect(env).not.toContain("hunter2");
});

test("a backend that cannot save a plan is sent to cdktf deploy", async () => {
  const project = new FakeProject();
  const summary = "Saving a generated plan is currently not supported";
  project.write("refusal", `${JSON.stringify({ diagnostic: { severity: "error", summary, detail: "" } })}\n`);
  const run = project.start(["deploy"]);
  expect(await run.code).toBe(1);
  expect(run.output).toMatch(/backend of stack app cannot save a plan.*`cdktf deploy`/);
});
