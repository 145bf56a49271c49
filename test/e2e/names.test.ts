/** What a construct's id, its name and its stack decide about the objects on the cluster. */
import { describe, expect, test } from "vitest";
import * as fission from "../../constructs";
import { eventually, ref } from "../local/fixture";
import { inventory } from "../support/inventory";
import { saying } from "../support/objects";
import { APPLIER, type Definition, type Project } from "../support/project";
import { useFission } from "../support/scenario";
import { succeed } from "../support/terraform";
import { request } from "../support/requests";
import { Release } from "../../src/fission/releases";

const fixture = useFission();

const node = (stack: Parameters<Definition>[0], id = "node") =>
  new fission.Environment(stack, id, { runtime: fission.Runtime.NODE, poolSize: 1 });
const uidOf = async (kind: "Function" | "TimeTrigger" | "HTTPTrigger", name: string) =>
  (await fixture.api.get(kind, ref(name)))?.metadata.uid;
const addressesIn = (project: Project, type: string): string[] =>
  project.state.resources
    .filter((each: any) => each.mode === "managed" && each.type === type)
    .map((each: any) => `${type}.${each.name}`);

test("a construct that keeps its name under another id changes nothing", async () => {
  const project = fixture.project("rename");
  const app =
    ([environmentId, apiId, namedId, jobId]: string[]): Definition =>
    (stack) => {
      const environment = node(stack, environmentId);
      const code = saying("process.env.WORD");
      new fission.Function(stack, apiId, { environment, code, secretEnv: { WORD: "api" } }).addRoute(`/${project.id}`);
      const name = `${project.id}-kept`;
      const named = new fission.Function(stack, namedId, { name, environment, code: saying('"kept"') });
      named.addSchedule("@yearly", { name });
      new fission.Job(stack, jobId, { name: `${name}-once`, function: named });
    };
  await project.deploy(app(["Node", "Api", "first", "migrate"]));
  await project.expectEmptyPlan(app(["node", "api", "second", "setup"]));
  await project.deploy();
  expect(await fixture.text(`/${project.id}`)).toBe("api");
});

test("removing the first of two named schedules or routes leaves the second alone", async () => {
  const project = fixture.project("siblings");
  const app =
    (hasFirst: boolean): Definition =>
    (stack) => {
      const api = new fission.Function(stack, "api", { environment: node(stack), code: saying('"ok"') });
      if (hasFirst) api.addSchedule("@yearly");
      if (hasFirst) api.addRoute(`/${project.id}`);
      api.addSchedule("@monthly", { name: `${project.id}-second` });
      api.addRoute(`/${project.id}`, { methods: ["PUT"], name: `${project.id}-second` });
    };
  const second = () =>
    Promise.all((["TimeTrigger", "HTTPTrigger"] as const).map((kind) => uidOf(kind, `${project.id}-second`)));
  await project.deploy(app(true));
  const before = await second();
  expect(before).not.toContain(undefined);
  await project.deploy(app(false));
  expect(await second()).toEqual(before);
  expect((await inventory(fixture.api, project.id)).filter((name) => name.includes("triggers/"))).toHaveLength(2);
});

describe("between stacks", () => {
  const owning =
    (name: string, word: string, isAdopting = false): Definition =>
    (stack) => {
      const api = new fission.Function(stack, "api", { name, environment: node(stack), code: saying(`"${word}"`) });
      const route = api.addRoute(`/${name}`, { name });
      if (isAdopting) for (const each of [api, route]) each.adopt(`default/${name}`);
    };

  test("one cannot take another's object, except by adopt", async () => {
    const [first, second] = [fixture.project("first"), fixture.project("second")];
    const name = `${first.id}-shared`;
    await first.deploy(owning(name, "first"));
    const uid = await uidOf("Function", name);
    expect(await second.failToDeploy(owning(name, "second"))).toContain(`belongs to the stack "${first.id}"`);
    expect(await fixture.text(`/${name}`)).toBe("first");

    // The manual's steps for moving it.
    await second.deploy(owning(name, "second", true));
    const moved = addressesIn(first, `${APPLIER}_manifest`).filter((address) =>
      /\.(function|httptrigger)_/.test(address),
    );
    await succeed(first.run("state", "rm", ...moved));
    await first.deploy((stack) => void node(stack));
    await second.deploy(owning(name, "second"));
    expect([await fixture.text(`/${name}`), await uidOf("Function", name)]).toEqual(["second", uid]);
  });

  test("one cannot claim a route that another stack of the app serves", async () => {
    const [production, staging] = [fixture.project("production"), fixture.project("staging")];
    const shop: Definition = (stack) => {
      const api = new fission.Function(stack, "api", { environment: node(stack), code: saying(`"${stack.node.id}"`) });
      api.addRoute(`/${production.id}`);
    };
    await production.deploy(shop);
    const failure = await staging.failToDeploy((stack) => {
      shop(production.addStackTo(stack.node.root));
      shop(stack);
    });
    expect(failure).toContain(`${production.id}/api/route-${production.id}`);
    expect(await fixture.text(`/${production.id}`)).toBe(production.id);
    expect((await inventory(fixture.api, staging.id)).filter((name) => name.startsWith("httptriggers"))).toEqual([]);
  });
});

