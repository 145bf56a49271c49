/** What the synth makes of queues, background calls, state, topics and Workflows, and what it refuses. */
import { Testing, type TerraformStack } from "cdktf";
import { describe, expect, test, vi } from "vitest";
import * as fission from "../../constructs";
import { duration, secondsIn } from "../../src/fission/durations";
import { quantityValue } from "../../src/fission/quantities";
import { call, fakeState } from "../../src/testing";
import { folder } from "../support/files";
import { functionIn, manifests, newStack, synth, warnings } from "../support/synth";

const { Step, Executor } = fission;
const NEWEST = { fissionVersion: "1.28" };

type Define = (stack: TerraformStack) => unknown;

const flow =
  (steps: (fn: fission.Function) => fission.Step[]): Define =>
  (stack) =>
    new fission.Workflow(stack, "flow", { steps: steps(functionIn(stack)) });
const pool =
  (options: fission.PoolOptions): Define =>
  (stack) =>
    functionIn(stack, "fn", { executor: Executor.pool(options) });

test.each<[string, Define]>([
  ["async", (stack) => functionIn(stack, "fn", { async: {} })],
  ["async", (stack) => functionIn(stack).addRoute("/a", { async: true })],
  ["sends.URL", (stack) => functionIn(stack, "api", { sends: { URL: functionIn(stack) } })],
  ["state", (stack) => functionIn(stack, "fn", { state: true })],
  ["warmPods", pool({ warmPods: 1 })],
  ["Topic", (stack) => new fission.Topic(stack, "events")],
  ["Workflow", flow((fn) => [Step.call(fn)])],
])("%s stops the synth by name on an earlier release (%#)", (name, define) => {
  expect(() => define(newStack())).toThrow(`${name} needs Fission 1.28 or later, and fissionVersion is 1.27`);
  expect(() => define(newStack(NEWEST))).not.toThrow();
});

const always = { path: "$.a", exists: true };
const waits = (count: number) => Array.from({ length: count }, () => Step.wait(1));

