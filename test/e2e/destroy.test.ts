import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { PAUSED_LABEL } from "../../src/cluster/deployed/paused-record";
import { answering, eventually } from "../local/fixture";
import { CliProject } from "../support/cli-project";
import { inventory } from "../support/inventory";
import { useFission } from "../support/scenario";
import { succeed } from "../support/terraform";

const fixture = useFission();

test("destroy asks, refuses another cluster, needs no app that synthesizes, and leaves no paused trigger", async () => {
  const project = new CliProject(fixture, `gone-${randomBytes(2).toString("hex")}`);
  const { id, directory } = project;
  project.write({ "api/main.js": answering('"up"')["main.js"] as string });
  project.writeStack(`
    // A setting that only Terraform can work out.
    stack.node.findChild("k8s").configPath = new cdktf.TerraformLocal(stack, "config", process.env.KUBE_CONFIG_PATH).asString;
    const environment = new fission.Environment(stack, "node", { runtime: fission.Runtime.NODE, poolSize: 1 });
    const api = new fission.Function(stack, "api", { environment, code: fission.Code.fromDirectory("api"), secretEnv: { KEY: "hunter2" } });
    api.addRoute("/${id}");
    api.addSchedule("@yearly", { name: "${id}-yearly" });`);
  await project.output("deploy", "--auto-approve");
  await project.output("pause", `${id}-yearly`);
  const paused = async () =>
    (await fixture.api.listMetadata("ConfigMap", { labelSelector: PAUSED_LABEL })).filter(({ name }) =>
      name.includes(id),
    );
  const before = await inventory(fixture.api, id);

  // As in a pipeline's fresh checkout of a broken branch.
  project.write({ "main.js": "this is no program" });
  fs.rmSync(path.join(directory, "cdktf.out"), { recursive: true });
  const cached = path.join(directory, ".cdktf-fission/deploys");
  expect(
    fs
      .readdirSync(cached)
      .map((file) => fs.readFileSync(path.join(cached, file), "utf8"))
      .join(),
  ).not.toContain("hunter2");
  const declined = await project.run(["destroy"], "n");
  expect(declined.code).toBe(1);
  for (const line of [
    "does not synthesize",
    "- api: removed",
    `- GET /${id}: removed`,
    "Callers lose 1 function and 1 route.",
  ])
    expect(declined.output).toContain(line);
  expect([await inventory(fixture.api, id), (await paused()).length]).toEqual([before, 1]);

  const file = path.join(directory, `terraform.${id}.tfstate`);
  const state = fs.readFileSync(file, "utf8");
  fs.writeFileSync(file, state.replaceAll(`default/cdktf-fission-${id}-`, "default/elsewhere-"));
  const elsewhere = await project.run(["destroy", "--auto-approve"]);
  expect([elsewhere.code, elsewhere.output]).toEqual([1, expect.stringContaining("was deployed to another cluster")]);
  fs.writeFileSync(file, state);

  expect((await succeed(project.run(["destroy"], "y"))).output).toContain(`Stack ${id} is destroyed.`);
  expect([await inventory(fixture.api, id), await paused(), project.state.resources]).toEqual([[], [], []]);
  await eventually(async () => expect(await inventory(fixture.api, `cdktf-fission-${id}`)).toEqual([]));
});

test("destroy takes stacks in the reverse of their order, and heeds prevent_destroy with no app", async () => {
  const project = new CliProject(fixture, `two-${randomBytes(2).toString("hex")}`);
  const { id, directory } = project;
  const write = (isGuarded: boolean) =>
    project.writeStack(`
      const base = new cdktf.TerraformResource(stack, "base", { terraformResourceType: "terraform_data", lifecycle: { preventDestroy: ${isGuarded} } });
      const later = new cdktf.TerraformStack(app, "later");
      new cdktf.TerraformOutput(later, "id", { value: base.getStringAttribute("id") });
      new cdktf.TerraformResource(later, "user", { terraformResourceType: "terraform_data" });`);
  const breakApp = () => {
    project.write({ "main.js": "this is no program" });
    fs.rmSync(path.join(directory, "cdktf.out"), { recursive: true });
  };
  const refusal = async (...args: string[]) => {
    const { code, output } = await project.run(["destroy", "--auto-approve", ...args]);
    expect([code, project.state.resources.length], output).toEqual([1, 1]);
    return output;
  };
  write(true);
  await project.output("deploy", "*", "--auto-approve");
  breakApp();
  expect(await refusal(id)).toContain(`Stack later depends on ${id}`);
  expect(await refusal("*")).toContain("terraform_data.base has prevent_destroy");

  write(false);
  await project.output("deploy", "*", "--auto-approve");
  breakApp();
  const output = await project.output("destroy", "*", "--auto-approve");
  expect(output.match(/\S+(?= is destroyed)/g)).toEqual(["later", id]);
});
