/** Real KEDA and real connectors, with a RabbitMQ and a Redis that the test starts. See doc/testing.md. */
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { SecretV1 } from "@cdktf/provider-kubernetes/lib/secret-v1";
import { connect } from "amqplib";
import getPort from "get-port";
import { expect, onTestFinished, test } from "vitest";
import * as fission from "../../constructs";
import { eventually, ref } from "../local/fixture";
import { handling } from "../support/background";
import { useCounter } from "../support/counter";
import { folder } from "../support/files";
import type { Definition } from "../support/project";
import { REAL, useFission } from "../support/scenario";

const fixture = useFission();
const counter = useCounter();
const MESSAGES = 200;

interface Broker {
  readonly props: (stack: Parameters<Definition>[0]) => Partial<fission.MessageQueueTriggerProps>;
  push(queue: string, message: string): Promise<unknown>;
  /** Takes all that wait. */
  take(queue: string): Promise<string[]>;
}

function run(command: string, args: string[], env = {}): void {
  const child = spawn(command, args, { env: { ...process.env, ...env }, stdio: "ignore", detached: true });
  onTestFinished(async () => (process.kill(-child.pid!, "SIGKILL"), void (await once(child, "close"))));
}

async function startRedis(host: string): Promise<Broker> {
  const port = String(await getPort({ host }));
  run("redis-server", ["--bind", host, "--port", port, "--protected-mode", "no", "--save", "", "--dir", folder()]);
  const redis = async (...args: string[]) =>
    (await promisify(execFile)("redis-cli", ["-h", host, "-p", port, ...args])).stdout;
  await eventually(() => redis("ping"));
  return {
    props: () => ({ type: "redis", metadata: { address: `${host}:${port}`, listLength: "50" } }),
    push: (queue, message) => redis("rpush", queue, message),
    take: async (queue) => (await redis("lpop", queue, "1000")).split("\n").filter(Boolean),
  };
}

async function startRabbit(host: string): Promise<Broker> {
  const [port, epmd, distribution] = [await getPort({ host }), await getPort(), await getPort()];
  const home = folder({ "rabbitmq.conf": `listeners.tcp.1 = ${host}:${port}\nloopback_users = none\n` }, "rabbitmq");
  run("epmd", ["-port", String(epmd), "-address", "127.0.0.1"]);
  run("rabbitmq-server", [], {
    ...{
      HOME: home,
      RABBITMQ_CONFIG_FILE: `${home}/rabbitmq.conf`,
      RABBITMQ_MNESIA_BASE: home,
      RABBITMQ_LOG_BASE: home,
    },
    ...{
      RABBITMQ_NODENAME: "test@localhost",
      ERL_EPMD_PORT: epmd,
      RABBITMQ_DIST_PORT: distribution,
      RABBITMQ_ENABLED_PLUGINS_FILE: `${home}/plugins`,
    },
  });
  const url = `amqp://guest:guest@${host}:${port}/`;
  const channel = await (await eventually(() => connect(url))).on("error", () => {}).createConfirmChannel();
  return {
    props: (stack) => ({
      ...{ type: "rabbitmq", metadata: { mode: "QueueLength", value: "50" } },
      secret: new SecretV1(stack, "broker", { metadata: { name: `${stack.node.id}-broker` }, data: { host: url } }),
    }),
    push: async (queue, message) => (
      await channel.assertQueue(queue),
      channel.sendToQueue(queue, Buffer.from(message)),
      channel.waitForConfirms()
    ),
    async take(queue) {
      await channel.assertQueue(queue);
      const taken: string[] = [];
      for (let next; (next = await channel.get(queue, { noAck: true }));) taken.push(String(next.content));
      return taken;
    },
  };
}

test.runIf(REAL).for([
  ["RabbitMQ", startRabbit],
  ["Redis", startRedis],
] as const)(
  "%s delivers 200 messages from zero consumers across a deploy, and a poison message ends in errorTopic once",
  async ([name, start]) => {
    const broker = await start(REAL!.hostAddress);
    const project = fixture.project("broker");
    const { id } = project;
    const app =
      (version: string): Definition =>
      (stack) => {
        const work = `const { n, ms = 50 } = request.body; await report("${version} " + n); await sleep(ms);
          return { status: /poison|slow/.test(n) ? 500 : 200, body: String(n) };`;
        new fission.MessageQueueTrigger(stack, "queue", {
          ...{
            function: handling(stack, "worker", work, {}, counter.url),
            topic: "orders",
            responseTopic: "done",
            maxRetries: 2,
          },
          ...{ pollingIntervalSeconds: 1, cooldownSeconds: 10, maxConsumers: 2 },
          ...(broker.props(stack) as { type: "redis" }),
        });
      };
    const atZero = () =>
      eventually(async () => {
        expect((await fixture.api.get("Deployment", ref(`${id}-queue`)))?.spec?.replicas).toBe(0);
        expect(await fixture.api.list("Pod", { namespace: "default", labelSelector: `app=${id}-queue` })).toEqual([]);
      }, 180_000);
    await broker.take("orders");
    await project.deploy(app("one"));
    await atZero();

    const reports: string[] = [];
    const push = (n: unknown) => broker.push("orders", JSON.stringify({ n }));
    let sent = 0;
    while (sent < MESSAGES / 4) await push(sent++);
    await push("poison");
    await broker.push("orders", "{ no JSON");
    await eventually(() => expect(reports.push(...counter.take())).toBeGreaterThan(0));
    let isDeployed = false;
    const deploying = project.deploy(app("two")).finally(() => (isDeployed = true));
    for (; !isDeployed && sent < MESSAGES - 10; await sleep(100)) await push(sent++);
    await deploying;
    while (sent < MESSAGES) await push(sent++);

    const answered = new Set<string>();
    await eventually(async () => {
      for (const each of await broker.take("done")) answered.add(each);
      expect(answered).toEqual(new Set(Array.from({ length: MESSAGES }, (_, n) => String(n))));
    }, 180_000);
    // What a consumer has not acknowledged comes back when it ends.
    await atZero();
    reports.push(...counter.take());
    expect(new Set(reports.map((report) => report.split(" ")[0]))).toEqual(new Set(["one", "two"]));
    expect(reports.filter((report) => report.endsWith("poison"))).toHaveLength(3);
    expect(
      (await broker.take("orders-failed")).map((report) => JSON.parse(report).FunctionHTTPRequest.Message).sort(),
    ).toEqual(["{ no JSON", '{"n":"poison"}']);
    expect(await broker.take("orders")).toEqual([]);
    await project.expectEmptyPlan();
    if (name !== "RabbitMQ") return;

    // Its tries outlast the cooldown, so KEDA ends its consumer and it is delivered again.
    await broker.push("orders", JSON.stringify({ n: "slow", ms: 15_000 }));
    await eventually(async () => expect(await broker.take("orders-failed")).toHaveLength(1), 180_000);
    await atZero();
    expect(counter.take()).toEqual(["two slow", "two slow", "two slow"]);
    expect([await broker.take("orders"), await broker.take("orders-failed")]).toEqual([[], []]);
  },
);
