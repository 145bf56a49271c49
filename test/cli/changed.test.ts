import fs from "node:fs";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { emptyDescription } from "../../src/contracts/stack-description";
import { type BlockJson, writeConfig } from "../../src/contracts/terraform-config";
import { StackRun } from "../../src/deploy/stack-run";
import { terraformEnv } from "../../src/local/tools";
import { folder } from "../support/files";
import { cleanEnv } from "../support/terraform";

/** Each call is one `deploy --changed` of these `terraform_data` resources, and returns what it did. */
async function deployer(binary: "terraform" | "tofu", env: Record<string, string> = {}) {
  const [directory, records] = [folder(), folder()];
  const options = {
    env: cleanEnv({ ...(await terraformEnv({ binary })), ...env }),
    variables: [],
    variableFiles: [],
    signal: AbortSignal.timeout(120_000),
    folder: records,
    onlyChanged: true,
  };
  const deploy = async (resources: Record<string, BlockJson>, { withIdle = false, rest = {} } = {}) => {
    const config = { ...rest, resource: { terraform_data: resources } };
    await writeConfig(directory, config);
    const description = emptyDescription("app");
    const run = new StackRun({ name: "app", directory, config, description, dependencies: [] }, options);
    await run.plan();
    const { resource_changes = [] } = await run.show();
    await run.apply(() => {});
    await run.discard();
    const done = resource_changes.map(({ name, change }) => `${change.actions.join(" ")} ${name}`);
    return [run.scope.type, ...done.filter((line) => withIdle || !line.startsWith("no-op")).sort()];
  };
  const state = () => JSON.parse(fs.readFileSync(path.join(directory, "terraform.tfstate"), "utf8"));
  return Object.assign(deploy, { state });
}

const after = (name: string) => ({ depends_on: [`terraform_data.${name}`] });

test.each(["terraform", "tofu"] as const)(
  "%s leaves alone what only came after a resource that goes",
  async (binary) => {
    const deploy = await deployer(binary);
    await deploy({ first: {}, second: after("first"), third: after("second") });
    expect(await deploy({ second: {}, third: after("second") })).toEqual(["changed", "delete first"]);
  },
);

test.each(["terraform", "tofu"] as const)(
  "%s leaves alone what only comes after one that is replaced",
  async (binary) => {
    const deploy = await deployer(binary);
    const resources = (release: number) => ({ first: { triggers_replace: release }, second: after("first") });
    await deploy(resources(1));
    expect(await deploy(resources(2))).toEqual(["changed", "delete create first"]);
  },
);

test("a plan that would delete what the excerpt has only left out gives way to a full one", async () => {
  const deploy = await deployer("terraform", {
    TF_CLI_ARGS_plan: "-target=terraform_data.edited -target=terraform_data.steady",
  });
  await deploy({ edited: { input: 1 }, steady: {} });
  expect(await deploy({ edited: { input: 2 }, steady: {} })).toEqual(["full", "update edited"]);
});

test.each(["terraform", "tofu"] as const)(
  "%s does not plan what a change only comes after, and the state still has that order",
  async (binary) => {
    const deploy = await deployer(binary);
    const resources = (release: number) => ({
      single: {},
      several: { count: 2, ...after("single") },
      read: { input: "text" },
      edited: {
        input: `\${terraform_data.read.output} ${release}`,
        lifecycle: { replace_triggered_by: ["terraform_data.read"] },
        ...after("several"),
      },
    });
    await deploy(resources(1));
    expect(await deploy(resources(2), { withIdle: true })).toEqual(["changed", "no-op read", "update edited"]);
    const { instances } = deploy.state().resources.find(({ name }: any) => name === "edited");
    expect(instances[0].dependencies).toEqual(["read", "several", "single"].map((name) => `terraform_data.${name}`));
  },
);

test("the state notes the create_before_destroy that a new resource forces on those before it", async () => {
  const deploy = await deployer("terraform");
  const earlier = { first: {}, second: after("first") };
  await deploy(earlier);
  const third = { ...after("second"), lifecycle: { create_before_destroy: true } };
  expect(await deploy({ ...earlier, third })).toEqual(["changed", "create third"]);
  const flags = deploy.state().resources.map(({ instances }: any) => instances[0].create_before_destroy);
  expect(flags).toEqual([true, true, true]);
});

test.each(["terraform", "tofu"] as const)("%s plans a module each time, and what reads it", async (binary) => {
  const deploy = await deployer(binary);
  const moduleOf = (word: string) => `resource "terraform_data" "inner" { input = "${word}" }
    output "word" { value = terraform_data.inner.output }`;
  const source = folder({ "main.tf": moduleOf("first") });
  const rest = { module: { words: { source, ...after("before") } } };
  const resources = { before: {}, reader: { input: "${module.words.word}" }, unrelated: {} };
  await deploy(resources, { rest });
  fs.writeFileSync(path.join(source, "main.tf"), moduleOf("second"));
  expect(await deploy(resources, { rest })).toEqual(["changed", "update inner", "update reader"]);
});

test("with a remote backend, another's deploy in between makes the next plan a full one", async () => {
  let stored = "";
  const server = http.createServer(async (request, response) => {
    if (request.method === "POST") stored = await text(request);
    response.writeHead(stored ? 200 : 404).end(stored);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());
  const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  const options = { rest: { terraform: { backend: { http: { address } } } } };
  const [mine, theirs] = [await deployer("terraform"), await deployer("terraform")];

  await mine({ a: { input: 1 }, b: { input: 1 } }, options);
  expect(await mine({ a: { input: 2 }, b: { input: 1 } }, options)).toEqual(["changed", "update a"]);
  await theirs({ a: { input: 2 }, b: { input: 2 } }, options);
  expect(await mine({ a: { input: 3 }, b: { input: 1 } }, options)).toEqual(["full", "update a", "update b"]);
});
