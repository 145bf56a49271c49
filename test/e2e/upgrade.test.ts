/** What the released version deployed is taken over whole. */
import { expect, test } from "vitest";
import * as fission from "../../constructs";
import { settingOf } from "../../src/cluster/api/objects";
import { eventually, ref } from "../local/fixture";
import { useCounter } from "../support/counter";
import { folder } from "../support/files";
import { inventory } from "../support/inventory";
import { APPLIER, type Definition } from "../support/project";
import { releasedLibrary, RELEASES } from "../support/released";
import { REAL, useFission } from "../support/scenario";
import { answersDuring } from "../support/traffic";

const fixture = useFission();
const runs = useCounter();
const POST = { method: "POST" };
const KINDS = ["Function", "HTTPTrigger", "TimeTrigger", "KubernetesWatchTrigger", "MessageQueueTrigger"] as const;

/** CI has the time for one release with each applier. */
const COMMITS =
  REAL || process.env.TEST_EVERY_RELEASE ? Object.values(RELEASES) : [RELEASES[APPLIER === "kubectl" ? 2 : 1]];

test.for(COMMITS)(
  "an upgrade from %s replaces no Function or trigger, runs no Job, fails no call and then plans nothing",
  async (commit) => {
    const released = releasedLibrary(commit);
    const project = fixture.project("upgrade", { library: released });
    const { id } = project;
    const answering = (word: string) =>
      `module.exports = async () => ({ status: 200, body: "${word} " + (process.env.COLOUR ?? "red") + (process.env.KEY ?? "!") });`;
    const migration = `module.exports = async () => (await fetch("${runs.url}", { method: "POST", body: "ran" }), { status: 200, body: "done" });`;
    const bundled = folder({ "package.json": "{}", "job.js": migration });
    /** Of a project that pyproject.toml names, the first release shipped nothing, and the second only `src`. */
    const monorepo = (word: string) =>
      folder({
        "job/pyproject.toml": '[project]\nname = "job"\ndependencies = ["words @ ../words"]',
        "job/uv.lock": `[[package]]\nname = "job"\nsource = { virtual = "." }\ndependencies = [{ name = "words" }]
          [[package]]\nname = "words"\nversion = "1"\nsource = { directory = "../words" }`,
        "job/main.py": `import urllib.request\ndef main():\n  urllib.request.urlopen("${runs.url}", b"member")\n  return "done"`,
        "words/pyproject.toml": '[project]\nname = "words"\n[tool.hatch.build.force-include]\n"list.txt" = "list.txt"',
        "words/list.txt": word,
        "words/src/words.py": "WORD = 1",
      });
    const hasCalls = commit !== RELEASES[1];
    const app =
      (library: typeof fission, word = "one"): Definition =>
      (stack) => {
        const { Code, Environment, Executor, Function, Job, Runtime } = library;
        const environment = new Environment(stack, "Node", { runtime: Runtime.NODE, poolSize: 1 });
        const code = Code.fromInline(answering(word), "main.js");
        const own = { env: { COLOUR: "red" }, secretEnv: { KEY: "!" } };
        const source = (script: string) => Code.fromDirectory(folder({ "package.json": "{}", "main.js": script }));
        const built = new Function(stack, "built", { environment, code: source(answering(word)), build: true });
        const functions = {
          built,
          pooled: new Function(stack, "Pooled", {
            environment,
            code,
            ...own,
            ...(hasCalls && { calls: { URL: built } }),
          }),
          deployed: new Function(stack, "deployed", {
            environment,
            code,
            ...own,
            executor: Executor.deployment({ targetCpuPercent: 70 }),
          }),
          container: new library.ContainerFunction(stack, "container", {
            image: Runtime.NODE.image,
            command: ["node", "-e", 'http.createServer((_, response) => response.end("one red!")).listen(8888)'],
          }),
        };
        for (const [name, fn] of Object.entries(functions)) fn.addRoute(`/${id}/${name}`, { methods: ["POST"] });
        functions.built.addRoute(`/${id}/built`, { methods: ["PUT"] });
        for (const cron of ["@yearly", "@monthly"]) functions.built.addSchedule(cron);
        new library.WatchTrigger(stack, "watch", { function: functions.built, kind: "Job" });
        new library.MessageQueueTrigger(stack, "queue", {
          function: functions.built,
          type: "rabbitmq",
          topic: "orders",
          metadata: { value: "1", host: "amqp://127.0.0.1:1/" },
        });
        const jobs = [
          new Job(stack, "built-job", { environment, code: source(migration), build: true, secretEnv: { KEY: "k" } }),
          new Job(stack, "bundled-job", { environment, code: Code.bundle(`${bundled}/job.js`) }),
          new Job(stack, "member-job", {
            environment: new Environment(stack, "python", { runtime: Runtime.PYTHON, poolSize: 1 }),
            code: Code.fromDirectory(`${monorepo(word)}/job`),
          }),
        ];
        return { results: jobs.map(({ result }) => result).join() };
      };
    const identities = async () => {
      const objects = await Promise.all(KINDS.map((kind) => fixture.api.list(kind, "default")));
      const own = objects.flat().filter(({ metadata }) => metadata.name.startsWith(id));
      return own.map(({ metadata }) => `${metadata.name} ${metadata.uid}`).sort();
    };
    const routes = ["built", "pooled", "deployed", "container"].map((name) => `/${id}/${name}`);

    await project.deploy(app(released));
    expect(runs.take().sort()).toEqual(["member", "ran", "ran"]);
    for (const route of routes) await eventually(async () => expect(await fixture.text(route, POST)).toBe("one red!"));
    const before = await identities();
    expect(before).toHaveLength(hasCalls ? 17 : 16);

    project.options = { ...project.options, library: fission };
    const urls = routes.map((route) => fixture.cluster.routerUrl + route);
    expect(await answersDuring(urls, () => project.deploy(app(fission)))).toEqual(["200 one red!"]);
    const after = await identities();
    expect(after).toEqual(expect.arrayContaining(before));
    // The queue gains its relay, a route to that, and one from there.
    expect(after.filter((each) => !before.includes(each))).toEqual(
      ["queue-", "relay ", "relay-function-url-"].map((part) => expect.stringContaining(`${id}-queue-${part}`)),
    );
    const consumers = await fixture.api.get("Deployment", ref(`${id}-queue`));
    expect(settingOf(consumers?.spec?.template.spec, "HTTP_ENDPOINT")).toContain("/_private/");
    expect([runs.take(), project.outputs.results]).toEqual([[], "done,done,done"]);
    await project.expectEmptyPlan();

    await project.deploy(app(fission, "two"));
    for (const route of routes.slice(0, 3)) expect(await fixture.text(route, POST)).toBe("two red!");
    const ofMember = (all: string[]) => all.find((each) => each.startsWith(`${id}-member-job`));
    expect(ofMember(await identities())).not.toBe(ofMember(before));
    await project.destroy();
    expect([runs.take(), await inventory(fixture.api, id)]).toEqual([["member"], []]);
  },
);

