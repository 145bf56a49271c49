import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import which from "which";
import { packageFile } from "../../src/base/package-file";
import { connect } from "../../src/cluster/api/client";
import { folder } from "../support/files";
import { clusterAt, serve } from "./mock-cluster";

const REQUEST = { path: "/version", action: "get /version" };
const STEP = [process.execPath, packageFile("dist/deploy-step.js"), "namespace"];
const API_VERSION = "client.authentication.k8s.io/v1";
const PRELUDE = "const give = (status) => console.log(JSON.stringify({ status }));";
const plugin = (script: string) => ({ command: process.execPath, args: ["-e", PRELUDE + script] });

async function notingTokens(status = 200): Promise<{ url: string; tokens: string[] }> {
  const tokens: string[] = [];
  const { url } = await serve((request, response) => {
    tokens.push(request.headers.authorization!.replace("Bearer ", ""));
    response.writeHead(status).end("{}");
  });
  return { url, tokens };
}

function startStep([command, ...args]: string[], host: string, script: string) {
  const FISSION_CONNECTION = JSON.stringify({ host, exec: { api_version: API_VERSION, ...plugin(script) } });
  const FISSION_STEP_INPUT = gzipSync('{"name":"shop"}').toString("base64");
  const child = spawn(command, args, { env: { FISSION_CONNECTION, FISSION_STEP_INPUT, FISSION_WHEN_UNABLE: "fail" } });
  onTestFinished(() => void child.kill());
  return child;
}

test("a deploy step shows the plugin's prompt while the plugin waits", { timeout: 30_000 }, async () => {
  const { url, tokens } = await notingTokens();
  const done = path.join(folder(), "done");
  const script = `console.error("Open the login page"); setTimeout(process.exit, 25000).unref();
    const wait = () => fs.existsSync(${JSON.stringify(done)}) ? give({ token: "fresh" }) : setTimeout(wait, 20); wait();`;
  const step = startStep(STEP, url, script);
  expect(String(await once(step.stderr, "data"))).toBe("Open the login page\n");
  fs.writeFileSync(done, "");
  expect([await once(step, "close"), tokens]).toEqual([
    [0, null],
    ["fresh", "fresh"],
  ]);
});

const python = which.sync("python3", { nothrow: true });
test.runIf(python)("on a terminal the plugin reads the answer, once", { timeout: 30_000 }, async () => {
  const { url, tokens } = await notingTokens();
  const script = `const { interactive } = JSON.parse(process.env.KUBERNETES_EXEC_INFO).spec;
    process.stdin.once("data", (code) => { give({ token: interactive + "-" + String(code).trim() }); process.exit(); });`;
  const step = startStep([python!, "-c", "import pty, sys; pty.spawn(sys.argv[1:])", ...STEP], url, script);
  step.stdin.write("123456\n");
  step.stdout.resume();
  await once(step, "close");
  expect(tokens).toEqual(["true-123456", "true-123456"]);
});

test("a plugin that fails is named after its own words, and does not get a pipe's input", async () => {
  const script = 'console.error("expired" + fs.readFileSync(0)); process.exit(3)';
  const step = startStep(STEP, (await notingTokens()).url, script);
  step.stdin.end("a request's body");
  expect(await text(step.stderr)).toMatch(/^expired\nCannot get a credential.* ended with status 3\. Log in again/);
});

test.each<[string, string, number, number]>([
  ["is shared while it is good", "", 200, 1],
  ["is renewed when it has expired", 'expirationTimestamp: "2000-01-01T00:00:00Z"', 200, 2],
  ["is renewed after the cluster rejects it", "", 401, 2],
])("a credential %s", async (_what, fields, status, runs) => {
  const { url, tokens } = await notingTokens(status);
  const { server: api } = clusterAt(url, {}, { exec: plugin(`give({ token: crypto.randomUUID(), ${fields} })`) });
  await Promise.allSettled([api.json(REQUEST), api.json(REQUEST), api.json(REQUEST)]);
  await Promise.allSettled([api.json(REQUEST)]);
  expect([tokens.length, new Set(tokens).size]).toEqual([4, runs]);
});

test.each<[object, RegExp]>([
  [
    { command: "/nonexistent/login", installHint: "Get it from IT" },
    /"\/nonexistent\/login" is not installed.*from IT/,
  ],
  [plugin('console.log("hunter2")'), /^(?!.*hunter2).*printed no token or certificate/],
  [{ ...plugin(""), interactiveMode: "Always" }, /needs a terminal/],
])("a plugin that cannot serve says why: %j", async (exec, message) => {
  await expect(clusterAt((await notingTokens()).url, {}, { exec }).server.json(REQUEST)).rejects.toThrow(message);
});

test("a relative command starts at the kubeconfig, and is told of the cluster if it asks", async () => {
  const { url, tokens } = await notingTokens();
  const script = "give({ token: JSON.parse(process.env.KUBERNETES_EXEC_INFO).spec.cluster.server })";
  const exec = { ...plugin(script), apiVersion: API_VERSION, command: "./login", provideClusterInfo: true };
  const directory = folder({
    config: JSON.stringify({
      "current-context": "a",
      clusters: [{ name: "a", cluster: { server: url } }],
      users: [{ name: "a", user: { exec } }],
      contexts: [{ name: "a", context: { cluster: "a", user: "a" } }],
    }),
  });
  fs.symlinkSync(process.execPath, path.join(directory, "login"));
  await connect({ kubeconfig: path.join(directory, "config") }).server.json(REQUEST);
  expect(tokens).toEqual([url]);
});
