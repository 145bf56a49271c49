/** Terraform deletes what is renamed before it creates it again, and copies answer meanwhile. */
import fs from "node:fs";
import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { Secret } from "@cdktf/provider-kubernetes/lib/secret";
import { Fn, type TerraformStack, TerraformVariable } from "cdktf";
import { describe, expect, test } from "vitest";
import * as fission from "../../constructs";
import { nextFiring } from "../../src/fission/events/cron";
import { LABELS } from "../../src/fission/labels";
import { eventually } from "../local/fixture";
import { useCounter } from "../support/counter";
import { deployerWith, leastDeployer } from "../support/deployer";
import { pathOf } from "../support/files";
import { inventory } from "../support/inventory";
import { saying } from "../support/objects";
import type { Definition, Project } from "../support/project";
import { REAL, useFission } from "../support/scenario";
import { answersDuring } from "../support/traffic";

const fixture = useFission();
const counter = useCounter();
const POST = { method: "POST" };
const METHODS = { methods: ["POST"] } as const;

const node = (stack: TerraformStack, props: Partial<fission.EnvironmentProps> = {}, id = "node") =>
  new fission.Environment(stack, id, { runtime: fission.Runtime.NODE, poolSize: 1, ...props });
const script = (source: string) => fission.Code.fromInline(source, "main.js");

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

