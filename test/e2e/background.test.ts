/** Background calls, their dead letters, topics and warm pods. */
import { setTimeout as sleep } from "node:timers/promises";
import { publish } from "../../src/cluster/background/topics";
import { sessionOf } from "../cluster/seed";
import { expect, test } from "vitest";
import * as fission from "../../constructs";
import { eventually, ref } from "../local/fixture";
import { cli, handling, LACKS_BACKGROUND_WORK, NEWEST, posting } from "../support/background";
import { useCounter } from "../support/counter";
import { inventory } from "../support/inventory";
import type { Definition } from "../support/project";
import { useFission } from "../support/scenario";

const fixture = useFission(NEWEST);
const counter = useCounter();
const scenario = test.skipIf(LACKS_BACKGROUND_WORK);

const lettersOf = async (name: string): Promise<any[]> =>
  JSON.parse((await cli(fixture, "failures", "--json")).stdout).filter((letter: any) => letter.function === name);

/** Gathers reports until `count` different ones have come. */
async function gathered(count: number, seen: string[] = []): Promise<string[]> {
  await eventually(() =>
    expect(new Set((seen.push(...counter.take()), seen)).size, seen.join()).toBeGreaterThanOrEqual(count),
  );
  return seen;
}

scenario(
  "a background call is answered at once, retried, passed on, kept when it fails for good, and sent again",
  async () => {
    const project = fixture.project("async");
    const { id } = project;
    const app =
      (isMended: boolean): Definition =>
      (stack) => {
        const told = `const { requestContext: call, requestPayload } = request.body;
        await report([call.condition, call.attempts, atob(requestPayload)].join(" ")); return { status: 200 };`;
        const done = new fission.Topic(stack, "done");
        done.subscribe(handling(stack, "audit", told, {}, counter.url));
        const work = `const attempt = request.get("x-fission-invocation-attempt");
        return { status: ${isMended} || request.body.needs <= Number(attempt) ? 200 : 503 };`;
        const async = {
          attempts: 2,
          maxAgeSeconds: 5400,
          onSuccess: done,
          onFailure: handling(stack, "alarm", told, {}, counter.url),
        };
        const worker = handling(stack, "worker", work, { async });
        worker.addRoute(`/${id}/work`, { async: true });
        const send = `const { status } = await fetch(process.env.WORKER_URL, { method: "POST", headers: { "content-type": "application/json" }, body: request.rawBody });
        return { status: 200, body: String(status) };`;
        handling(stack, "api", send, { sends: { WORKER_URL: worker } }).addRoute(`/${id}/api`, { methods: ["POST"] });
      };
    await project.deploy(app(false));
    await project.expectEmptyPlan();
    expect(await fixture.text(`/${id}/api`, posting({ needs: 2 }))).toBe("202");
    expect(await fixture.status(`/${id}/work?a=1`, posting({ needs: 3 }))).toBe(202);
    expect((await gathered(2)).sort()).toEqual(['RetriesExhausted 2 {"needs":3}', 'Success 2 {"needs":2}']);

    const [letter, ...others] = await lettersOf(`${id}-worker`);
    expect([letter.attempts, others]).toEqual([2, []]);
    expect((await cli(fixture, "failures", "show", letter.id)).stdout).toMatch(
      /failed every attempt.*POST \/\?a=1.*\{"needs":3\}/s,
    );
    expect((await cli(fixture, "failures", "retry", letter.id, "--namespace", "fission")).stderr).toContain(
      "no dead letter",
    );
    expect((await cli(fixture, "failures", "retry", letter.id, "none")).stderr).toContain('no dead letter "none"');
    await project.deploy(app(true));
    expect(await lettersOf(`${id}-worker`)).toHaveLength(1);
    expect((await cli(fixture, "failures", "retry", letter.id)).code).toBe(0);
    expect(await gathered(1)).toEqual(['Success 1 {"needs":3}']);
    expect(await lettersOf(`${id}-worker`)).toEqual([]);
    await project.expectEmptyPlan();
  },
);

