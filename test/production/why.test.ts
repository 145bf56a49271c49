/** Why something broke, in the console and on the command line, after deploys through Terraform. */
import type { TerraformStack } from "cdktf";
import { expect, test } from "vitest";
import * as fission from "../../constructs";
import { useTab } from "../console/browser";
import { eventually } from "../local/fixture";
import { folder } from "../support/files";
import { request } from "../support/requests";
import { REAL, useFission } from "../support/scenario";
import { tool } from "../support/tools";

const fixture = useFission();
const tab = useTab();

const { Code, Executor, Runtime } = fission;
const python = (stack: TerraformStack) =>
  new fission.Environment(stack, "python", { runtime: Runtime.PYTHON, poolSize: 2 });
const node = (stack: TerraformStack) => new fission.Environment(stack, "node", { runtime: Runtime.NODE, poolSize: 2 });
const inline = (text: string) => Code.fromInline(text, "main.py");

test("a handler's traceback is beside the Test response, and the Log page follows live", async () => {
  const project = fixture.project("raises");
  const code = `from flask import request\ndef main():\n    print("asked for", request.args["key"], flush=True)\n    return {}[request.args["key"]]\n`;
  await project.deploy((stack) => {
    new fission.Function(stack, "api", { environment: python(stack), code: inline(code) }).addRoute(`/${project.id}`);
  });
  await tab.openConsoleOf(fixture);
  await tab.follow(`${project.id}-api`, "Test");
  const logged = tab.region("Logged during the call");
  for (const key of ["first", "second"]) {
    await tab.page.getByLabel("Path and query").fill(`/?key=${key}`);
    await tab.press("Send request");
    expect(await tab.region("Response").innerText()).toMatch(/^500/);
    expect(await logged.innerText()).toMatch(new RegExp(`Traceback.*in main.*KeyError: '${key}'`, "s"));
  }
  expect(await logged.innerText()).not.toContain("first");

  await tab.link("Log").click();
  const log = tab.page.getByRole("log");
  await log.getByText("KeyError: 'second'").first().waitFor();
  expect(await fixture.status(`/${project.id}?key=<img src=x>`)).toBe(500);
  await log.getByText("asked for <img src=x>").waitFor();
  expect(await tab.page.locator("main img").count()).toBe(0);
});

test("code that cannot load is red with its cause, also once its pod is gone, and green when it is mended", async () => {
  const project = fixture.project("loads", { verify: false });
  const app = (first: string) => (stack: TerraformStack) => {
    const environment = python(stack);
    const common = { timeoutSeconds: 5, code: inline(`${first}\ndef main():\n    return "ok"\n`), environment };
    new fission.Function(stack, "pooled", common).addRoute(`/${project.id}/pooled`);
    new fission.Function(stack, "kept", { ...common, executor: Executor.deployment() }).addRoute(`/${project.id}/kept`);
    const script = `${first && 'throw new Error("no database");'}\nmodule.exports = async () => ({ status: 200 });`;
    const props = { timeoutSeconds: 5, environment: node(stack), code: Code.fromInline(script, "main.js") };
    new fission.Function(stack, "script", props).addRoute(`/${project.id}/script`);
  };
  const causes = { pooled: "No module named 'absent'", kept: "No module named 'absent'", script: "no database" };
  await project.deploy(app("import absent"));
  await tab.openConsoleOf(fixture);
  await fixture.settle();
  await Promise.all(Object.keys(causes).map((name) => fixture.status(`/${project.id}/${name}`)));
  const expectRed = async (name: keyof typeof causes) => {
    await eventually(async () => expect(await tab.stateOf(`${project.id}-${name}`)).toBe("bad: cannot load"), 120_000);
    expect(await tab.row(`${project.id}-${name}`).innerText()).toContain(causes[name]);
  };
  for (const name of ["pooled", "script", "kept"] as const) await expectRed(name);

  const pooled = `${project.id}-pooled`;
  await eventually(async () => expect((await fixture.podsOf(pooled)).length).toBe(0), 240_000);
  await expectRed("pooled");
  await tab.follow(pooled);
  expect(await tab.region("Cause").innerText()).toMatch(/Traceback.*import absent/s);
  expect(await tool(fixture, "list")).toMatch(
    new RegExp(`${pooled} +python +cannot load.*\\n${pooled}: .*'absent'`, "s"),
  );
  const logs = await tool(fixture, "logs", pooled);
  expect([logs.includes(causes.pooled), logs.includes("has no pod")]).toEqual([true, false]);

  await project.deploy(app(""));
  await fixture.settle();
  for (const name of Object.keys(causes))
    await eventually(async () => expect(await tab.stateOf(`${project.id}-${name}`)).toBe("good: ready"));
});

test("a failed Job shows its status and reason, and a result is behind a click", async () => {
  const project = fixture.project("jobs");
  const bodies = {
    locked: 'return "the table is locked", 503',
    throws: 'return {}["column"]',
    slow: "__import__('time').sleep(60)",
    fine: 'return "s3cr3t" + "-result"',
  };
  const text = await project.failToDeploy((stack) => {
    const environment = python(stack);
    for (const [name, body] of Object.entries(bodies)) {
      const timeoutSeconds = name === "slow" ? 10 : undefined;
      new fission.Job(stack, name, { environment, timeoutSeconds, code: inline(`def main():\n    ${body}\n`) });
    }
  });
  expect(text).toContain("KeyError: 'column'");
  // The reason must outlast the pod that logged it.
  await fixture.restartPodsOf(project.id);
  await tab.openConsoleOf(fixture);
  const listed = await tool(fixture, "list");
  const reasons = {
    locked: /Status 503\. the table is locked/,
    throws: /Status 500\. KeyError: 'column'/,
    slow: /passed timeoutSeconds/,
  };
  for (const [name, reason] of Object.entries(reasons)) {
    expect(await tab.stateOf(`${project.id}-${name}`)).toBe("bad: run failed");
    expect(await tab.row(`${project.id}-${name}`).innerText()).toMatch(reason);
    expect(listed).toMatch(reason);
  }
  expect(await tool(fixture, "logs", `${project.id}-throws`)).toMatch(/Traceback.*KeyError: 'column'/s);
  expect(await tab.page.content()).not.toContain("s3cr3t-result");
  await tab.follow(`Show result of ${project.id}-fine`);
  expect(await tab.region("Result").innerText()).toBe("s3cr3t-result");
});

