/** `dev` serves what a deploy would, whatever an edit changes. Each test has a function of its own. */
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import getPort from "get-port";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { eventually } from "../local/fixture";
import { folder, writeTree } from "../support/files";
import { Dev, Project } from "./project";

const project = new Project();
const elsewhere = folder({ "shared/word.py": 'WORD = "one"' });
let dev: Dev;

const python = (expression: string) => `import os, pathlib\ndef main():\n  return str(${expression})\n`;
const answers = (route: string, body: string) =>
  eventually(async () => expect(await (await fetch(dev.urlOf(route))).text()).toBe(body));
const secret = (value: string) =>
  `\uFEFFkind: Secret\r\nmetadata: { name: db }\r\nstringData: { url: ${value} }\r\n---\r\n`;

function writeApp(extra = ""): void {
  project.writeApp(`
    const { Code, Environment, Function, Runtime } = fission;
    const [shop, production] = ["shop", "production"].map((name) => {
      const stack = new cdktf.TerraformStack(app, name);
      new KubernetesProvider(stack, "k8s", { configPath: "production.yaml" });
      fission.configure(stack, { applier: "kubectl", verify: false });
      return stack;
    });
    production.addOverride("resource.aws_s3_bucket.files", { bucket: "files" });
    const python = new Environment(shop, "python", { runtime: Runtime.PYTHON, secretEnv: { DB: { secret: "db", key: "url" } } });
    const node = new Environment(shop, "node", { runtime: Runtime.NODE });
    const add = (name, environment, code) => new Function(shop, name, { environment, code }).addRoute("/" + name);
    for (const name of ["first", "renamed", "secret"]) add(name, python, Code.fromDirectory(name));
    add("added", python, Code.fromDirectory("added", { add: { shared: ${JSON.stringify(path.join(elsewhere, "shared"))} } }));
    for (const name of ["export", "import", "debug"]) add(name, node, Code.bundle(name + ".ts"));
    new fission.StaticSite(shop, "site", { directory: "dist", prefix: "/site" });
    ${extra}`);
  project.write({ "cdktf.json": `\uFEFF${JSON.stringify({ app: "node main.js" })}` });
}

beforeAll(async () => {
  const handler = 'export default async () => {\n  return { status: 200, body: "one" };\n};';
  project.write({
    "first/main.py": python('pathlib.Path(__file__).with_name("requirements.txt").exists()'),
    "renamed/a.py": python("__name__"),
    "secret/main.py": python('os.environ["DB"]'),
    "added/main.py": `from shared.word import WORD\n${python("WORD")}`,
    ...{ "export.ts": handler, "import.ts": handler, "debug.ts": handler },
    "dist/index.html": "one",
    "secrets.yml": secret("seeded"),
  });
  writeApp();
  dev = new Dev(project.directory, { args: ["shop", "--apply", "secrets.yml", "--inspect", String(await getPort())] });
  expect(await dev.deployed()).not.toContain("error");
});

afterAll(async () => {
  await dev.interrupt();
  project.remove();
});

/** Does `edit`, and returns what the deploy that it starts prints. */
function deployAfter(edit: () => void): Promise<string> {
  dev.skipOutput();
  edit();
  return dev.deployed();
}

test("--apply seeds a Secret", () => answers("/secret", "seeded"));

test("a first requirements.txt gets a build", async () => {
  expect(await deployAfter(() => project.write({ "first/requirements.txt": "" }))).toMatch(/first: building/);
  await answers("/first", "True");
});

test("another export, or another name of the only script, gets its entrypoint", async () => {
  await deployAfter(() =>
    project.write({ "export.ts": 'export const handler = async () => ({ status: 200, body: "two" });' }),
  );
  await answers("/export", "two");
  await deployAfter(() =>
    fs.renameSync(path.join(project.directory, "renamed/a.py"), path.join(project.directory, "renamed/b.py")),
  );
  await answers("/renamed", "b");
});

test("an added folder outside the project is watched", async () => {
  writeTree(elsewhere, { "shared/word.py": 'WORD = "two"' });
  await answers("/added", "two");
});

test("a site's new build is served with no deploy", async () => {
  const url = `${dev.urlOf("/site")}/`;
  const page = async (path = "") => (await fetch(url + path)).text();
  expect(await page()).toBe("one");
  const printed = dev.output.length;
  fs.rmSync(path.join(project.directory, "dist"), { recursive: true });
  await dev.until(/error: shop\/site\/Package: .*Build the site first/);
  project.write({ "dist/index.html": "two", "dist/app.js": "new" });
  await eventually(async () => expect([await page(), await page("app.js")]).toEqual(["two", "new"]));
  expect(dev.output.slice(printed)).not.toContain("Deploying");
});

test("a missing import is served once it is created", async () => {
  const missing = path.relative(project.directory, path.join(elsewhere, "later.txt"));
  project.write({
    "import.ts": `import body from ${JSON.stringify(missing)}; export default async () => ({ status: 200, body });`,
  });
  await dev.until(/error: shop\/import\/Package: Bundling failed.*Could not resolve/s);
  await sleep(500);
  writeTree(elsewhere, { "later.txt": "there" });
  await answers("/import", "there");
});

test("Terraform's error names the construct, and an app that writes a file does not loop", async () => {
  onTestFinished(async () => void (await deployAfter(writeApp)));
  const printed = await deployAfter(() =>
    writeApp(`require("fs").writeFileSync("stamp.json", String(Date.now()));
      new cdktf.DataResource(shop, "Odd one", {}).addOverride("no_such_argument", 1);`),
  );
  expect(printed).toMatch(/shop\/Odd one \(terraform_data\.\w+\): /);
  const deploys = () => dev.output.split("Deploying").length;
  const before = deploys();
  await eventually(async () => {
    const [seen] = [dev.output, await sleep(1500)];
    expect([dev.output, seen.trimEnd().endsWith("to stop.")]).toEqual([seen, true]);
  });
  expect(deploys() - before).toBeLessThanOrEqual(2);
});

test("--inspect lets a debugger attach, and shows it the TypeScript source", async () => {
  await answers("/debug", "one");
  const port = await eventually(
    () => [...dev.output.matchAll(/^shop-debug \| Debugger listening on ws:\/\/[\d.]+:(\d+)/gm)].at(-1)![1],
  );
  const [{ webSocketDebuggerUrl }] = (await (await fetch(`http://127.0.0.1:${port}/json`)).json()) as any;
  const socket = new WebSocket(webSocketDebuggerUrl);
  onTestFinished(() => socket.terminate());
  const scripts: any[] = [];
  socket.on("message", (data) => scripts.push(JSON.parse(String(data)).params));
  await once(socket, "open");
  socket.send(JSON.stringify({ id: 1, method: "Debugger.enable" }));
  const mapUrl = await eventually(() => scripts.find((script) => script?.url?.endsWith("/main.mjs")).sourceMapURL);
  expect(await (await fetch(mapUrl)).json()).toMatchObject({
    sources: [pathToFileURL(path.join(project.directory, "debug.ts")).href],
    sourcesContent: [expect.stringContaining("export default async")],
  });
});
