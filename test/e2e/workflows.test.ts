/** Workflows, and what a deploy does to their runs. */
import { setTimeout as sleep } from "node:timers/promises";
import { cancelRun, listRuns, readRun } from "../../src/cluster/background/runs";
import { sessionOf } from "../cluster/seed";
import { expect, test } from "vitest";
import * as fission from "../../constructs";
import { eventually } from "../local/fixture";
import { cli, endOf, handling, LACKS_BACKGROUND_WORK, NEWEST, posting } from "../support/background";
import { useCounter } from "../support/counter";
import { inventory } from "../support/inventory";
import type { Definition } from "../support/project";
import { useFission } from "../support/scenario";

const fixture = useFission(NEWEST);
const counter = useCounter();
const scenario = test.skipIf(LACKS_BACKGROUND_WORK);

const { Step } = fission;

async function start(path: string, input: unknown, headers?: Record<string, string>): Promise<string> {
  const response = await fixture.fetch(path, posting(input, headers));
  expect(response.status).toBe(202);
  return ((await response.json()) as any).run;
}

const isAt = (run: string, step: string) =>
  eventually(async () =>
    expect((await readRun(sessionOf(fixture), run)).steps.at(-1)).toMatchObject({ name: step, outcome: "running" }),
  );

const ECHO = "return { status: 200, body: request.body };";

scenario(
  "a run retries, catches, chooses, waits, loops and fans out, and its history has each step's input and output",
  async () => {
    const project = fixture.project("flow");
    const { id } = project;
    await project.deploy((stack) => {
      const work = handling(
        stack,
        "work",
        `const { action, n } = request.body;
      if (action === "flaky" && request.get("x-fission-workflow-attempt") === "1") return { status: 503, body: "later" };
      if (action === "refuse" || n === 13) return { status: 409, body: { errorType: "Unlucky", cause: n } };
      return { status: 200, body: { n: n + 1 } };`,
      );
      const call = (name: string, options: fission.CallStepOptions = {}) => Step.call(work, { name, ...options });
      new fission.Workflow(stack, "flow", {
        steps: [
          call("first", {
            input: "$.first",
            result: "$.a.b",
            catch: [
              { error: "Other", steps: [] },
              { error: "Unlucky", steps: [Step.succeed()] },
            ],
          }),
          Step.choice([
            { when: { path: "$.size", greaterThan: 1000.5 }, steps: [Step.fail({ name: "large" })] },
            {
              when: [
                { path: "$.size", exists: true },
                { path: "$['a b']", equals: "${x}" },
              ],
              steps: [Step.succeed({ name: "named" })],
            },
          ]),
          call("count", { input: "$.loop", result: "$.loop" }),
          Step.choice([{ when: { path: "$.loop.n", lessThan: 3 }, steps: [Step.wait(1), Step.goTo("count")] }]),
          Step.parallel([[call("left")], [call("right"), call("again")]], { input: "$.loop", result: "$.both" }),
          Step.map("$.items", [call("each")], { result: "$.items", maxConcurrency: 2, catch: [{ steps: [] }] }),
        ],
      }).addRoute(`/${id}`);
    });
    await project.expectEmptyPlan();
    const input = {
      first: { action: "flaky", n: 1 },
      size: "no number",
      loop: { n: 0 },
      items: [{ n: 1 }, { n: 2 }, { n: 3 }],
    };
    const inputs = [
      input,
      { first: { action: "refuse", n: 7 } },
      { ...input, size: 1001 },
      { ...input, "a b": "${x}" },
      { ...input, items: [{ n: 13 }] },
      { ...input, items: [] },
    ];
    const [whole, caught, large, named, unlucky, none] = await Promise.all(
      inputs.map(async (each) => endOf(fixture, await start(`/${id}`, each))),
    );

    expect(whole.output).toEqual({
      ...input,
      a: { b: { n: 2 } },
      loop: { n: 3 },
      both: [{ n: 4 }, { n: 5 }],
      items: [{ n: 2 }, { n: 3 }, { n: 4 }],
    });
    expect(whole.steps.slice(0, 2)).toMatchObject([
      { name: "first", attempt: 1, input: input.first, error: { errorType: "Fission.FunctionError", cause: "later" } },
      { name: "first", attempt: 2, outcome: "succeeded", output: { a: { b: { n: 2 } } } },
    ]);
    const inputsOf = (step: string) =>
      whole.steps
        .filter(({ name }) => name === step)
        .map(({ input }: any) => input.n)
        .sort();
    expect(["count", "again", "each"].map(inputsOf)).toEqual([[0, 1, 2], [4], [1, 2, 3]]);
    expect(whole.steps.filter(({ outcome }) => outcome === "running")).toEqual([]);
    expect(caught).toMatchObject({ phase: "Succeeded", output: { error: { errorType: "Unlucky", cause: 7 } } });
    expect([large.phase, large.error?.errorType, large.steps.at(-1)?.name]).toEqual([
      "Failed",
      "Fission.Failed",
      "large",
    ]);
    expect(named.steps.at(-1)?.name).toBe("named");
    expect(unlucky.output).toMatchObject({
      error: { errorType: "Fission.BranchFailed", cause: { branch: "0", errorType: "Unlucky", cause: 13 } },
    });
    expect(none).toMatchObject({ phase: "Succeeded", output: { items: [] } });

    expect((await cli(fixture, "runs", "--workflow", `${id}-flow`)).stdout).toMatch(
      new RegExp(`${large.name} +${id}-flow +Failed .*Fission.Failed`),
    );
    expect((await cli(fixture, "runs", "show", caught.name)).stdout).toMatch(
      /first: failed\n +input +\{"action":"refuse","n":7\}\n +error +.*Unlucky/,
    );
    await project.destroy();
    await eventually(async () => expect(await inventory(fixture.api, id)).toEqual([]));
  },
);

