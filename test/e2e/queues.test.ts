/** Queue triggers with no broker. test/production/brokers.test.ts has real ones. */
import { setTimeout as sleep } from "node:timers/promises";
import { settingOf } from "../../src/cluster/api/objects";
import { expect, test } from "vitest";
import * as fission from "../../constructs";
import { eventually, ref } from "../local/fixture";
import { cli, handling, posting } from "../support/background";
import type { Definition } from "../support/project";
import { REAL, useFission } from "../support/scenario";
import { callDuring } from "../support/traffic";

const fixture = useFission();

const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/;
const REDIS = {
  type: "redis",
  topic: "orders",
  maxRetries: 2,
  metadata: { address: "127.0.0.1:1", listLength: "5" },
} as const;

const app =
  (props: Partial<fission.MessageQueueTriggerProps> = {}, name = "worker"): Definition =>
  (stack) => {
    const worker = handling(
      stack,
      name,
      "return { status: request.body.isBad ? 500 : 200, body: request.get('keda-topic') };",
    );
    new fission.MessageQueueTrigger(stack, "queue", { function: worker, ...REDIS, topic: stack.node.id, ...props });
  };

async function endpointOf(id: string): Promise<string> {
  return settingOf((await fixture.api.get("Deployment", ref(`${id}-queue`)))?.spec?.template.spec, "HTTP_ENDPOINT")!;
}

test("its consumers get a private route in place, which no plan prints and which opens only its function", async () => {
  const project = fixture.project("route");
  const { id } = project;
  const uid = async () => (await fixture.api.get("MessageQueueTrigger", ref(`${id}-queue`)))!.metadata.uid;
  await project.deploy(app({ privateRoute: false }));
  const first = await uid();
  expect((await cli(fixture, "list")).stderr).toContain(`"${id}-queue": the router refuses its calls`);
  if (!REAL) expect((await cli(fixture, "publish", id, "-d", "{}")).stdout).toContain("401 after 3 attempts");

  const printed = [(await project.deploy(app({ cooldownSeconds: 7 }))).output];
  const { pathname } = new URL(await endpointOf(id));
  printed.push((await project.deploy(app({ cooldownSeconds: 8 }))).output);
  await project.expectEmptyPlan();
  const { stdout, stderr } = await cli(fixture, "list", "--json");
  expect(stderr).not.toContain(`"${id}-queue": the router`);
  expect([...printed, stdout, stderr].join()).not.toContain(UUID.exec(pathname)![0]);
  expect(await uid()).toBe(first);
  expect(await fixture.text(pathname, posting({}, { "keda-topic": "mine" }))).toBe("mine");
  const route = (await fixture.api.list("HTTPTrigger", { namespace: "default" })).find(
    ({ spec }) => spec.prefix === pathname,
  );
  expect(route?.spec.functionref.name).toBe(`${id}-worker`);

  const answers = await callDuring(
    fixture.cluster.routerUrl + pathname,
    () => project.deploy(app({}, "renamed")),
    posting({}),
  );
  expect(Object.keys(answers)).toEqual(["200 "]);
  expect(await fixture.status(pathname, posting({}))).toBe(200);
  await project.deploy(app({ responseTopic: "done" }, "renamed"));
  expect(await fixture.status(pathname, posting({}))).toBe(404);
  expect(await fixture.status(new URL(await endpointOf(id)).pathname, posting({}))).toBe(200);
  await project.deploy(app({ responseTopic: "done", privateRoute: false }, "renamed"));
  expect(await endpointOf(id)).toContain("/fission-function/");
  await project.expectEmptyPlan();
});

test.runIf(REAL)("a replaced trigger gets consumers, however slowly the old one's are collected", async () => {
  const project = fixture.project("collected");
  const queue = ref(`${project.id}-queue`);
  await project.deploy(app());
  const { finalizers = [] } = (await fixture.api.get("ScaledObject", queue))!.metadata;
  await fixture.api.patch("ScaledObject", queue, { metadata: { finalizers: [...finalizers, "example.com/slow"] } });
  const collect = async () => {
    await eventually(async () =>
      expect((await fixture.api.get("ScaledObject", queue))!.metadata.deletionTimestamp).toBeDefined(),
    );
    await sleep(15_000);
    await fixture.api.patch("ScaledObject", queue, { metadata: { finalizers: null } });
  };
  await Promise.all([project.deploy(app({ responseTopic: "done" })), collect()]);
  const [trigger, scaler] = await Promise.all(
    (["MessageQueueTrigger", "ScaledObject"] as const).map((kind) => fixture.api.get(kind, queue)),
  );
  expect(scaler?.metadata.ownerReferences?.[0].uid).toBe(trigger!.metadata.uid);
  await project.expectEmptyPlan();
});

test.skipIf(REAL)("the local cluster feeds it a message, and says where a failed one would go", async () => {
  const project = fixture.project("feed");
  const { id } = project;
  await project.deploy(app());
  expect(await cli(fixture, "publish", id, "-d", "{}")).toMatchObject({
    code: 0,
    stdout: `${id}-queue: 200 after 1 attempt.\n${id}\n`,
  });
  const failed = await cli(fixture, "publish", id, "-d", '{"isBad":true}');
  expect([failed.code, failed.stdout]).toEqual([
    1,
    expect.stringContaining(`500 after 3 attempts. A broker would now get the failure in ${id}-failed.`),
  ]);
  expect((await cli(fixture, "publish", "other", "-d", "{}")).stderr).toContain('reads the topic "other"');
});