scenario(
  "a rename of its function loses no background call, and an older dead letter goes to the successor",
  async () => {
    const project = fixture.project("moved");
    const { id } = project;
    const app =
      (name: string): Definition =>
      (stack) => {
        const work = `if (request.body.n === "${name}") return { status: 400 };
        if (request.get("x-fission-invocation-attempt") === "1") return { status: 503 };
        await report(request.body.n); return { status: 200 };`;
        handling(stack, name, work, {}, counter.url).addRoute(`/${id}`, { async: true });
      };
    await project.deploy(app("old"));
    await fixture.status(`/${id}`, posting({ n: "old" }));
    const [letter] = await eventually(async () =>
      ((found) => (expect(found).toHaveLength(1), found))(await lettersOf(`${id}-old`)),
    );
    let [sent, isDeployed] = [0, false];
    const deploying = project.deploy(app("new")).finally(() => (isDeployed = true));
    for (; !isDeployed; await sleep(200)) expect(await fixture.status(`/${id}`, posting({ n: sent++ }))).toBe(202);
    await deploying;
    await gathered(sent);

    expect((await cli(fixture, "failures", "retry", letter.id)).stderr).toMatch(/no longer exists.*--to/);
    expect((await cli(fixture, "failures", "retry", letter.id, "--to", `${id}-new`)).code).toBe(0);
    await eventually(() => expect(counter.take()).toContain("old"));
  },
);

scenario(
  "a subscriber that is behind skips no event when it is renamed, by way of a red deploy, or changed",
  async () => {
    const project = fixture.project("topic");
    const { id } = project;
    const app =
      (name: string, { isBroken = false, maxRetries = 3 } = {}): Definition =>
      (stack) => {
        const slow = `await sleep(250); if (request.body.n === "bad") return { status: 500 }; await report(request.body.n); return { status: 200 };`;
        const subscriber = handling(stack, name, isBroken ? "}; throw 1; {" : slow, {}, counter.url);
        new fission.Topic(stack, "events").subscribe(subscriber, { maxRetries });
      };
    const send = (n: unknown) =>
      publish(sessionOf(fixture), `${id}-events`, Buffer.from(JSON.stringify({ n })), "application/json");
    await project.deploy(app("old"));
    let [sent, isDeployed] = [0, false];
    while (sent < 60) await send(sent++);
    const deploying = (async () => {
      await project.failToDeploy(app("new", { isBroken: true }));
      await project.deploy(app("new"));
      await project.deploy(app("new", { maxRetries: 1 }));
    })().finally(() => (isDeployed = true));
    for (; !isDeployed; await sleep(500)) await send(sent++);
    await deploying;
    await gathered(sent);
    expect((await inventory(fixture.api, id)).filter((name) => name.startsWith("messagequeue"))).toHaveLength(1);
    await project.expectEmptyPlan();

    expect((await cli(fixture, "publish", `${id}-events`, "-d", '{"n":"bad"}')).code).toBe(0);
    await eventually(async () =>
      expect((await cli(fixture, "peek", `${id}-events-failed`)).stdout).toMatch(/^1 .*\{"n":"bad"\}\n$/),
    );
  },
);

scenario("a subscription keeps no place from another topic", async () => {
  const project = fixture.project("place");
  const app =
    (topic: string): Definition =>
    (stack) =>
      void new fission.Topic(stack, topic).subscribe(handling(stack, "audit", "return { status: 200 };"), {
        name: project.id,
      });
  await project.deploy(app("first"));
  expect(await project.failToDeploy(app("second"))).toMatch(/would take its place.*Give it another name/);
  expect((await fixture.api.get("MessageQueueTrigger", ref(project.id)))?.spec.topic).toBe(`${project.id}-first`);
  await project.deploy(app("first"));
  await project.expectEmptyPlan();
});

scenario(
  "warm pods have the code before any call, a window changes their number, and too many are refused",
  async () => {
    const project = fixture.project("warm");
    const app =
      (options: fission.PoolOptions): Definition =>
      (stack) =>
        void handling(stack, "api", "return { status: 200 };", { executor: fission.Executor.pool(options) });
    const expectWarm = (provisionedReady: number) =>
      eventually(
        async () =>
          expect((await fixture.api.get("Function", ref(`${project.id}-api`)))?.status).toMatchObject({
            provisionedReady,
          }),
        120_000,
      );
    await project.deploy(app({ warmPods: 1 }));
    await expectWarm(1);
    await project.deploy(app({ warmPods: 1, warmWindows: [{ start: "0 * * * *", durationMinutes: 90, pods: 2 }] }));
    await expectWarm(2);
    await project.expectEmptyPlan();
    expect(await project.failToDeploy(app({ warmPods: 21 }))).toMatch(
      /api: warmPods would not work.*maxPerFunction from 20 to 21/,
    );
  },
);