test.each<[RegExp, Define]>([
  [
    /steps\[0\] is in a cycle of choices alone/,
    flow(() => [Step.choice([{ when: always, steps: [Step.goTo("a")] }], { name: "a" })]),
  ],
  [/steps\[0\] is in a loop that nothing leaves/, flow((fn) => [Step.call(fn, { name: "a" }), Step.goTo("a")])],
  [
    /has a retry and is in a loop/,
    flow((fn) => [Step.call(fn, { name: "a", retry: {}, catch: [{ steps: [Step.goTo("a")] }] })]),
  ],
  [/steps\[1\] can never run/, flow((fn) => [Step.fail(), Step.call(fn)])],
  [/goes to "b", and no step has that name/, flow(() => [Step.goTo("b")])],
  [/no step of its branch/, flow(() => [Step.wait(1, { name: "a" }), Step.parallel([[Step.goTo("a")]])])],
  [/has the name "a", as another/, flow(() => [Step.wait(1, { name: "a" }), Step.wait(1, { name: "a" })])],
  [
    /steps\[0\].steps\[0\] is a parallel or a map inside another/,
    flow(() => [Step.map("$.a", [Step.parallel([waits(1)])])]),
  ],
  [/can never catch "Mine"/, flow(() => [Step.parallel([waits(1)], { catch: [{ error: "Mine", steps: [] }] })])],
  [
    /catch\[1\] that an earlier one/,
    flow((fn) => [Step.call(fn, { catch: [{ steps: [] }, { error: "Mine", steps: [] }] })]),
  ],
  [/path to one place/, flow((fn) => [Step.call(fn, { input: "$.items[*].sku" })])],
  [
    /exactly one of equals/,
    flow(() => [Step.choice([{ when: { path: "$", lessThan: 2, greaterThan: 1 }, steps: [] }])]),
  ],
  [/at most 9 decimals/, flow(() => [Step.choice([{ when: { path: "$", lessThan: 1e-12 }, steps: [] }])])],
  [/more than 100 steps/, flow(() => waits(101))],
  [/more than 100 steps/, flow(() => waits(100_000))],
  [/branches\[0\] has more than 20 steps/, flow(() => [Step.parallel([waits(21)])])],
  [/has 11 branches/, flow(() => [Step.parallel(waits(11).map((step) => [step]))])],
  [
    /variables of "\/a\/\{id\}" would be lost/,
    (stack) => new fission.Workflow(stack, "flow", { steps: waits(1) }).addRoute("/a/{id}"),
  ],
  [/keeps no variables/, (stack) => functionIn(stack).addRoute("/a/{id}", { async: true })],
  [/async.attempts/, (stack) => functionIn(stack, "fn", { async: { attempts: 4 } })],
  [
    /chain of 4 functions/,
    (stack) =>
      [..."abcd"].reduce((onSuccess, id) => functionIn(stack, id, { async: { onSuccess } }), functionIn(stack)),
  ],
  [
    /in another namespace/,
    (stack) => functionIn(stack, "fn", { async: { onFailure: new fission.Topic(stack, "t", { namespace: "b" }) } }),
  ],
  [
    /is the topic itself/,
    (stack) => ((topic) => topic.subscribe(functionIn(stack), { errorTopic: topic }))(new fission.Topic(stack, "t")),
  ],
  [/state/, (stack) => new fission.ContainerFunction(stack, "fn", { image: "a", port: 80, state: true } as any)],
  [/needs warmPods of at least 1/, pool({ warmWindows: [{ start: "@daily", durationMinutes: 1, pods: 1 }] })],
  [/concurrency allows 2/, pool({ warmPods: 3, concurrency: 2 })],
  [/warmWindows\[0\].start/, pool({ warmPods: 1, warmWindows: [{ start: "daily", durationMinutes: 1, pods: 1 }] })],
])("the synth refuses: %s", (message, define) => {
  expect(() => define(newStack(NEWEST))).toThrow(message);
});

test("a background call that would lose its path is warned of", () => {
  const stack = newStack(NEWEST);
  const fn = functionIn(stack);
  fn.addRoute("/plain", { async: true });
  expect(warnings(stack)).toEqual([]);
  fn.addRoute({ prefix: "/api", async: true });
  const site = functionIn(stack, "site", {
    code: fission.Code.fromInline("app = 1", "main.py"),
    entrypoint: "main:app",
  });
  functionIn(stack, "api", { sends: { SITE_URL: site } });
  expect(warnings(stack).join()).toMatch(/app\/fn gets each one at "\/".*app\/site gets each one/s);
});

test("runs are kept for a bounded time, and a step that stands twice is two states", () => {
  const stack = newStack(NEWEST);
  flow((fn) => ((step) => [step, step])(Step.call(fn)))(stack);
  expect(manifests(stack, "Workflow")[0].spec).toMatchObject({
    historyRetention: { maxCount: 1000, maxAge: "168h0m0s" },
    states: { fn: { next: "fn-2", retry: { maxAttempts: 3 } }, "fn-2": { end: true } },
  });
});

describe("a queue trigger", () => {
  const queue = (props: Partial<fission.MessageQueueTriggerProps>, stack = newStack()) =>
    new fission.MessageQueueTrigger(stack, "queue", {
      function: functionIn(stack),
      type: "kafka",
      topic: "a",
      ...props,
    });

  test.each<[Partial<fission.MessageQueueTriggerProps>, RegExp]>([
    [{}, /drops a failed message unless there is an errorTopic/],
    [{ type: "aws-kinesis-stream" }, /drops a failed message/],
    [{ type: "nats-jetstream", errorTopic: "b" }, /only with a responseTopic/],
    [{ type: "stan", responseTopic: "b" }, /never takes a failed message off/],
    [{ type: "aws-sqs-queue", errorTopic: "b" }, /dead-letter policy/],
    [{ type: "rabbitmq", secret: "broker", privateRoute: false }, /would come back for ever/],
  ])("that would lose or repeat messages is refused, unless that is left to the broker (%j)", (props, message) => {
    expect(() => queue(props)).toThrow(message);
    expect(() => queue({ ...props, leaveFailuresToBroker: true })).not.toThrow();
  });

  test("on RabbitMQ has a relay, except under dev", () => {
    const functionsOf = (stack: TerraformStack) => (
      queue({ type: "rabbitmq", secret: "broker" }, stack),
      manifests(stack, "Function").length
    );
    expect(functionsOf(newStack())).toBe(2);
    vi.stubEnv("CDKTF_FISSION_LOCAL", "1");
    expect(functionsOf(newStack())).toBe(1);
  });
});

