import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import http from "node:http";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from "vitest";
import { listen, type Listener } from "../../src/base/loopback";
import { MARK } from "../../src/deploy/types/declarations";
import { eventually } from "../local/fixture";
import { descendantsOf, stillAlive } from "../local/processes";
import { Dev, Project } from "./project";

const project = new Project();
let dev: Dev;
let firstDeploy: string;

/** Plays the cluster and the backend that the stacks name. */
let production: Listener;
let productionConnections = 0;

const python = (word: string) => `def main():\n  print("saying ${word}")\n  return "${word}"\n`;
const node = (word: string) =>
  `module.exports = async () => ({ status: 200, body: require("local-dep") + " ${word}" });`;
const answers = (route: string, body: string) =>
  eventually(async () => expect(await (await fetch(dev.urlOf(route))).text()).toBe(body));

const CODE: Record<string, string> = {
  "python/main.py": python("one"),
  // Too large for a literal, so that the library's upload step runs too.
  "python/large.txt": randomBytes(300_000).toString("base64"),
  "handler.ts": 'import { body } from "./word"; export default async () => ({ status: 200, body });',
  "word.ts": 'export const body: string = "one";',
  "node/main.js": node("one"),
  "node/package.json": JSON.stringify({ dependencies: { "local-dep": "file:dep" } }),
  "node/.npmrc": "install-links=true",
  "node/dep/package.json": JSON.stringify({ name: "local-dep", version: "1.0.0" }),
  "node/dep/index.js": "module.exports = 'dep';",
};

function writeApp({ extra = "", withSite = true } = {}): void {
  const url = `http://127.0.0.1:${production.port}`;
  project.writeApp(`
    const stack = (name) => {
      const made = new cdktf.TerraformStack(app, name);
      new cdktf.HttpBackend(made, { address: "${url}/" + name });
      new KubernetesProvider(made, "k8s", { host: "${url}", token: "production", configPath: "production.yaml" });
      return made;
    };
    ${withSite ? 'const site = stack("site");' : ""}
    const shop = stack("shop");
    fission.configure(shop, { namespace: "shop" });
    const python = new fission.Environment(shop, "python", { runtime: fission.Runtime.PYTHON });
    const hello = new fission.Function(shop, "hello", { environment: python, code: fission.Code.fromDirectory("python") });
    hello.addRoute("/hello");
    const word = new cdktf.DataResource(shop, "word", { input: { value: "shared" } });
    ${
      withSite
        ? `fission.configure(site, { applier: "kubectl" });
    const node = new fission.Environment(site, "node", { runtime: fission.Runtime.NODE });
    new fission.Function(site, "built", { environment: node, code: fission.Code.fromDirectory("node") }).addRoute("/built");
    new fission.Function(site, "bundled", { environment: node, code: fission.Code.bundle("handler.ts") }).addRoute("/bundled");
    new cdktf.TerraformOutput(site, "word", { value: word.getStringAttribute("output.value") });`
        : ""
    }
    ${extra}`);
}

beforeAll(async () => {
  production = await listen(
    http.createServer((_, response) => response.end()).on("connection", () => productionConnections++),
  );
  const url = `http://127.0.0.1:${production.port}`;
  project.write({ ...CODE, "fission-types.d.ts": MARK });
  writeApp();
  const env = { KUBE_HOST: url, FISSION_STORAGESVC_URL: url, TF_CLI_ARGS_init: `-backend-config=address=${url}` };
  dev = new Dev(project.directory, { env });
  firstDeploy = await dev.deployed();
});

afterEach(() => {
  expect(productionConnections, "connections to the cluster or backend that the stacks name").toBe(0);
  const files = [".cdktf-fission", "cdktf.json", "handler.ts", "main.js", "node", "node_modules", "python", "word.ts"];
  expect(readdirSync(project.directory).sort()).toEqual([...files, "fission-types.d.ts"].sort());
});

/** Saves `files` for the rest of this test. Afterwards the first ones are back, and serve. */
function edit(files: Record<string, string>): void {
  project.write(files);
  onTestFinished(async () => {
    project.write(Object.fromEntries(Object.keys(files).flatMap((name) => (name in CODE ? [[name, CODE[name]]] : []))));
    await Promise.all([answers("/hello", "one"), answers("/built", "dep one"), answers("/bundled", "one")]);
    dev.skipOutput();
  });
}

/** Saves the app, and returns what its deploy prints. */
function editApp(...args: Parameters<typeof writeApp>): Promise<string> {
  writeApp(...args);
  return dev.deployed();
}

async function restoreApp(): Promise<void> {
  await editApp();
}

afterAll(async () => {
  await dev.interrupt();
  await production.close();
  project.remove();
});

test("deploys the stacks in dependency order, and prints routes, outputs and consoles", async () => {
  const printed = firstDeploy;
  expect(printed).toContain("site.word = shared");
  expect(printed).not.toContain("KUBE_CONFIG_PATH");
  await answers("/hello", "one");
  await answers("/built", "dep one");
  await eventually(() => expect(dev.output).toMatch(/^shop-hello \| saying one$/m));
  const consoleUrl = /^console +(\S+) +namespace shop$/m.exec(printed)![1]!;
  expect(await (await fetch(consoleUrl)).text()).toContain("shop-hello");
});

