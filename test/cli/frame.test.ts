/** What the command does with no cluster, or with a server that is not one. */
import { once } from "node:events";
import { rm, writeFile } from "node:fs/promises";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { temporaryDirectory } from "../local/fixture";
import { expectOneLineError, finished, startCli } from "./run-cli";

const directory = await temporaryDirectory();
afterAll(() => rm(directory, { recursive: true }));

const cli = (args: string[], env = {}) => finished(startCli(args, env));

async function kubeconfig(name: string, server: string, user: object = { token: "t" }): Promise<string> {
  const file = path.join(directory, name);
  const config = {
    clusters: [{ name, cluster: { server } }],
    users: [{ name, user }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    "current-context": name,
  };
  await writeFile(file, JSON.stringify(config));
  return file;
}

async function withServer<T>(listener: RequestListener, use: (url: string) => Promise<T>): Promise<T> {
  const server = createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  try {
    return await use(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  } finally {
    server.close().closeAllConnections();
  }
}

const hangUp: RequestListener = (request) => request.socket.destroy();

test("--help lists the commands without loading the cluster client", async () => {
  const run = await cli(["--help"], { NODE_DEBUG: "module" });
  expect(run.code).toBe(0);
  for (const name of ["list", "source", "logs", "invoke", "pause", "resume", "doctor", "console"]) {
    expect(run.stdout).toMatch(new RegExp(`^  ${name} `, "m"));
  }
  expect(run.stderr.match(/node_modules\/(commander|@kubernetes|express|highlight)/g)).toSatisfy((names: string[]) =>
    names.every((name) => name.endsWith("commander")),
  );
});

test("a reader that leaves early causes no error", async () => {
  const run = startCli(["--help"], {});
  run.child.stdout.destroy();
  expect(await finished(run)).toMatchObject({ code: 0, stderr: "" });
});

test.each([
  [["source"], /missing required argument 'function'/],
  [["console", "--port", "http"], /whole number from 0 to 65535/],
  [["list", "-n", "a/b"], /lower-case letters/],
  [["list", "--router-url", "javascript:1"], /Give a URL/],
  [["pause", "x", "--kind", "cron"], /http, time, mq, watch/],
])("%j is a usage error", async (args, message) => {
  expectOneLineError(await cli(args), 2, message);
});

describe.concurrent("one line, and no stack trace, for", () => {
  test("no kubeconfig", async () => {
    expectOneLineError(await cli(["list"]), 1, /No kubeconfig found/);
  });

  test("a broken kubeconfig, without quoting it", async () => {
    const file = path.join(directory, "broken");
    await writeFile(file, "token: hunter2\n  users: [");
    const run = await cli(["list", "--kubeconfig", file]);
    expectOneLineError(run, 1, /Cannot read the kubeconfig/);
    expect(run.stderr).not.toContain("hunter2");
  });

  test("an unknown context, among the merged files of KUBECONFIG", () =>
    withServer(hangUp, async (url) => {
      const KUBECONFIG = [await kubeconfig("one", url), await kubeconfig("two", url)].join(path.delimiter);
      expectOneLineError(await cli(["list", "--context", "three"], { KUBECONFIG }), 1, /"three".*one of: one, two/);
    }));

  test("an unreachable cluster, where KUBE_CONFIG_PATH beats KUBECONFIG", () =>
    withServer(hangUp, async (url) => {
      const env = { KUBE_CONFIG_PATH: await kubeconfig("chosen", url), KUBECONFIG: await kubeconfig("other", url) };
      expectOneLineError(await cli(["console"], env), 4, /Cannot reach the cluster at http.*context "chosen"/);
      const doctor = await cli(["doctor"], env);
      expect(doctor).toMatchObject({ code: 4, stdout: expect.stringMatching(/^failed +cluster +Cannot reach.*\n$/) });
    }));

  test("a cluster that never answers", () =>
    withServer(
      () => {},
      async (url) => {
        const args = ["list", "--request-timeout", "1", "--kubeconfig", await kubeconfig("silent", url)];
        expectOneLineError(await cli(args), 4, /no answer in 1 s/);
      },
    ));

  test("a credential plugin that fails", () =>
    withServer(hangUp, async (url) => {
      const exec = { command: process.execPath, args: ["-e", "console.error('session\\nexpired'); process.exit(1)"] };
      const args = ["list", "--kubeconfig", await kubeconfig("plugin", url, { exec })];
      const { code, stderr } = await cli(args);
      expect(code).toBe(5);
      expect(stderr).toMatch(/^session\nexpired\nerror: .*ended with status 1\. Log in again/);
    }));

  test("a cluster without Fission", () =>
    withServer(
      (_request, response) => response.writeHead(404).end("404 page not found"),
      async (url) => {
        expectOneLineError(
          await cli(["list", "--kubeconfig", await kubeconfig("bare", url)]),
          4,
          /lacks Fission's CRDs/,
        );
      },
    ));
});
