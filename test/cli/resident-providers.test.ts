import fs from "node:fs";
import path from "node:path";
import { globSync } from "tinyglobby";
import { expect, onTestFinished, test } from "vitest";
import { isRunning } from "../../src/base/processes";
import { type TerraformConfig, writeConfig } from "../../src/contracts/terraform-config";
import { REATTACH_VARIABLE, ResidentProviders } from "../../src/deploy/resident-providers";
import { terraformEnv } from "../../src/local/tools";
import { folder } from "../support/files";
import { cleanEnv, start, succeed } from "../support/terraform";

const CONFIG = {
  terraform: { required_providers: { kubernetes: { source: "kubernetes", version: "2.38.0" } } },
  provider: { kubernetes: [{ host: "https://127.0.0.1:1" }] },
  resource: { kubernetes_secret_v1: { one: { metadata: { name: "one" } } } },
};

async function initialized() {
  const [directory, env, residents] = [folder(), cleanEnv(await terraformEnv()), new ResidentProviders()];
  onTestFinished(() => residents.stop());
  const terraform = (args: string[], more = {}) =>
    succeed(start(env.TERRAFORM_BINARY_NAME!, args, directory, { ...env, ...more }).done);
  await writeConfig(directory, CONFIG);
  await terraform(["init"]);
  const lockFile = fs.readFileSync(path.join(directory, ".terraform.lock.hcl"), "utf8");
  const dataDirectory = path.join(directory, ".terraform");
  const options = {
    config: CONFIG as TerraformConfig,
    directory,
    dataDirectory,
    lockFile,
    env,
    socketFolder: folder(),
  };
  return { options, residents, terraform };
}

test("a provider serves one command after another, until it is stopped", async () => {
  const { options, residents, terraform } = await initialized();
  const attachment = await residents.start(options);
  // Terraform could start none itself.
  fs.rmSync(path.join(options.dataDirectory, "providers"), { recursive: true });
  for (const command of ["validate", "plan"]) await terraform([command], { [REATTACH_VARIABLE]: attachment });
  const [{ Pid }] = Object.values<any>(JSON.parse(attachment));
  await residents.stop();
  expect(isRunning(Pid)).toBe(false);
});

test("a provider that has changed on disk since it was last started is not started again", async () => {
  const { options, residents } = await initialized();
  const dataDirectory = folder();
  fs.cpSync(options.dataDirectory, dataDirectory, { recursive: true, dereference: true });
  const [program] = globSync("**/terraform-provider-*", { cwd: dataDirectory, absolute: true });
  fs.utimesSync(program, 1, 1);
  expect(await residents.start({ ...options, dataDirectory })).toContain("hashicorp/kubernetes");
  await residents.stop();
  // With its size and time as they were, and still able to run.
  const file = fs.openSync(program, "r+");
  fs.writeSync(file, "x", fs.fstatSync(file).size - 1);
  fs.closeSync(file);
  fs.utimesSync(program, 1, 1);
  expect(await residents.start({ ...options, dataDirectory })).toBe("{}");
});

test("Terraform is left to start one that the lock does not vouch for, or that has no single configuration", async () => {
  const { options, residents } = await initialized();
  const configs = [
    { provider: { kubernetes: [{}, { alias: "second" }] } },
    { provider: { kubernetes: [{ alias: "unused" }] } },
    { provider: { kubernetes: [{ token: "${data.vault.token.value}" }] } },
    { module: { other: { source: "./other" } } },
  ];
  const changes = [
    { lockFile: options.lockFile.replace(/h1:.{4}/g, "h1:0000") },
    { dataDirectory: folder() },
    ...configs.map((each) => ({ config: { ...CONFIG, ...each } })),
  ];
  for (const change of changes) expect(await residents.start({ ...options, ...change })).toBe("{}");
});