test("a stack with a build can be destroyed after its upgrade has failed", async () => {
  const released = releasedLibrary(COMMITS.at(-1));
  const project = fixture.project("upgrade-red", { library: released });
  const app =
    (library: typeof fission, hasFailingJob = false): Definition =>
    (stack) => {
      const { Code, Environment, Function, Job, Runtime } = library;
      const environment = new Environment(stack, "node", { runtime: Runtime.NODE, poolSize: 1 });
      const script = (status: number) => `module.exports = async () => ({ status: ${status}, body: "" });`;
      const code = Code.fromDirectory(folder({ "package.json": "{}", "main.js": script(200) }));
      new Function(stack, "built", { environment, code, build: true });
      if (hasFailingJob) new Job(stack, "failing", { environment, code: Code.fromInline(script(500), "main.js") });
    };
  await project.deploy(app(released));
  project.options = { ...project.options, library: fission };
  expect(await project.failToDeploy(app(fission, true))).toContain("failing");
  await project.destroy();
  await eventually(async () => expect(await inventory(fixture.api, project.id)).toEqual([]));
});

test.runIf(fixture.hasTenants)("an upgrade keeps a Tenant, which destroy still removes", async () => {
  const released = releasedLibrary();
  const project = fixture.project("upgrade-tenant", { library: released });
  const address = { name: project.id };
  const app =
    (library: typeof fission): Definition =>
    (stack) =>
      void new library.Tenant(stack, "tenant", { ...address, deleteOnDestroy: true });
  const identities = () =>
    Promise.all(
      (["Namespace", "FissionTenant"] as const).map(
        async (kind) => (await fixture.api.get(kind, address))?.metadata.uid,
      ),
    );
  await project.deploy(app(released));
  const before = await identities();
  expect(before).not.toContain(undefined);

  project.options = { ...project.options, library: fission };
  await project.deploy(app(fission));
  expect(await identities()).toEqual(before);
  await project.expectEmptyPlan();
  await project.destroy();
  await eventually(async () => expect(await identities()).toEqual([undefined, undefined]));
});