test("an Installation of the preview has 13 CRDs, leaves them to Terraform, and turns on what its stacks need", () => {
  const app = Testing.app();
  const platform = newStack({}, "platform", app);
  expect(() => new fission.Installation(newStack(), "fission", { version: "1.28.0" })).toThrow(/is not released/);
  const chartDirectory = folder({ "Chart.yaml": "version: 1.27.0\n" });
  const installation = new fission.Installation(platform, "fission", {
    version: "1.28.0",
    chartDirectory,
    crdsUrl: "https://example.com/crds",
  });
  const shop = newStack({ installation }, "shop", app);
  const fn = functionIn(shop, "fn", { state: true, async: {}, executor: Executor.pool({ warmPods: 30 }) });
  new fission.Workflow(shop, "flow", { steps: [Step.call(fn)] });
  const text = JSON.stringify(synth(platform)).replace(/[\\"()]/g, "");
  for (const section of ["asyncInvocation", "workflows", "functionState"])
    expect(text).toContain(`${section} = {enabled = true}`);
  for (const part of [
    "statestore = {enabled = true, mode = embedded}",
    "crds = {mode = none}",
    "enabled = true, maxPerFunction = 30",
  ])
    expect(text).toContain(part);
  for (const plural of ["workflows", "workflowruns", "functionversions", "functionaliases"])
    expect(text).toMatch(new RegExp(`\\b${plural}\\b`));
});

test("durations and quantities are spelled and read as Go does", () => {
  expect([1, 60, 90, 3600, 5405].map(duration)).toEqual(["1s", "1m0s", "1m30s", "1h0m0s", "1h30m5s"]);
  expect(["1h30m5s", "1.5m", "1d", ""].map(secondsIn)).toEqual([5405, 90, undefined, undefined]);
  expect(["1000500m", "-1k", "2Ki", "100e3", 7].map(quantityValue)).toEqual([1000.5, -1000, 2048, 100_000, 7]);
});

describe("the fake state", () => {
  const count: fission.Handler = async ({ state }) => ({
    status: 200,
    body: { count: await state.update<number>("n", async (old = 0) => old + 1) },
  });

  test("counts 50 calls at once", async () => {
    const state = fakeState({ n: 100 });
    await Promise.all(Array.from({ length: 50 }, () => call(count, { state })));
    expect(await state.get("n")).toBe(150);
  });

  test("refuses what Fission would, keeps the old value when a change throws, and lets keys expire", async () => {
    const state = fakeState({ a: 1 });
    await expect(state.set("..", 1)).rejects.toThrow("cannot be a key");
    await expect(state.set("a", undefined)).rejects.toThrow("no JSON");
    await expect(state.set("a", "x".repeat(300_000))).rejects.toThrow("over 262144 bytes");
    await expect(state.update("a", () => Promise.reject(new Error("no")))).rejects.toThrow("no");
    await state.set("b", 2, { ttlSeconds: 60 });
    expect(await state.keys()).toEqual(["a", "b"]);
    vi.spyOn(Date, "now").mockReturnValue(Date.now() + 61_000);
    expect([await state.keys(), await state.get("a")]).toEqual([["a"], 1]);
  });
});
