/** `rollout`: new code gets a share of the calls inside the deploy. */
import { expect, test } from "vitest";
import * as fission from "../../constructs";
import { eventually, ref } from "../local/fixture";
import { inventory } from "../support/inventory";
import { descendantsOf, signalAll } from "../support/process-tree";
import type { Definition, Project } from "../support/project";
import { useFission } from "../support/scenario";
import { tool } from "../support/tools";
import { callDuring } from "../support/traffic";

const fixture = useFission();
const POST = { method: "POST", body: "x" };

const saying = (word: string) => `return { status: 200, body: "${word}" + process.env.END };`;
const THROWING = 'throw new Error("no " + "database");';

function app({ id }: Project, body: string, props: Partial<fission.FunctionProps> & { end?: string } = {}): Definition {
  const { end = "", ...rest } = props;
  return (stack) => {
    const environment = new fission.Environment(stack, "node", { runtime: fission.Runtime.NODE, env: { END: end } });
    const code = fission.Code.fromInline(`module.exports = async () => { ${body} };`, "main.js");
    const api = new fission.Function(stack, "api", {
      environment,
      code,
      rollout: { steps: [10, 50], stepSeconds: 2 },
      ...rest,
    });
    api.addRoute(`/${id}`, { methods: ["POST"], name: `${id}-route` });
  };
}

/** The answers during `work`, and each share that the route had. */
async function watch({ id }: Project, work: () => Promise<unknown>) {
  const shares = new Set<number>();
  const look = async () => {
    const { functionweights } = (await fixture.api.get("HTTPTrigger", ref(`${id}-route`)))!.spec.functionref;
    if (functionweights) shares.add(100 - functionweights[`${id}-api`]);
  };
  const timer = setInterval(() => void look(), 200);
  const counts = await callDuring(`${fixture.cluster.routerUrl}/${id}`, work, POST).finally(() => clearInterval(timer));
  return { counts, shares: [...shares] };
}

const copiesOf = async ({ id }: Project) =>
  (await inventory(fixture.api, id)).filter((name) => name.includes("-next-"));

test.each([
  ["pool", fission.Executor.pool()],
  ["Deployment", fission.Executor.deployment()],
])("in a %s, code that always fails gets only its first share, and good code loses no call", async (_, executor) => {
  const project = fixture.project("shares");
  await project.deploy(app(project, saying("one"), { executor }));
  await eventually(async () => expect(await fixture.text(`/${project.id}`, POST)).toBe("one"));

  let failure = "";
  const bad = await watch(
    project,
    async () => (failure = await project.failToDeploy(app(project, THROWING, { executor }))),
  );
  expect(bad.shares).toEqual([10]);
  expect(failure).toMatch(/with 10% of the calls, the new code failed (\d+) of \1,.*Error: no database at .*main\.js/);
  const calls = await Promise.all(Array.from({ length: 3 }, () => fixture.text(`/${project.id}`, POST)));
  expect(calls).toEqual(["one", "one", "one"]);
  await eventually(async () => expect(await copiesOf(project)).toEqual([]));

  const good = await watch(project, () => project.deploy(app(project, saying("two"), { executor, end: "!" })));
  expect(good.shares).toEqual([10, 50]);
  // The Environment moves first. The new code must never meet its old settings.
  expect(
    Object.keys(good.counts)
      .filter((answer) => answer !== "200 one!")
      .sort(),
  ).toEqual(["200 one", "200 two!"]);
  expect(await fixture.text(`/${project.id}`, POST)).toBe("two!");
  await project.expectEmptyPlan();
  await eventually(async () => expect(await copiesOf(project)).toEqual([]));
});

test("with no calls it goes on and says so, and code that hangs is not taken for that", async () => {
  const project = fixture.project("quiet");
  const props = { timeoutSeconds: 3, rollout: { steps: [90], stepSeconds: 1 } };
  await project.deploy(app(project, saying("one"), props));
  expect((await project.deploy(app(project, saying("two"), props))).text).toContain("at 90% the new code had 0 calls");
  let failure = "";
  await watch(
    project,
    async () => (failure = await project.failToDeploy(app(project, "await new Promise(() => {});", props))),
  );
  expect(failure).toContain("with 90% of the calls, the new code failed");
});

test("a rollout that is killed is put right by rollback, or by the next deploy", async () => {
  const project = fixture.project("cut", { hasResidentProviders: false });
  const { id } = project;
  const rollout = { steps: [50], stepSeconds: 600 };
  const routeNow = async () => (await fixture.api.get("HTTPTrigger", ref(`${id}-route`)))!.spec.functionref;
  const cutShort = async () => {
    await project.synth(app(project, saying("two"), { rollout }));
    const { child, done } = project.start("apply", "-auto-approve");
    await eventually(async () => expect((await routeNow()).type).toBe("function-weights"), 180_000);
    signalAll([child.pid!, ...descendantsOf(child.pid!)], "SIGKILL");
    await done;
  };
  const expectOld = async () => {
    expect(await routeNow()).toEqual({ type: "name", name: `${id}-api` });
    await eventually(async () => expect(await copiesOf(project)).toEqual([]));
    expect(await fixture.text(`/${id}`, POST)).toBe("one");
  };
  await project.deploy(app(project, saying("one"), { rollout }));
  const { counts } = await watch(project, async () => {
    await cutShort();
    expect(await tool(fixture, "list")).toMatch(new RegExp(`${id}-api +node +rolling out.*New code has 50%`, "s"));
    expect(await tool(fixture, "rollback", `${id}-api`, "--auto-approve")).toContain("its rollout ends");
    await expectOld();
    await cutShort();
    await project.deploy(app(project, saying("one"), { rollout }));
    await expectOld();
  });
  expect(Object.keys(counts).sort()).toEqual(["200 one", "200 two"]);
  await project.expectEmptyPlan();
});
