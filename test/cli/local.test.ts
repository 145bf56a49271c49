import { execFile, execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import http from "node:http";
import path from "node:path";
import { promisify } from "node:util";
import { afterAll, afterEach, beforeEach, expect, test } from "vitest";
import { listen } from "../../src/base/loopback";
import { packageFile } from "../../src/base/package-file";
import { eventually } from "../local/fixture";
import { descendantsOf, stillAlive } from "../local/processes";
import { Project } from "./project";
import { expectOneLineError, finished, startCli } from "./run-cli";

const project = new Project();
let folder: string;
const userEnv = process.env as Record<string, string>;
const local = (command: string, ...args: string[]) =>
  finished(startCli(["local", command, "--dir", folder, ...args], userEnv));
const record = (file: string) => JSON.parse(readFileSync(path.join(folder, file), "utf8"));

/** The daemon and all that it has started. */
function clusterProcesses(): { pid: number }[] {
  const { pid } = record("daemon.json");
  return [{ pid }, ...descendantsOf(pid)];
}

/** The addresses on which the processes accept TCP connections. */
function listeningAddresses(pids: number[]): string[] {
  if (process.platform !== "linux") {
    const listing = execFileSync("lsof", ["-nP", "-a", "-iTCP", "-sTCP:LISTEN", "-p", pids.join()], {
      encoding: "utf8",
    });
    return [...listing.matchAll(/TCP (\S+):\d+/g)].map(([, address]) => address!);
  }
  const sockets = pids.flatMap((pid) =>
    readdirSync(`/proc/${pid}/fd`)
      .map((fd) => `/proc/${pid}/fd/${fd}`)
      .filter(existsSync)
      .map((link) => readlinkSync(link)),
  );
  return ["/proc/net/tcp", "/proc/net/tcp6"]
    .filter(existsSync)
    .flatMap((table) =>
      readFileSync(table, "utf8")
        .split("\n")
        .map((line) => line.trim().split(/\s+/)),
    )
    .filter((row) => row[3] === "0A" && sockets.includes(`socket:[${row[9]}]`))
    .map((row) => Buffer.from(row[1]!.split(":")[0]!, "hex").reverse().join("."));
}

beforeEach(({ task }) => void (folder = path.join(project.directory, `it's local ${task.id.slice(-2)}`)));
afterEach(() => local("stop"));
afterAll(() => project.remove());

test("bad input gets one line", async () => {
  expectOneLineError(await local("env"), 4, /No local cluster is running/);
  expectOneLineError(await local("start", "--fission-version", "1.9"), 1, /imitates Fission 1.22 to/);
  const taken = await listen(http.createServer());
  expectOneLineError(await local("start", "--port", String(taken.port)), 1, /is in use/);
  await taken.close();
});

test("start and env are all that a plain cdktf deploy needs, whatever cluster the shell named, and after kill -9 the next start heals the folder", async () => {
  const started = await local("start");
  expect(started.code).toBe(0);
  const routerUrl = started.stdout.trim();
  expect(await local("start")).toMatchObject({
    code: 0,
    stdout: started.stdout,
    stderr: expect.stringContaining("already"),
  });

  project.writeApp(`
    const stack = new cdktf.TerraformStack(app, "plain");
    new KubernetesProvider(stack, "k8s", {});
    const { NamespaceV1 } = require("@cdktf/provider-kubernetes/lib/namespace-v1");
    const dependsOn = [new NamespaceV1(stack, "any", { metadata: { name: "any" } })];
    fission.configure(stack, { namespace: "any" });
    const environment = new fission.Environment(stack, "node", { runtime: fission.Runtime.NODE, dependsOn });
    const code = fission.Code.fromInline("module.exports = async () => ({ status: 200, body: 'kept' })", "main.js");
    new fission.Function(stack, "kept", { environment, code }).addRoute("/kept");`);
  const { PATH = "", HOME = "" } = process.env;
  const env = { PATH, HOME, KUBECONFIG: path.join(project.directory, "production.yaml"), KUBE_CTX: "production" };
  const { stdout: exports } = await finished(startCli(["local", "env", "--dir", folder], env));
  const script = `${exports}\necho "$KUBECONFIG, \${KUBE_CTX-no context}"; exec "$0" deploy --auto-approve`;
  const { stdout } = await promisify(execFile)("sh", ["-c", script, packageFile("node_modules/.bin/cdktf")], {
    cwd: project.directory,
    env,
  });
  expect(stdout.split("\n")[0]).toBe(`${path.join(folder, "kubeconfig")}, no context`);
  expect(await (await fetch(`${routerUrl}/kept`)).text()).toBe("kept");

  const processes = clusterProcesses();
  const { scratch } = record("cluster.json");
  process.kill(processes[0]!.pid, "SIGKILL");
  await eventually(() => expect(stillAlive(processes)).toEqual([]));

  const restarted = await local("start");
  expect(await (await fetch(`${restarted.stdout.trim()}/kept`)).text()).toBe("kept");
  expect(existsSync(scratch)).toBe(false);
});

test("it listens on loopback only, its credentials are private, and stop leaves no process, credential or scratch folder", async () => {
  await local("start");
  const processes = descendantsOf(record("daemon.json").pid);
  const addresses = listeningAddresses(stillAlive(clusterProcesses()).map(({ pid }) => pid));
  expect(new Set(addresses)).toEqual(new Set(["127.0.0.1"]));
  expect(listeningAddresses(processes.filter(({ command }) => /etcd --/.test(command)).map(({ pid }) => pid))).toEqual(
    [],
  );

  const { KUBE_CONFIG_PATH } = JSON.parse((await local("env", "--json")).stdout);
  const modes = [KUBE_CONFIG_PATH, path.join(folder, "daemon.json"), folder, record("cluster.json").scratch].map(
    (file) => statSync(file).mode & 0o777,
  );
  expect(modes).toEqual([0o600, 0o600, 0o700, 0o700]);
  expect(readFileSync(KUBE_CONFIG_PATH, "utf8")).not.toContain("insecure");

  const [daemon, ...children] = clusterProcesses();
  expect((await local("stop")).code).toBe(0);
  expect(stillAlive(children)).toEqual([]);
  await eventually(() => expect(stillAlive([daemon!])).toEqual([]));
  expect([path.join(folder, "kubeconfig"), record("cluster.json").scratch].filter(existsSync)).toEqual([]);
  expect(await local("stop")).toMatchObject({ code: 0, stderr: expect.stringContaining("No local cluster") });
});
