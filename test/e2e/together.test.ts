/** A red deploy leaves every function as it was, and a green one loses no call on the way. */
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { type TerraformStack, TerraformVariable } from "cdktf";
import { expect, test } from "vitest";
import * as fission from "../../constructs";
import { eventually } from "../local/fixture";
import { useCounter } from "../support/counter";
import { deployerWith } from "../support/deployer";
import { folder } from "../support/files";
import { inventory } from "../support/inventory";
import { saying } from "../support/objects";
import type { Definition } from "../support/project";
import { useFission } from "../support/scenario";
import { answersDuring } from "../support/traffic";

const fixture = useFission();
const counter = useCounter();
const POST = { method: "POST" };
const METHODS = { methods: ["POST"] } as const;

const node = (stack: TerraformStack, props: Partial<fission.EnvironmentProps> = {}, id = "node") =>
  new fission.Environment(stack, id, { runtime: fission.Runtime.NODE, poolSize: 1, ...props });
const handler = (body: string, status = 200) => `module.exports = async () => ({ status: ${status}, body: ${body} });`;
const script = (source: string) => fission.Code.fromInline(source, "main.js");

test("when one function fails its check, no other has new code, and none has its Environment's new secret", async () => {
  const project = fixture.project("together");
  const { id } = project;
  const app =
    (word: string, status = 200): Definition =>
    (stack) => {
      const environment = node(stack, { secretEnv: { KEY: word } });
      const body = `"${word} " + process.env.KEY`;
      const source = folder({ "package.json": "{}", "main.js": handler(body, status) });
      const functions = {
        good: { code: script(handler(body)) },
        own: { code: script(handler(body)), env: { OWN: word }, executor: fission.Executor.deployment() },
        built: { code: fission.Code.fromDirectory(source), build: true, healthCheck: {} },
      };
      for (const [name, props] of Object.entries(functions))
        new fission.Function(stack, name, { environment, ...props }).addRoute(`/${id}/${name}`, METHODS);
    };
  const routes = ["good", "own", "built"].map((name) => `/${id}/${name}`);
  const settings = async () =>
    (await fixture.api.list("Environment", { namespace: "default" }))
      .filter(({ metadata }) => metadata.name.startsWith(id))
      .map(({ spec }) => spec);
  await project.deploy(app("one"));
  const before = await settings();

  const urls = routes.map((route) => fixture.cluster.routerUrl + route);
  let failure = "";
  const answers = await answersDuring(urls, async () => void (failure = await project.failToDeploy(app("two", 500))));
  expect([answers, await settings()]).toEqual([["200 one one"], before]);
  expect(failure).toMatch(/built: the new code failed its healthCheck.*has moved no function/);
  await project.deploy(app("two"));
  for (const route of routes) expect(await fixture.text(route, POST)).toBe("two two");
});

test("where a Job forces an order, the error says which functions have moved", async () => {
  const project = fixture.project("ordered");
  const { id } = project;
  const app =
    (word: string, failing?: "job" | "after"): Definition =>
    (stack) => {
      const environment = node(stack);
      const before = new fission.Function(stack, "before", { environment, code: saying(`"${word}"`) });
      const code = script(handler(`"${word}"`, failing === "job" ? 500 : 200));
      const job = new fission.Job(stack, "job", { environment, code, dependsOn: [before] });
      const last = failing === "after" ? script("throw 1;") : saying(`"${word}"`);
      new fission.Function(stack, "after", { environment, code: last, dependsOn: [job] });
      new fission.Function(stack, "apart", { environment, code: saying(`"${word}"`) }).addRoute(`/${id}`);
    };
  await project.deploy(app("one"));
  expect(await project.failToDeploy(app("two", "after"))).toContain(
    `have moved: ${id}/before. These have not: ${id}/apart, ${id}/after.`,
  );
  const failure = await project.failToDeploy(app("three", "job"));
  expect(failure).toContain(`any change of theirs is live: ${id}/before.`);
  expect(failure).toContain(`have not moved: ${id}/after, ${id}/apart.`);
  expect(await fixture.text(`/${id}`)).toBe("one");
});

test("no call fails when a function, its route or its Environment gets another name, even by way of a red deploy", async () => {
  const project = fixture.project("renamed");
  const { id } = project;
  const app =
    ({ construct = "api", name = "", variable = "id", runtime = "node", word = "one", hasOwn = true }): Definition =>
    (stack) => {
      const environment = node(stack, {}, runtime);
      const code = word === "broken" ? script("throw 1;") : saying(`"${word}"`);
      const api = new fission.Function(stack, construct, {
        environment,
        code,
        name: name ? `${id}-${name}` : undefined,
      });
      api.addRoute(`/${id}/c/{${variable}}`, METHODS);
      new fission.HttpTrigger(stack, "steady", { function: api, path: `/${id}/steady`, ...METHODS });
      const own = { executor: fission.Executor.deployment(), env: hasOwn ? { OWN: "1" } : undefined };
      const other = new fission.Function(stack, "other", { environment, code, ...own });
      const weights = [api, other].map((each) => ({ function: each, weight: 50 }));
      new fission.HttpTrigger(stack, "split", { weights, path: `/${id}/split`, ...METHODS });
    };
  await project.deploy(app({}));
  const routes = ["c/7", "steady", "split"].map((route) => `/${id}/${route}`);
  for (const route of routes) await eventually(async () => expect(await fixture.text(route, POST)).toBe("one"));
  const count = (await inventory(fixture.api, id)).length;

  const urls = routes.map((route) => fixture.cluster.routerUrl + route);
  const answers = await answersDuring(urls, async () => {
    await project.deploy(app({ name: "named", variable: "key" }));
    await project.failToDeploy(app({ construct: "shop", word: "broken" }));
    await project.deploy(app({ construct: "shop", word: "two", runtime: "js", hasOwn: false }));
    for (const route of routes) expect(await fixture.text(route, POST)).toBe("two");
  });
  expect(answers).toEqual(["200 one", "200 two"]);
  await eventually(async () => expect(await inventory(fixture.api, id)).toHaveLength(count - 1));
  await project.expectEmptyPlan();
});