test("a renamed schedule goes on running through a red deploy, as do a watch and a queue, and a green one leaves one of each", async () => {
  const project = fixture.project("events");
  const { id } = project;
  const app =
    (name: string, isBroken = false): Definition =>
    (stack) => {
      const environment = node(stack);
      const report = `await fetch("${counter.url}", { method: "POST", body: "${name}" }).then(() => "")`;
      const api = new fission.Function(stack, name, {
        environment,
        code: isBroken ? script("throw 1;") : saying(report),
      });
      api.addSchedule("* * * * * *");
      const idle = fission.Function.fromName(stack, "idle", `${id}-idle`);
      new fission.WatchTrigger(stack, `${name}-watch`, { function: idle, kind: "ReplicationController" });
      // It keeps its name, and is made anew for the other key.
      const metadata = { [name]: "1" };
      new fission.MessageQueueTrigger(stack, "queue", { function: idle, type: "redis", topic: "orders", metadata });
    };
  const triggers = async () => (await inventory(fixture.api, id)).filter((name) => /(?<!http)triggers\//.test(name));
  const runsOnly = async (name: string) => {
    counter.take();
    await eventually(() => expect(new Set(counter.take())).toEqual(new Set([name])));
  };
  await project.deploy(app("old"));
  await project.failToDeploy(app("new", true));
  expect(await triggers()).toEqual([1, 2, 3].map(() => expect.stringContaining("-bridge-")));
  await runsOnly("old");

  await project.deploy(app("new"));
  expect(await triggers()).toEqual([1, 2, 3].map(() => expect.not.stringContaining("-bridge-")));
  await runsOnly("new");
  await project.expectEmptyPlan();
});

test("a schedule that is due every second is never due twice while it is renamed", async () => {
  const project = fixture.project("often");
  const app =
    (name: string): Definition =>
    (stack) => {
      const idle = fission.Function.fromName(stack, "idle", `${project.id}-idle`);
      new fission.Function(stack, "api", { environment: node(stack), code: saying(`"${name}"`) });
      new fission.TimeTrigger(stack, name, { function: idle, cron: "* * * * * *" });
    };
  await project.deploy(app("old"));
  let [mostDue, isDeployed] = [0, false];
  const deploying = project.deploy(app("new")).finally(() => (isDeployed = true));
  while (!isDeployed) {
    const now = new Date();
    const schedules = await fixture.api.list("TimeTrigger", { namespace: "default" });
    const own = schedules.filter(({ metadata }) => metadata.name.startsWith(project.id));
    mostDue = Math.max(mostDue, own.filter(({ spec }) => +nextFiring(spec.cron, now) - +now <= 1000).length);
  }
  await deploying;
  expect(mostDue).toBe(1);
  await project.expectEmptyPlan();
});

test("when one write of a rename fails, each schedule is left running once, at its own pace", async () => {
  const project = fixture.project("halfway");
  const { id } = project;
  const CRONS = { first: "* * * * * *", second: "*/2 * * * * *" };
  const app =
    (version: string, unwritable?: string, code = saying('"up"')): Definition =>
    (stack) => {
      const idle = fission.Function.fromName(stack, "idle", `${id}-idle`);
      new fission.Function(stack, "api", { environment: node(stack), code });
      for (const [name, cron] of Object.entries(CRONS)) {
        const schedule = new fission.TimeTrigger(stack, `${name}-${version}`, { function: idle, cron });
        if (name === unwritable) schedule.patch(["metadata", "annotations", "not a key"], "x");
      }
    };
  const running = async () => {
    const schedules = await fixture.api.list("TimeTrigger", { namespace: "default" });
    const own = schedules.filter(({ metadata }) => metadata.name.startsWith(id));
    return own.map(({ metadata, spec }) => [metadata.name.includes("-bridge-") ? "copy" : "itself", spec.cron]);
  };
  await project.deploy(app("old"));
  for (const attempt of ["first", "second"]) {
    await project.failToDeploy(app("new", "second"));
    expect(await running(), attempt).toEqual([
      ["itself", CRONS.first],
      ["copy", CRONS.second],
    ]);
  }
  // As if that deploy had been killed while the copy sat out its runs.
  const labelSelector = `${LABELS.bridge}=${id}-second-old`;
  const [copy] = await fixture.api.list("TimeTrigger", { namespace: "default", labelSelector });
  const annotations = { "cdktf-fission/awaited": `default/${id}-second-new` };
  await fixture.api.patch("TimeTrigger", copy!.metadata, { metadata: { annotations }, spec: { cron: "0 * * * * *" } });
  await project.failToDeploy(app("new", undefined, script("throw 1;")));
  expect(await running()).toContainEqual(["copy", CRONS.second]);

  await project.deploy(app("new"));
  expect(await running()).toEqual(Object.values(CRONS).map((cron) => ["itself", cron]));
  await project.expectEmptyPlan();
});

test("no call fails however many deploys in a row rename something and fail", async () => {
  const project = fixture.project("row");
  const { id } = project;
  const app =
    (first: number, second: number, code = script("throw 1;")): Definition =>
    (stack) => {
      const environment = node(stack);
      new fission.Function(stack, `first-${first}`, { environment, code });
      new fission.Function(stack, `second-${second}`, { environment, code: saying('"up"') }).addRoute(
        `/${id}`,
        METHODS,
      );
    };
  await project.deploy(app(0, 0, saying('"ok"')));
  for (const first of [1, 2, 3, 4]) await project.failToDeploy(app(first, 0));
  const answers = await answersDuring([`${fixture.cluster.routerUrl}/${id}`], async () => {
    const fixed = app(4, 1, saying('"ok"'));
    expect(await project.failToDeploy(fixed)).toContain("Nothing that answers was removed. Deploy again.");
    await project.deploy(fixed);
  });
  expect(answers).toEqual(["200 up"]);
  await project.expectEmptyPlan();
});

describe("a deployer who cannot run the checks", () => {
  const app =
    (names: string[], runtime = "node", props: Partial<fission.EnvironmentProps> = {}): Definition =>
    (stack) => {
      const environment = node(stack, props, runtime);
      const functions = names.map((name) => new fission.Function(stack, name, { environment, code: saying('"up"') }));
      functions[0].addRoute(`/${stack.node.id}`, METHODS);
    };

  test("for lack of permissions still loses no call", async () => {
    const project = fixture.project("least", { hasResidentProviders: false });
    project.options = { ...project.options, kubeconfigPath: await leastDeployer(fixture, project.id) };
    // The pod of its copy is not ready before the new function answers.
    const command = ["node", "-e", "setTimeout(() => {}, 15000)"];
    const podSpec = {
      initContainers: [{ name: "slow", image: fission.Runtime.NODE.image, imagePullPolicy: "IfNotPresent", command }],
    };
    await project.deploy(app(["old"], "node", REAL ? { podSpec } : {}));
    await eventually(async () => expect(await fixture.text(`/${project.id}`, POST)).toBe("up"));
    const answers = await answersDuring([`${fixture.cluster.routerUrl}/${project.id}`], () =>
      project.deploy(app(["new"], "js")),
    );
    expect(answers).toEqual(["200 up"]);
    expect((await inventory(fixture.api, project.id)).join()).not.toContain("-bridge-");
    await project.expectEmptyPlan();
  });

  test("for lack of Node may add and destroy, and leaves a rename to one who has it", async () => {
    const env = { PATH: pathOf("mkdir") };
    const project = fixture.project("no-node", { env });
    await project.deploy(app(["old"]));
    await project.deploy(app(["old", "added"]));
    await eventually(async () => expect(await fixture.text(`/${project.id}`, POST)).toBe("up"));
    const answers = await answersDuring([`${fixture.cluster.routerUrl}/${project.id}`], async () => {
      for (const attempt of ["first", "second"])
        expect(await project.failToDeploy(app(["new", "added"])), attempt).toMatch(/nothing was deleted.*lacks Node/);
      await project.deploy(app(["old", "added"]));
      project.options.env = undefined;
      await project.deploy(app(["new", "added"]));
    });
    expect(answers).toEqual(["200 up"]);
    await project.expectEmptyPlan();
    project.options.env = env;
    await project.destroy();
  });

  test("for lack of Node does not rename after a rename that has failed either", async () => {
    const project = fixture.project("no-node-later");
    await project.deploy(app(["old", "other"]));
    await project.failToDeploy((stack) => {
      app(["old"])(stack);
      const environment = stack.node.findChild("node") as fission.Environment;
      new fission.Function(stack, "broken", { environment, code: script("throw 1;") });
    });
    project.options.env = { PATH: pathOf("mkdir") };
    const answers = await answersDuring([`${fixture.cluster.routerUrl}/${project.id}`], async () => {
      expect(await project.failToDeploy(app(["new"]))).toMatch(/nothing was deleted.*lacks Node/);
      project.options.env = undefined;
      await project.deploy(app(["new"]));
    });
    expect(answers).toEqual(["200 up"]);
    await project.expectEmptyPlan();
  });
});

describe("where the provider's token is known only to Terraform", () => {
  /** Takes the token out of the project's kubeconfig, and returns it. */
  async function tokenFor(project: Project): Promise<string> {
    const rules = [{ apiGroups: ["*"], resources: ["*"], verbs: ["*"] }];
    const file = await deployerWith(fixture, project.id, [{ kind: "ClusterRole", metadata: {}, rules }]);
    const config = JSON.parse(fs.readFileSync(file, "utf8"));
    const { token } = config.users[0].user;
    config.users[0].user = {};
    fs.writeFileSync(file, JSON.stringify(config));
    Object.assign(project.options, { kubeconfigPath: file, hasResidentProviders: false });
    return token;
  }

  function addApi(stack: TerraformStack, token: string, name: string, code = saying(`"${name}"`)): void {
    (stack.node.findChild("k8s") as KubernetesProvider).token = token;
    const props = { environment: node(stack), code, name: `${stack.node.id}-${name}` };
    new fission.Function(stack, "api", props).addRoute(`/${stack.node.id}`, METHODS);
  }

  test("a rename loses no call", async () => {
    const project = fixture.project("token");
    const token = await tokenFor(project);
    const app =
      (name: string): Definition =>
      (stack) =>
        addApi(stack, new TerraformVariable(stack, "token", { default: token, sensitive: true }).stringValue, name);
    await project.deploy(app("one"));
    const answers = await answersDuring([`${fixture.cluster.routerUrl}/${project.id}`], () =>
      project.deploy(app("two")),
    );
    expect(answers).toEqual(["200 one", "200 two"]);
    expect(JSON.stringify(project.state)).not.toContain(token);
    await project.expectEmptyPlan();
  });

  test("a rename is refused, each time, in a deploy that changes where the token comes from", async () => {
    const project = fixture.project("source");
    const token = await tokenFor(project);
    const app =
      (name: string, label: string, code?: fission.Code): Definition =>
      (stack) => {
        const provider = new KubernetesProvider(stack, "admin", {
          alias: "admin",
          configPath: fixture.cluster.kubeconfigPath,
        });
        const metadata = { name: `${project.id}-login`, labels: { label } };
        const login = new Secret(stack, "login", { provider, metadata, data: { token } });
        addApi(stack, Fn.lookup(login.getStringMapAttribute("data"), "token"), name, code);
      };
    await project.deploy(app("one", "a"));
    // After a green deploy, Terraform sometimes changes the token first, and then nothing has to be refused.
    await project.failToDeploy(app("one", "a", script("throw 1;")));
    // It adds a graph's edges in a random order, and in some it refuses this plan by itself, before it writes.
    const refusal = async (tries = 30): Promise<string> => {
      const text = await project.failToDeploy(app("two", "b"));
      return text.includes("Error: Cycle") && tries > 1 ? refusal(tries - 1) : text;
    };
    for (const attempt of ["first", "second"])
      expect(await refusal(), attempt).toContain("Deploy one of the two changes");
    const answers = await answersDuring([`${fixture.cluster.routerUrl}/${project.id}`], async () => {
      await project.deploy(app("two", "a"));
      await project.deploy(app("two", "b"));
    });
    expect(answers).toEqual(["200 one", "200 two"]);
    await project.expectEmptyPlan();
  });
});
