import { randomBytes } from "node:crypto";
import path from "node:path";
import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { App, LocalBackend, TerraformStack } from "cdktf";
import { Construct } from "constructs";
import { expect, test } from "vitest";
import * as fission from "../../constructs";
import { packageFile } from "../../src/base/package-file";
import { answering, useCluster } from "../local/fixture";
import { folder } from "../support/files";
import { inventory } from "../support/inventory";
import { saying } from "../support/objects";
import { APPLIERS, Project } from "../support/project";
import { cleanEnv, start, succeed } from "../support/terraform";

const [first, second] = [useCluster(), useCluster()];

test.each(APPLIERS)(
  "with the %s applier a provider alias sends its constructs, uploads and Jobs to a second cluster",
  async (applier) => {
    const project = new Project(first.cluster, applier, { applier, env: { KUBE_CONFIG_PATH: "" } });
    await project.deploy((stack) => {
      const away = new Construct(stack, "away");
      const provider = new KubernetesProvider(stack, "second", {
        alias: "second",
        configPath: second.cluster.kubeconfigPath,
      });
      fission.configure(away, { provider });
      const results = [new Construct(stack, "home"), away].map((scope) => {
        const environment = new fission.Environment(scope, "node", { runtime: fission.Runtime.NODE });
        const code = fission.Code.fromDirectory(
          folder({ "main.js": answering("process.env.PLACE")["main.js"] as string, ballast: randomBytes(300_000) }),
        );
        const target = new fission.Function(scope, "fn", { environment, code, secretEnv: { PLACE: scope.node.id } });
        target.addRoute(`/${applier}`);
        return [scope.node.id, new fission.Job(scope, "job", { function: target }).result];
      });
      return Object.fromEntries(results);
    });
    expect(project.outputs).toEqual({ home: "home", away: "away" });
    expect([await first.text(`/${applier}`), await second.text(`/${applier}`)]).toEqual(["home", "away"]);
    expect([await inventory(first.api, `${applier}-away`), await inventory(second.api, `${applier}-home`)]).toEqual([
      [],
      [],
    ]);
    await project.expectEmptyPlan();
  },
);

test("stacks share an Environment, a Function and a Job's result, as objects and by name", async () => {
  const outdir = folder();
  const app = new App({ outdir });
  const [platform, service, edge] = ["platform", "service", "edge"].map((id) => {
    const stack = new TerraformStack(app, id);
    new LocalBackend(stack, { path: path.join(outdir, `${id}.tfstate`) });
    new KubernetesProvider(stack, "k8s", { configPath: first.cluster.kubeconfigPath });
    return stack;
  });
  const environment = new fission.Environment(platform, "node", { runtime: fission.Runtime.NODE });
  const job = new fission.Job(platform, "job", { environment, code: saying('"from the platform"') });
  const code = new fission.Package(platform, "code", { environment, code: saying('"shared code"') });
  const env = { RESULT: job.result, PACKAGE: code.name };
  const api = new fission.Function(service, "api", {
    environment,
    code: saying("[process.env.RESULT, process.env.PACKAGE]"),
    env,
  });
  new fission.HttpTrigger(edge, "object", { function: api, path: "/object" });
  const named = fission.Function.fromName(edge, "named", "service-api");
  named.addRoute("/named");
  new fission.Job(edge, "smoke", { function: named });
  app.synth();
  expect([service.dependencies, edge.dependencies]).toEqual([[platform], [service]]);

  const terraform = (stack: TerraformStack, ...args: string[]) =>
    succeed(
      start(
        first.cluster.env.TERRAFORM_BINARY_NAME,
        args,
        path.join(outdir, "stacks", stack.node.id),
        cleanEnv(first.cluster.env),
      ).done,
    );
  for (const stack of [platform, service, edge]) {
    await terraform(stack, "init");
    await terraform(stack, "apply", "-auto-approve");
    await terraform(stack, "plan", "-detailed-exitcode");
  }
  const [packageName] = (await inventory(first.api, "platform-code")).map((object) => object.split("/")[1]);
  for (const route of ["/object", "/named"])
    expect(await (await first.fetch(route)).json()).toEqual(["from the platform", packageName]);

  await terraform(edge, "destroy", "-auto-approve");
  expect([await inventory(first.api, "edge"), await inventory(first.api, "service-api")]).toEqual([
    [],
    expect.arrayContaining(["functions/service-api"]),
  ]);
});

test("cdktf synth --hcl is refused with a clear message", async () => {
  const args = ["synth", "--hcl", "--output", path.join(folder(), "out")];
  const { code, text } = await start(
    packageFile("node_modules/.bin/cdktf"),
    args,
    packageFile("."),
    cleanEnv({ ...first.cluster.env, CI: "1" }),
  ).done;
  expect(code).toBe(1);
  expect(text).toMatch(/hello\/python\/Resource: cdktf-fission cannot be synthesized as HCL.* without --hcl/);
});