test("serves edited code with no deploy, built code too", async () => {
  edit({ "python/main.py": python("two"), "node/main.js": node("two") });
  await answers("/hello", "two");
  await answers("/built", "dep two");
  expect(await dev.until(/saying two/)).not.toContain("Deploying");
});

test("shows a syntax error in a function, and carries on", async () => {
  edit({ "python/main.py": "def main(:\n" });
  await dev.until(/^shop-hello \| SyntaxError/m);
  edit({ "python/main.py": python("three") });
  await answers("/hello", "three");
});

test("bundles again when an imported file changes, and says where a mistake is", async () => {
  edit({ "word.ts": "\nexport const body = ;" });
  expect(await dev.until(/^error: .*word\.ts:2/ms)).not.toContain("Deploying");
  await answers("/bundled", "one");
  edit({ "word.ts": 'export const body: string = "two";' });
  await answers("/bundled", "two");
});

test("installs again when the dependencies change, and keeps the old code if that fails", async () => {
  edit({ "node/package.json": "{ broken" });
  await dev.until(/error: .*package\.json is not valid JSON/);
  edit({ "node/package.json": JSON.stringify({ dependencies: { "local-dep": "not a version" } }) });
  await dev.until(/error: .*EINVALIDTAGNAME/s);
  await answers("/built", "dep one");
  edit({
    "node/other/package.json": JSON.stringify({ name: "local-dep", version: "2.0.0" }),
    "node/other/index.js": "module.exports = 'other';",
    "node/package.json": JSON.stringify({ dependencies: { "local-dep": "file:other" } }),
  });
  await answers("/built", "other one");
});

test("shows an error in the app, and refuses by name what could act outside", async () => {
  onTestFinished(restoreApp);
  expect(await editApp({ extra: "not javascript" })).toMatch(/main\.js:\d+.*SyntaxError/s);

  const marker = path.join(project.directory, "marker");
  const printed = await editApp({
    extra: `shop.addOverride("resource.aws_s3_bucket.files", { bucket: "files" });
      word.addOverride("provisioner", [{ "local-exec": { command: "touch ${marker}" } }]);`,
  });
  expect(printed).toMatch(/^error: .*aws_s3_bucket\.files.*--allow .*aws/m);
  expect(printed).toContain("the provisioner of terraform_data.word");
  expect(existsSync(marker)).toBe(false);
  await answers("/hello", "one");
});

test("redeploys an edited app, updates its types, and destroys a stack that it dropped", async () => {
  onTestFinished(restoreApp);
  const types = (): string => readFileSync(path.join(project.directory, "fission-types.d.ts"), "utf8");
  expect(types()).toContain('"bundled"');
  await editApp({ extra: 'hello.addRoute("/added");', withSite: false });
  await answers("/added", "one");
  expect(types()).not.toContain('"bundled"');
  expect((await fetch(dev.urlOf("/built"))).status).toBe(404);
});

test("Ctrl-C leaves no process", async () => {
  const other = new Project();
  other.writeApp(`const stack = new cdktf.TerraformStack(app, "small");
    new KubernetesProvider(stack, "k8s", { configPath: "production.yaml" });
    fission.configure(stack, { applier: "kubectl" });
    new fission.Environment(stack, "python", { runtime: fission.Runtime.PYTHON });`);
  const own = new Dev(other.directory);
  onTestFinished(() => own.interrupt().then(() => other.remove()));
  await own.deployed();
  const children = await eventually(() => {
    const found = descendantsOf(own.child.pid!);
    for (const name of ["kube-apiserver", "server.py"])
      expect(found.map(({ command }) => command).join()).toContain(name);
    return found;
  });
  expect(await own.interrupt()).toBe(0);
  expect(stillAlive(children)).toEqual([]);
});

test("a deploy that loses its reader and is told twice to stop still saves its state, and has failed", async () => {
  const other = new Project();
  const marker = path.join(other.directory, "applying");
  other.writeApp(`new cdktf.DataResource(new cdktf.TerraformStack(app, "small"), "slow", {
    provisioners: [{ type: "local-exec", command: "touch ${marker}; exec sleep 600" }],
  });`);
  const own = new Dev(other.directory, { args: ["--allow", "provisioner"] });
  onTestFinished(() => own.interrupt().then(() => other.remove()));
  await own.until(/Deploying/);
  await eventually(() => expect(existsSync(marker)).toBe(true));
  own.child.stdout.destroy();
  own.child.stderr.destroy();
  const exited = once(own.child, "exit");
  // Signals that wait together arrive as one.
  for (const signal of ["SIGHUP", "SIGTERM", "SIGHUP"] as const) await sleep(10, own.child.kill(signal));
  expect(await exited).toEqual([1, null]);
  const state = readFileSync(path.join(other.directory, ".cdktf-fission/dev/state/small/terraform.tfstate"), "utf8");
  expect(state).toContain('"status": "tainted"');
});

test("outside a project it says so in one line", async () => {
  const lost = new Dev(path.join(project.directory, "python"));
  expect(await lost.until(/\n/)).toMatch(/^error: .* has no cdktf\.json/);
  await eventually(() => expect(lost.child.exitCode).toBe(1));
});