test("a private URL in a Job's traceback is masked by the deploy, list, logs and the console", async () => {
  const project = fixture.project("masked");
  const deployed = await project.failToDeploy((stack) => {
    const environment = python(stack);
    const code = inline('def main():\n    return "no such order", 404\n');
    new fission.Job(stack, "job", {
      environment,
      code: inline('import os, requests\ndef main():\n    requests.get(os.environ["URL"]).raise_for_status()\n'),
      calls: { URL: new fission.Function(stack, "orders", { environment, code }) },
    });
  });
  await tab.openConsoleOf(fixture);
  const commands = await Promise.all([tool(fixture, "list"), tool(fixture, "logs", `${project.id}-job`)]);
  for (const printed of [deployed, ...commands, await tab.page.content()]) {
    expect(printed).toContain("for url: http://router.fission/_private/(secret)");
    expect(printed).not.toMatch(/_private\/[\da-f]/);
  }
});

test("a build that fails in a deploy is in the list with its log, for a new function too", async () => {
  const project = fixture.project("builds");
  const app = (ending: string, names: string[]) => (stack: TerraformStack) => {
    const environment = python(stack);
    for (const name of names) {
      const files = { "main.py": 'def main():\n    return "old"\n', "build.sh": `echo "making ${name}"\n${ending}\n` };
      const props = { environment, code: Code.fromDirectory(folder(files)), buildCommand: "sh build.sh" };
      new fission.Function(stack, name, props).addRoute(`/${project.id}/${name}`);
    }
  };
  await project.deploy(app('cp -r "$SRC_PKG" "$DEPLOY_PKG"', ["old"]));
  await project.failToDeploy(app('echo "<b>no compiler</b>"; exit 1', ["old", "new"]));
  const [old, fresh] = [`${project.id}-old`, `${project.id}-new`];
  const serving = (await fixture.api.get("Function", { namespace: "default", name: old }))!.spec.package.packageref!
    .name;

  await tab.openConsoleOf(fixture);
  for (const [name, state, words] of [
    [old, "bad: new build failed", `The earlier code, ${serving}, still serves`],
    [fresh, "bad: failed", "not deployed"],
  ]) {
    expect(await tab.stateOf(name)).toBe(state);
    expect(await tab.row(name).innerText()).toContain(words);
    await tab.row(name).getByRole("link", { name: "Build log" }).click();
    expect(await tab.region("Build log").innerText()).toContain("<b>no compiler</b>");
    expect(await tool(fixture, "logs", name, "--build")).toContain("<b>no compiler</b>");
  }
  expect(await tool(fixture, "list")).toMatch(
    new RegExp(`${old} +python +new build failed.*${fresh} \\(not deployed\\) +- +failed.*no compiler`, "s"),
  );
  expect(await fixture.text(`/${project.id}/old`)).toBe("old");
});

test("a route with an Ingress pauses and resumes, and one that the stack drops can only be discarded", async () => {
  const project = fixture.project("pauses");
  const name = `${project.id}-door`;
  const app = (hasRoute: boolean) => (stack: TerraformStack) => {
    const fn = new fission.Function(stack, "api", {
      environment: python(stack),
      code: inline("def main():\n    return 'in'\n"),
    });
    if (hasRoute) fn.addRoute(`/${project.id}`, { name, ingress: { host: "door.example.com" } });
  };
  const expectServed = (isServed: boolean) =>
    eventually(async () => {
      expect(await fixture.status(`/${project.id}`)).toBe(isServed ? 200 : 404);
      // The local cluster makes no Ingress.
      if (!REAL) return;
      const { items } = await request(fixture.api, "GET", "/apis/networking.k8s.io/v1/ingresses");
      expect(items.some(({ metadata }: any) => metadata.name === name)).toBe(isServed);
    });
  await project.deploy(app(true));
  await tab.openConsoleOf(fixture);
  await expectServed(true);
  await tab.press(`Pause ${name}`);
  expect(await tab.page.locator("main").innerText()).toContain("until the next full deploy");
  await expectServed(false);
  await tab.press(`Resume ${name}`);
  await expectServed(true);

  await tab.press(`Pause ${name}`);
  await project.deploy(app(false));
  // This page is from before the deploy.
  await tab.press(`Resume ${name}`);
  expect(await tab.page.getByRole("alert").innerText()).toContain(`The stack "${project.id}" no longer has`);
  await tab.follow("Back to the functions");
  expect(await tab.row(`${project.id}-api`).innerText()).toContain("no longer has it");
  expect(await tab.button(`Resume ${name}`).count()).toBe(0);
  await tab.page.getByLabel(`Discard ${name}`).click();
  await tab.press(`Delete for good ${name}`);
  expect(await tab.row(`${project.id}-api`).innerText()).toContain("No triggers");
  await expectServed(false);
});