test("a deploy goes on after Terraform died before it could record a Secret, a Role or an account", async () => {
  const project = fixture.project("killed");
  const app: Definition = (stack) => {
    const props = { environment: node(stack), code: saying("process.env.WORD"), secretEnv: { WORD: "up" } };
    return { result: new fission.Job(stack, "job", props).result };
  };
  await project.deploy(app);
  const types = ["secret", "role", "role_binding", "service_account"].map((type) => `kubernetes_${type}_v1`);
  const forgotten = project.state.resources
    .filter(({ mode, type }: any) => mode === "managed" && types.includes(type))
    .map(({ type, instances }: any) => ({ type, name: instances[0].attributes.metadata[0].name }));
  await succeed(project.run("state", "rm", ...types.flatMap((type) => addressesIn(project, type))));
  try {
    await project.deploy(app);
    expect(project.outputs.result).toBe("up");
    await project.expectEmptyPlan();
  } finally {
    for (const { type, name } of forgotten) {
      const plural = `${type.replace(/kubernetes|_v1|_/g, "")}s`;
      const group = plural.startsWith("role") ? "/apis/rbac.authorization.k8s.io/v1" : "/api/v1";
      await request(fixture.api, "DELETE", `${group}/namespaces/default/${plural}/${name}`);
    }
  }
});

test.runIf(Release.of(fixture.version).has("cors"))(
  "a preflight allows the methods and headers of every route on its path",
  async () => {
    const project = fixture.project("cors");
    const origin = "https://app.example.com";
    await project.deploy((stack) => {
      const api = new fission.Function(stack, "api", { environment: node(stack), code: saying("request.method") });
      api.addRoute(`/${project.id}`, { cors: { allowOrigins: [origin], allowHeaders: ["X-Read"] } });
      api.addRoute(`/${project.id}`, { methods: ["PUT"], cors: { allowOrigins: [origin], allowHeaders: ["X-Write"] } });
    });
    for (const [method, header] of Object.entries({ GET: "X-Read", PUT: "X-Write" })) {
      await eventually(async () => expect(await fixture.text(`/${project.id}`, { method })).toBe(method));
      const { headers } = await fixture.fetch(`/${project.id}`, {
        method: "OPTIONS",
        headers: { origin, "access-control-request-method": method },
      });
      expect(headers.get("access-control-allow-methods")).toContain(method);
      expect(headers.get("access-control-allow-headers")).toContain(header);
    }
  },
);

test("a Job runs again when its runId goes from 1 to 0 and back", async () => {
  const project = fixture.project("run-id");
  const results: string[] = [];
  for (const runId of [1, 0, 1]) {
    await project.deploy((stack) => {
      const code = saying("String(Math.random())");
      return { result: new fission.Job(stack, "job", { environment: node(stack), code, runId }).result };
    });
    if (runId === 0) await project.expectEmptyPlan();
    results.push(project.outputs.result);
  }
  expect(results).toEqual([expect.stringMatching(/^0\./), "", expect.stringMatching(/^0\./)]);
  expect(results[2]).not.toBe(results[0]);
});

test.runIf(Release.of(fixture.version).has("canary"))(
  "a disabled route of a Canary is not on the cluster",
  async () => {
    const project = fixture.project("canary");
    await project.deploy((stack) => {
      const [from, to] = ["from", "to"].map((id) => fission.Function.fromName(stack, id, id));
      const weights = [from, to].map((target) => ({ function: target, weight: 50 }));
      const trigger = new fission.HttpTrigger(stack, "route", { path: `/${project.id}`, weights, enabled: false });
      new fission.Canary(stack, "rollout", { trigger, from, to });
    });
    const found = await uidOf("HTTPTrigger", `${project.id}-route`);
    await fixture.api.delete("HTTPTrigger", ref(`${project.id}-route`));
    expect(found).toBeUndefined();
  },
);

test("a queue trigger is replaced for an edit that Fission would ignore, and edited otherwise", async () => {
  const project = fixture.project("queue");
  const uids: unknown[] = [];
  for (const metadata of [{ value: "1" }, { value: "2" }, { value: "2", mode: "QueueLength" }]) {
    await project.deploy((stack) => {
      const target = fission.Function.fromName(stack, "api", "api");
      const props = { function: target, type: "redis", topic: "orders", metadata } as const;
      new fission.MessageQueueTrigger(stack, "queue", props);
    });
    uids.push((await fixture.api.get("MessageQueueTrigger", ref(`${project.id}-queue`)))!.metadata.uid);
  }
  expect([uids[1] === uids[0], uids[2] === uids[1]]).toEqual([true, false]);
});
