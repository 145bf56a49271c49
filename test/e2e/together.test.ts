/** A red deploy leaves every function as it was, and a green one loses no call on the way. */
import { setTimeout as sleep } from "node:timers/promises";
import type { TerraformStack } from "cdktf";
import { expect, inject, test } from "vitest";
import * as fission from "../../constructs";
import { eventually } from "../local/fixture";
import { useCounter } from "../support/counter";
import { folder } from "../support/files";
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
  expect(failure).toContain(`any change of theirs is live: ${id}/node, ${id}/before.`);
  expect(failure).toContain(`have not moved: ${id}/after, ${id}/apart.`);
  expect(await fixture.text(`/${id}`)).toBe("one");
});

test("a Job that no function waits for holds them back all the same, and can call the routes of those before it", async () => {
  const project = fixture.project("lone");
  const { id } = project;
  const router = inject("realFission") ? "http://router.fission" : fixture.cluster.routerUrl;
  const app =
    (word: string, expected = word): Definition =>
    (stack) => {
      const environment = node(stack, { poolSize: 2 });
      const [first] = ["first", "apart"].map((name) => {
        const api = new fission.Function(stack, name, { environment, code: saying(`"${word}"`) });
        api.addRoute(`/${id}/${name}`);
        return api;
      });
      const answer = `await (await fetch("${router}/${id}/first")).text()`;
      const code = script(`module.exports = async () => ({ status: ${answer} === "${expected}" ? 200 : 500 });`);
      new fission.Job(stack, "smoke", { environment, code, dependsOn: [first!] });
    };
  await project.deploy(app("one"));
  const failure = await project.failToDeploy(app("two", "other"));
  expect([await fixture.text(`/${id}/first`), await fixture.text(`/${id}/apart`)]).toEqual(["two", "one"]);
  expect(failure).toContain(`any change of theirs is live: ${id}/node, ${id}/first.`);
  expect(failure).toContain(`have not moved: ${id}/apart.`);
  await project.deploy(app("two"));
  expect(await fixture.text(`/${id}/apart`)).toBe("two");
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

test("a deploy may reverse the order of a check, an Environment's move and a Job", async () => {
  const project = fixture.project("reversed");
  const app =
    (isJobFirst: boolean, runId: number): Definition =>
    (stack) => {
      const [environment, code] = [node(stack, { env: { RUN: String(runId) } }), saying('"up"')];
      // With a pool of its own, it can move before the Environment does.
      const callee = new fission.Function(stack, "callee", { environment, code, env: { OWN: "1" } });
      new fission.Function(stack, "caller", { environment, code, calls: isJobFirst ? {} : { URL: callee } });
      const job = runId < 3 ? [new fission.Job(stack, "job", { environment, code, runId })] : [];
      new fission.Function(stack, "later", { environment, code, dependsOn: isJobFirst ? job : [] });
    };
  await project.deploy(app(false, 1));
  await project.deploy(app(true, 2));
  await project.deploy(app(false, 3));
  await project.expectEmptyPlan();
});