test("a caller loses no call when its callee's rename is cut short and then reverted", async () => {
  const project = fixture.project("callee");
  const { id } = project;
  const app =
    (name: string, code = saying('"up"')): Definition =>
    (stack) => {
      const environment = node(stack, { poolSize: 2 });
      const calls = { URL: new fission.Function(stack, name, { environment, code }) };
      const relay = saying('await (await fetch(process.env.URL, { method: "POST" })).text()');
      new fission.Function(stack, "caller", { environment, code: relay, calls }).addRoute(`/${id}`, METHODS);
    };
  await project.deploy(app("old"));
  const state = fs.readFileSync(project.statePath);
  const answers = await answersDuring([`${fixture.cluster.routerUrl}/${id}`], async () => {
    await project.failToDeploy(app("new", script("throw 1;")));
    // As if it had ended once the callee was deleted.
    fs.writeFileSync(project.statePath, state);
    await project.deploy(app("old"));
  });
  expect(answers).toEqual(["200 up"]);
  await project.expectEmptyPlan();

  const routes = await fixture.api.list("HTTPTrigger", { namespace: "default" });
  const [route, ...copies] = routes.filter(({ spec }) => spec.functionref.name.startsWith(`${id}-old`));
  expect(copies).toEqual([]);
  await fixture.api.patch("HTTPTrigger", route!.metadata, { spec: { functionref: { name: "edited-by-hand" } } });
  await project.deploy();
  await eventually(async () => expect(await fixture.text(`/${id}`, { method: "POST" })).toBe("up"));
  await project.expectEmptyPlan();
});

test("a rename loses no call where the provider's token is known only to Terraform", async () => {
  const project = fixture.project("token");
  const { id } = project;
  const rules = [{ apiGroups: ["*"], resources: ["*"], verbs: ["*"] }];
  const file = await deployerWith(fixture, id, [{ kind: "ClusterRole", metadata: {}, rules }]);
  const config = JSON.parse(fs.readFileSync(file, "utf8"));
  const { token } = config.users[0].user;
  config.users[0].user = {};
  fs.writeFileSync(file, JSON.stringify(config));
  Object.assign(project.options, { kubeconfigPath: file, hasResidentProviders: false });
  const app =
    (name: string): Definition =>
    (stack) => {
      const variable = new TerraformVariable(stack, "token", { default: token, sensitive: true });
      (stack.node.findChild("k8s") as KubernetesProvider).token = variable.stringValue;
      const props = { environment: node(stack), code: saying(`"${name}"`), name: `${id}-${name}` };
      new fission.Function(stack, "api", props).addRoute(`/${id}`, METHODS);
    };
  await project.deploy(app("one"));
  const answers = await answersDuring([`${fixture.cluster.routerUrl}/${id}`], () => project.deploy(app("two")));
  expect(answers).toEqual(["200 one", "200 two"]);
  expect(JSON.stringify(project.state)).not.toContain(token);
  await project.expectEmptyPlan();
});

test("the only call of a function that has no pod is answered, though the check has taken the pool's", async () => {
  const project = fixture.project("cold");
  const { id } = project;
  const report = `require("child_process").execFileSync(process.execPath, ["-e", 'fetch("${counter.url}", { method: "POST", body: "loading" })']);`;
  const app =
    (word: string): Definition =>
    (stack) => {
      // A new pod takes this long to be ready.
      const podSpec = { containers: [{ readinessProbe: { tcpSocket: { port: 8888 }, initialDelaySeconds: 6 } }] };
      const code = script(report + handler(`"${word}"`));
      new fission.Function(stack, "api", { environment: node(stack, { podSpec }), code }).addRoute(`/${id}`, METHODS);
    };
  await project.deploy(app("one"));
  counter.take();
  const deploying = project.deploy(app("two"));
  await eventually(() => expect(counter.take()).toContain("loading"));
  await sleep(200);
  const answer = fixture.text(`/${id}`, { ...POST, signal: AbortSignal.timeout(45_000) });
  await Promise.allSettled([deploying, answer]);
  expect(await answer).toMatch(/^(one|two)$/);
  await deploying;
});