scenario("a route, a schedule and a function start it, through an account that may do nothing else", async () => {
  const project = fixture.project("start");
  const { id } = project;
  const app =
    (isScheduled: boolean): Definition =>
    (stack) => {
      const told = handling(
        stack,
        "told",
        "await report(JSON.stringify(request.body)); return { status: 200 };",
        {},
        counter.url,
      );
      const flow = new fission.Workflow(stack, "flow", { steps: [Step.call(told), Step.wait(3600)] });
      flow.addRoute(`/${id}`);
      flow.addSchedule("@every 2s", { enabled: isScheduled });
      const call = `const { status } = await fetch(process.env.FLOW_URL, { method: "POST", body: "[]" }); return { status };`;
      handling(stack, "api", call, { calls: { FLOW_URL: flow.starter } }).addRoute(`/${id}/api`);
    };
  await project.deploy(app(false));
  const key = { "idempotency-key": "one", "x-fission-function-name": "other" };
  const [run, twin] = [await start(`/${id}`, [1], key), await start(`/${id}`, 2, key)];
  expect(twin).toBe(run);
  expect(await fixture.status(`/${id}/api`)).toBe(202);
  expect(await fixture.status(`/${id}`, { method: "POST", body: "{" })).toBe(400);
  expect(await fixture.status(`/${id}`, posting("x".repeat(300_000)))).toBe(413);
  await isAt(run, "wait");
  expect((await cli(fixture, "runs", "cancel", run)).code).toBe(0);
  expect(await endOf(fixture, run)).toMatchObject({ phase: "Cancelled", input: [1], workflow: `${id}-flow` });
  expect((await listRuns(sessionOf(fixture), `${id}-flow`)).length).toBe(2);
  await project.deploy(app(true));
  await eventually(() => expect(counter.take()).toContain("{}"));

  const roles = (await fixture.api.list("Role", { namespace: "default" })).filter(({ metadata }) =>
    metadata.name.startsWith(id),
  );
  expect(roles.map(({ rules }) => rules)).toEqual([
    [{ apiGroups: ["fission.io"], resources: ["workflowruns"], verbs: ["create"] }],
  ]);
});

scenario(
  "no run fails when its Workflow and a step's function are renamed, and a long run holds its function",
  async () => {
    const project = fixture.project("runs");
    const { id } = project;
    const app =
      (name: string): Definition =>
      (stack) => {
        const pause = Step.choice([{ when: { path: "$.isLong", equals: true }, steps: [Step.wait(3600)] }], {
          otherwise: [Step.wait(2)],
        });
        new fission.Workflow(stack, `${name}-flow`, {
          steps: [pause, Step.call(handling(stack, name, ECHO))],
        }).addRoute(`/${id}`);
      };
    await project.deploy(app("old"));
    const long = await start(`/${id}`, { isLong: true });
    const runs: string[] = [];
    let isDeployed = false;
    const deploying = (async () => {
      expect(await project.failToDeploy(app("new"))).toContain(
        `The run ${long} still needs ${id}-old, so nothing was deleted`,
      );
      await cancelRun(sessionOf(fixture), long);
      await project.deploy(app("new"));
    })().finally(() => (isDeployed = true));
    for (; !isDeployed; await sleep(700)) runs.push(await start(`/${id}`, {}));
    await deploying;
    for (const run of runs) expect((await endOf(fixture, run)).error).toBeUndefined();
    expect((await inventory(fixture.api, id)).filter((name) => !name.startsWith("workflowruns/")).join()).not.toMatch(
      /-bridge-|-old/,
    );
    await project.expectEmptyPlan();
  },
);
