/** What the console shows while `dev` serves edits, and when it cannot. */
import { expect, onTestFinished, test } from "vitest";
import { Dev, Project } from "../cli/project";
import { eventually } from "../local/fixture";
import { useTab } from "./browser";

const tab = useTab();

const python = (word: string) => `def main():\n    return "${word}"\n`;
const build = (word: string, ending = 'cp -r "$SRC_PKG" "$DEPLOY_PKG"') => `echo "${word}"\n${ending}\n`;
const bundle = (word: string) => `export default async () => ({ status: 200, body: "${word}" });\n`;

test("it has a URL after a first deploy that fails, and shows each save's failure, log and live source", async () => {
  const project = new Project();
  project.write({
    "built/main.py": python("one"),
    "built/build.sh": build("no compiler", "exit 1"),
    "bundled.ts": bundle("one"),
  });
  project.writeApp(`
    const [platform, shop] = ["platform", "shop"].map((id) => {
      const stack = new cdktf.TerraformStack(app, id);
      new KubernetesProvider(stack, "k8s", { configPath: "production.yaml" });
      return stack;
    });
    const installation = new fission.Installation(platform, "fission", { version: "1.27.0", namespace: "faas" });
    fission.configure(shop, { installation, applier: "kubectl" });
    const { Code, Environment, Function, Runtime } = fission;
    const [python, node] = ["PYTHON", "NODE"].map((id) => new Environment(shop, id, { runtime: Runtime[id] }));
    new Function(shop, "built", { environment: python, code: Code.fromDirectory("built"), buildCommand: "sh build.sh" }).addRoute("/built");
    new Function(shop, "bundled", { environment: node, code: Code.bundle("bundled.ts") });`);
  const dev = new Dev(project.directory);
  onTestFinished(() => dev.interrupt().then(() => project.remove()));
  const first = await dev.deployed();
  expect(first).toMatch(/Skipping stack platform.*error: .*no compiler/s);
  await tab.open(/console +(\S+)/.exec(first)![1]);
  expect(await tab.stateOf("shop-built")).toBe("bad: failed");

  project.write({ "built/build.sh": build("first log") });
  expect(await dev.deployed()).not.toContain("error");
  const save = async (files: Record<string, string>, name: string, state: string) => {
    dev.skipOutput();
    project.write(files);
    await dev.until(/Serving the new code|error: /);
    await eventually(async () => expect(await tab.stateOf(name)).toBe(state));
  };
  const shown = async (name: string, ...links: string[]) => {
    await tab.open(tab.url);
    await tab.follow(name, ...links);
    return tab.region(links.includes("Build log") ? "Build log" : "File contents").innerText();
  };

  await save({ "built/main.py": python("two") }, "shop-built", "good: built");
  expect(await shown("shop-built")).toContain('"two"');
  await save({ "built/build.sh": build("second log", "exit 1") }, "shop-built", "bad: new build failed");
  expect(await tab.row("shop-built").innerText()).toContain("The code from before the last save still serves");
  expect(await shown("shop-built", "Build log")).toContain("second log");
  expect(await shown("shop-built", "build.sh")).toContain("first log");
  expect(await (await fetch(dev.urlOf("/built"))).text()).toBe("two");
  await save({ "built/build.sh": build("third log") }, "shop-built", "good: built");
  expect(await shown("shop-built", "Build log")).toContain("third log");

  await save({ "bundled.ts": "export default (" }, "shop-bundled", "bad: new build failed");
  expect(await shown("shop-bundled", "Build log")).toContain("bundled.ts");
  await save({ "bundled.ts": bundle("one") }, "shop-bundled", "good: ready");
  await save({ "bundled.ts": `throw new Error("no database");\n${bundle("one")}` }, "shop-bundled", "bad: cannot load");
  expect(await tab.row("shop-bundled").innerText()).toContain("no database");
});
