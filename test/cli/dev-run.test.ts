/** `dev --run`, and the tokens of the local cluster. The tests share one project, whose first deploy is the slow one. */
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync, statSync } from "node:fs";
import path from "node:path";
import { importJWK, jwtVerify } from "jose";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { packageFile } from "../../src/base/package-file";
import { TEST_ALGORITHM, TEST_ISSUER, TEST_KEY_VARIABLE } from "../../src/contracts/front-door";
import { MARK } from "../../src/deploy/types/declarations";
import { descendantsOf, stillAlive } from "../local/processes";
import { Dev, Project } from "./project";

const project = new Project();
afterAll(() => project.remove());

const file = (name: string): string => path.join(project.directory, name);
const KEY_FILE = ".cdktf-fission/dev/cluster/test-key.json";
const TEXT = `a "$(touch injected)" 'é'\n$HOME`;

function start(where: Project, command: string): { dev: Dev; closed: Promise<unknown[]> } {
  const args = ["--allow", "provisioner", "--run", command];
  const dev = new Dev(where.directory, { args, env: { KUBE_CTX: "production", OWN: "kept" } });
  onTestFinished(async () => void (await dev.interrupt()));
  return { dev, closed: once(dev.child, "close") };
}

function token(...args: string[]) {
  const command = [packageFile("dist/src/cli/main.js"), "token", ...args];
  return spawnSync(process.execPath, command, { cwd: project.directory, env: {}, encoding: "utf8" });
}

async function verified(jwt: string, jwk: string): Promise<object> {
  const options = { issuer: TEST_ISSUER, algorithms: [TEST_ALGORITHM], requiredClaims: ["exp", "sub"] };
  return (await jwtVerify(jwt.trim(), await importJWK(JSON.parse(jwk), TEST_ALGORITHM), options)).payload;
}

test("the command gets URLs, outputs and a token that pods can verify, and dev ends as it does", async () => {
  project.writeApp(`const stack = new cdktf.TerraformStack(app, "shop");
    new KubernetesProvider(stack, "k8s", { configPath: "production.yaml" });
    fission.configure(stack, { applier: "kubectl", verify: false });
    const environment = new fission.Environment(stack, "node", { runtime: fission.Runtime.NODE });
    const code = fission.Code.fromInline(
      "module.exports = ({ env }) => (console.log('called'), { status: 200, body: env.${TEST_KEY_VARIABLE} });", "main.js");
    new fission.Function(stack, "publicKey", { environment, code }).addRoute("/key");
    new cdktf.TerraformOutput(stack, "apiKey", { value: ${JSON.stringify(TEXT)}, sensitive: true });`);
  project.write({
    "fission-types.d.ts": MARK,
    // A folder as the last release left it.
    ".cdktf-fission/dev/cluster/cluster.json": JSON.stringify({ format: 1, fissionVersion: "1.28", scratch: "none" }),
    "check.mjs": `import { spawn } from "node:child_process";
      const key = await (await fetch(process.env.FISSION_URL_PUBLIC_KEY)).text();
      const stray = spawn("sleep", ["600"], { stdio: "ignore" });
      console.log(JSON.stringify({ key, stray: stray.pid, env: process.env }));
      process.stderr.write("Called.\\n");
      process.stdin.once("data", (status) => process.exit(Number(status)));`,
  });
  const { dev, closed } = start(project, "node check.mjs");
  let stdout = "";
  dev.child.stdout.on("data", (data) => (stdout += data));
  await dev.until(/^Called\./m);
  const processes = descendantsOf(dev.child.pid!);
  const chosen = token("--subject", "ada", "--scope", "a b", "--scope", "c", "--claims", '{"tenant":7}');
  dev.child.stdin.write("42");
  expect(await closed).toEqual([42, null]);

  const { key, stray, env } = JSON.parse(stdout);
  expect(processes.map(({ pid }) => pid)).toContain(stray);
  expect(stillAlive(processes)).toEqual([]);
  expect(env).toMatchObject({
    FISSION_URL_PUBLIC_KEY: `${env.FISSION_ROUTER_URL}/key`,
    FISSION_OUTPUT_API_KEY: TEXT,
    KUBECONFIG: file(".cdktf-fission/dev/cluster/kubeconfig"),
    OWN: "kept",
  });
  expect(env.KUBE_CTX).toBeUndefined();
  const ownOutput = dev.output.replace(stdout, "");
  expect(ownOutput).toMatch(/^shop-public-key \| .*called$/m);
  for (const secret of ["injected", env.FISSION_TEST_TOKEN]) expect(ownOutput).not.toContain(secret);

  expect(JSON.parse(key)).not.toHaveProperty("d");
  expect(statSync(file(KEY_FILE)).mode & 0o777).toBe(0o600);
  expect(await verified(env.FISSION_TEST_TOKEN, key)).toMatchObject({ sub: "test" });
  expect(await verified(chosen.stdout, key)).toMatchObject({ sub: "ada", scope: "a b c", tenant: 7 });
  expect(readFileSync(file("fission-types.d.ts"), "utf8")).toContain('"publicKey": {');
});

test("an interruption lets the command clean up, leaves no process, and is a failure", async () => {
  const other = new Project();
  onTestFinished(() => other.remove());
  other.writeApp("");
  other.write({
    "tidy.js": `process.on("SIGTERM", () => setTimeout(() => (console.log("Tidied."), process.exit(0)), 100));
      setInterval(() => {}, 1000);
      console.log("Waiting.");`,
  });
  const { dev } = start(other, "(trap '' TERM; sleep 600) & node tidy.js; touch went-on");
  await dev.until(/^Waiting\./m);
  const processes = descendantsOf(dev.child.pid!);
  expect(await dev.interrupt()).toBe(1);
  expect(dev.output).toMatch(/^Tidied\.$.*^error: Interrupted\.$/ms);
  expect(stillAlive(processes)).toEqual([]);
  for (const name of ["went-on", "fission-types.d.ts"])
    expect(existsSync(path.join(other.directory, name))).toBe(false);
});

test("a deploy that fails runs nothing", async () => {
  const other = new Project();
  onTestFinished(() => other.remove());
  other.writeApp(`new cdktf.DataResource(new cdktf.TerraformStack(app, "small"), "broken", {
    provisioners: [{ type: "local-exec", command: "exit 9" }],
  });`);
  const { dev, closed } = start(other, "touch ran");
  expect(await closed).toEqual([1, null]);
  expect(dev.output).toMatch(/^error: .*exit status 9/ms);
  expect(existsSync(path.join(other.directory, "ran"))).toBe(false);
});

test("bad input gets one line", async () => {
  const blank = start(project, " ");
  expect([await blank.closed, blank.dev.output]).toEqual([[2, null], expect.stringContaining("Give a command")]);
  expect(token("--claims", "[]")).toMatchObject({ status: 2, stderr: expect.stringContaining("a JSON object") });
  rmSync(file(KEY_FILE), { force: true });
  expect(token()).toMatchObject({ status: 1, stdout: "", stderr: expect.stringMatching(/^error: .*has no key.*\n$/) });
});
