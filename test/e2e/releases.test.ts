/** History and rollbacks. `tool` runs in a folder with no project. */
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import type { TerraformStack } from "cdktf";
import { expect, test } from "vitest";
import * as fission from "../../constructs";
import { LABELS } from "../../src/fission/labels";
import { finished, startCli } from "../cli/run-cli";
import { answering, eventually, ref } from "../local/fixture";
import { CliProject } from "../support/cli-project";
import { useCounter } from "../support/counter";
import { documentedDeployer } from "../support/deployer";
import { folder } from "../support/files";
import { inventory } from "../support/inventory";
import { saying } from "../support/objects";
import type { Definition } from "../support/project";
import { RELEASES } from "../support/released";
import { useFission } from "../support/scenario";
import { succeed } from "../support/terraform";
import { tool } from "../support/tools";
import { answersDuring } from "../support/traffic";

const fixture = useFission();
const runs = useCounter();
const POST = { method: "POST" };
const METHODS = { methods: ["POST"] } as const;

const node = (stack: TerraformStack, props: Partial<fission.EnvironmentProps> = {}) =>
  new fission.Environment(stack, "node", { runtime: fission.Runtime.NODE, poolSize: 2, ...props });
const historyOf = async (name: string) => JSON.parse(await tool(fixture, "history", name, "--json"));

/** The records of the functions whose names start with `id`, and the copies of code that those own. */
async function keptFor(id: string) {
  const all = await fixture.api.listMetadata("Package", { namespace: "default" });
  const records = all.filter(({ labels }) => labels?.[LABELS.releaseOf]?.startsWith(id));
  const copies = all.filter(({ ownerReferences }) =>
    ownerReferences?.some(({ name }) => name.startsWith(`release-${id}`)),
  );
  return { records: records.length, copies: copies.length };
}

test("a rollback of embedded, built and uploaded code loses no call on either executor, and outlasts a deploy", async () => {
  const project = fixture.project("back");
  const { id } = project;
  const ballast = randomBytes(300_000);
  const names = ["embedded", "built", "uploaded"].flatMap((kind) => [`${kind}-pool`, `${kind}-own`]);
  const app =
    (word: string, other = word): Definition =>
    (stack) => {
      const environment = node(stack);
      const source = (files: object) =>
        fission.Code.fromDirectory(folder({ ...answering(`"${word}"`), ...files } as any));
      const packages = {
        embedded: { code: source({}) },
        built: { code: source({ "package.json": "{}" }), build: true },
        uploaded: { code: source({ ballast }) },
      };
      for (const [kind, props] of Object.entries(packages)) {
        const code = new fission.Package(stack, kind, { environment, ...props });
        for (const [end, executor] of Object.entries({
          pool: fission.Executor.pool(),
          own: fission.Executor.deployment(),
        }))
          new fission.Function(stack, `${kind}-${end}`, { package: code, executor }).addRoute(
            `/${id}/${kind}-${end}`,
            METHODS,
          );
      }
      new fission.Function(stack, "other", { environment, code: saying(`"${other}"`) }).addRoute(
        `/${id}/other`,
        METHODS,
      );
    };
  const answers = () => Promise.all(names.map((name) => fixture.text(`/${id}/${name}`, POST)));
  await project.deploy(app("one"));
  await project.deploy(app("two"));

  const urls = names.map((name) => `${fixture.cluster.routerUrl}/${id}/${name}`);
  const seen = await answersDuring(urls, async () => {
    await eventually(async () => expect(await answers()).toEqual(names.map(() => "two")));
    const output = await tool(fixture, "rollback", ...names.map((name) => `${id}-${name}`), "--auto-approve");
    expect(await answers(), output).toEqual(names.map(() => "one"));
  });
  expect(seen).toEqual(["200 one", "200 two"]);

  await project.deploy(app("two", "three"));
  await project.expectEmptyPlan();
  await fixture.restartPodsOf(id);
  await eventually(async () => expect(await answers()).toEqual(names.map(() => "one")));
  expect(await fixture.text(`/${id}/other`, POST)).toBe("three");
  expect(await keptFor(id), "functions that share code share its copies").toEqual({ records: 21, copies: 7 });
  await project.destroy();
  await eventually(async () => expect(await keptFor(id)).toEqual({ records: 0, copies: 0 }));
  expect(await inventory(fixture.api, `cdktf-fission-${id}`)).toEqual([]);
});

test("deploy --changed keeps no more releases than a full deploy, and leaves the next one nothing to repeat", async () => {
  const project = new CliProject(fixture, `kept-${randomBytes(2).toString("hex")}`);
  const deploy = ({ api, shared, other }, ...flags: string[]) => {
    project.writeStack(`
      const environment = new fission.Environment(stack, "node", { runtime: fission.Runtime.NODE, env: { SHARED: "${shared}" } });
      for (const [name, word] of Object.entries(${JSON.stringify({ api, other })}))
        new fission.Function(stack, name, { environment, keepReleases: 1, code: fission.Code.fromInline("module.exports = () => '" + word + "'", "main.js") });`);
    return project.output("deploy", "--auto-approve", ...flags);
  };
  const numbers = async () => (await historyOf(`${project.id}-api`)).map(({ number }) => number);
  await deploy({ api: 1, shared: 1, other: 1 });
  await deploy({ api: 2, shared: 1, other: 1 }, "--changed");
  await deploy({ api: 2, shared: 2, other: 1 }, "--changed");
  expect(await numbers()).toEqual([3, 2]);
  await deploy({ api: 3, shared: 2, other: 1 }, "--changed");
  expect(await numbers()).toEqual([4, 3]);
  expect((await deploy({ api: 3, shared: 2, other: 2 })).match(/\w+(?=: serving)/g)).toEqual(["other"]);
});

test("in a project, history, diff and list tell of a rollback, and its release returns only if changed or asked for", async () => {
  const project = new CliProject(fixture, `told-${randomBytes(2).toString("hex")}`);
  const { id } = project;
  const git = (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...args], {
      cwd: project.directory,
      encoding: "utf8",
    });
  const write = (word: string, { shared = "a", own = "x", secret = "hunter2" } = {}) => {
    project.write({
      "src/main.js": answering(`"${word} " + process.env.SHARED + process.env.OWN`)["main.js"] as string,
    });
    project.writeStack(`
      const environment = new fission.Environment(stack, "node", { runtime: fission.Runtime.NODE, env: { SHARED: "${shared}" } });
      new fission.Function(stack, "api", {
        environment, code: fission.Code.fromDirectory("src"), env: { OWN: "${own}" }, secretEnv: { KEY: "${secret}", SAME: "s" },
      }).addRoute("/${id}");`);
  };
  const deploy = (...flags: string[]) => project.output("deploy", "--auto-approve", ...flags);
  write("one");
  git("init", "--quiet");
  git("add", "src");
  git("commit", "--quiet", "--message=One");
  await deploy();
  write("two", { secret: "hunter3" });
  await deploy("--changed");
  const commit = git("rev-parse", "HEAD").trim();
  const [second, first] = JSON.parse(await project.output("history", "api", "--json"));
  expect(first).toMatchObject({ number: 1, commit, changes: ["first release"] });
  expect(second).toMatchObject({
    number: 2,
    commit: `${commit}-dirty`,
    changes: ["main.js changed", "variable KEY changed"],
  });
  expect([second.deployer, Date.now() - Date.parse(second.time) < 600_000]).toEqual([
    expect.not.stringMatching(/^unknown$|^$/),
    true,
  ]);
  const stored = await fixture.api.list("Package", { namespace: "default", labelSelector: LABELS.releaseOf });
  expect(JSON.stringify(stored)).not.toMatch(/hunter/);

  expect((await project.run(["rollback", "api"], "no")).code).toBe(1);
  expect(await fixture.text(`/${id}`)).toBe("two ax");
  expect((await project.run(["rollback", "api"], "yes")).output).toContain("api serves the code of release 1.");
  expect(await project.output("list")).toMatch(new RegExp(`${id}-api +node +rolled back`));
  for (const flags of [[], ["--changed"]])
    expect(await project.output("diff", ...flags)).toMatch(/^api is rolled back to release 1, and stays so.*--to 2$/m);

  write("two", { shared: "b", secret: "hunter4" });
  expect(await deploy("--changed")).toContain("stays so");
  expect(await fixture.text(`/${id}`), "with the Environment's new variable").toBe("one bx");
  expect(await project.output("diff", "--exit-code")).toContain("No changes.");
  await project.output("rollback", "api", "--to", "2", "--auto-approve");
  expect(await fixture.text(`/${id}`)).toBe("two bx");
  expect(await project.output("diff")).not.toContain("rolled back");

  await project.output("rollback", "api", "--to", "1", "--auto-approve");
  write("two", { shared: "b", secret: "hunter4", own: "y" });
  expect(await deploy()).toContain("It has changed since release 5, so a deploy ends that.");
  expect(await fixture.text(`/${id}`)).toBe("two by");
  expect(await project.output("diff", "--exit-code")).not.toContain("rolled back");
  expect(await project.output("history", "api")).toMatch(
    /^RELEASE .*\n7 .*main\.js changed\n +variable OWN changed\n6 .*rolled back to 1\n/,
  );
});

test("a released pipeline's roles record and roll back; a failed check moves nothing, no Job runs, and few releases are kept", async () => {
  const project = fixture.project("kept");
  const { id } = project;
  const kubeconfigPath = await documentedDeployer(fixture, id, undefined, RELEASES[2]);
  const run = async (...args: string[]) => {
    const { code, stdout, stderr } = await finished(
      startCli([...args, "--auto-approve"], { KUBE_CONFIG_PATH: kubeconfigPath }),
    );
    return `${code} ${stdout}${stderr}`;
  };
  const picky = (word: string) =>
    `module.exports = async () => ({ status: process.env.WORD === "${word}" ? 200 : 500, body: "${word}" });`;
  const app =
    (word: string, hasJob = false): Definition =>
    (stack) => {
      const environment = node(stack);
      const functions = {
        plain: { code: saying(`"${word}"`) },
        picky: { code: fission.Code.fromInline(picky(word), "main.js"), env: { WORD: word }, healthCheck: {} },
      };
      for (const [name, props] of Object.entries(functions))
        new fission.Function(stack, name, { environment, ...props }).addRoute(`/${id}/${name}`);
      if (hasJob)
        new fission.Job(stack, "job", {
          environment,
          code: saying(`await fetch("${runs.url}", { method: "POST" }).then(() => "${word}")`),
        });
    };
  project.options = { ...project.options, keepReleases: 2, kubeconfigPath };
  for (const word of ["one", "two", "three"]) await project.deploy(app(word));
  project.options = { ...project.options, kubeconfigPath: undefined };
  await project.deploy(app("four", true));
  expect((await historyOf(`${id}-plain`)).map(({ number, deployer }) => [number, deployer.endsWith(`:${id}`)])).toEqual(
    [
      [4, false],
      [3, true],
      [2, true],
    ],
  );
  await eventually(async () => expect(await keptFor(id)).toEqual({ records: 6, copies: 6 }));
  runs.take();

  expect(await run("rollback", `${id}-plain`, `${id}-picky`)).toMatch(
    /^1 .*picky: .*failed its healthCheck.*No function was rolled back/s,
  );
  expect(await fixture.text(`/${id}/plain`)).toBe("four");
  expect(await run("rollback", `${id}-plain`, "--to", "1")).toMatch(/^3 .*has no release 1/);
  expect(await run("rollback", `${id}-job`)).toMatch(/^3 .*none for a Job/);
  expect(await run("rollback", `${id}-plain`)).toMatch(/^0 .*serves the code of release 3/s);

  // As if it had been killed once the function had moved.
  const [record] = (await fixture.api.listMetadata("Package", { namespace: "default" })).filter(({ name }) =>
    name.match(`^release-${id}-plain-.*-5$`),
  );
  await fixture.api.delete("Package", record);
  expect(await run("rollback", `${id}-plain`)).toMatch(/^0 .*serves the code of release 3/s);
  expect(await run("rollback", `${id}-plain`), "further back, and not forth").toMatch(
    /^0 .*serves the code of release 2/s,
  );
  expect([await fixture.text(`/${id}/plain`), runs.take()]).toEqual(["two", []]);

  await fixture.api.delete("Function", ref(`${id}-plain`));
  await eventually(async () => expect(await keptFor(`${id}-plain`)).toEqual({ records: 0, copies: 0 }));
  // Its plan still had the rollback.
  expect(await project.failToDeploy()).toContain("deleted while it was rolled back");
  await project.deploy();
  expect(await fixture.text(`/${id}/plain`)).toBe("four");
  await project.expectEmptyPlan();
});

test("a plan from before a rollback is refused, and a rename of a function that is rolled back loses no call", async () => {
  const project = fixture.project("stale");
  const { id } = project;
  const app =
    (word: string, shared = "a", name = "api"): Definition =>
    (stack) => {
      const props = {
        environment: node(stack, { env: { SHARED: shared } }),
        code: saying(`"${word} ${id}"`),
        env: { OWN: "1" },
      };
      new fission.Function(stack, name, props).addRoute(`/${id}`, METHODS);
    };
  for (const word of ["one", "two"]) await project.deploy(app(word));
  await project.synth(app("two", "b"));
  await succeed(project.start("plan", "-out=saved").done);
  await tool(fixture, "rollback", `${id}-api`, "--auto-approve");
  expect((await project.start("apply", "saved").done).text).toContain("has moved it since this plan was made");
  expect(await fixture.text(`/${id}`, POST)).toBe(`one ${id}`);

  // The deploy ends with the function gone, and its copy must still be able to start.
  await project.failToDeploy(app('"; throw 1; "', "a", "renamed"));
  await eventually(async () => expect((await keptFor(id)).records).toBe(0));
  await fixture.restartPodsOf(id);
  await eventually(async () => expect(await fixture.text(`/${id}`, POST)).toBe(`one ${id}`));
});

test("a container goes back to its earlier image", async () => {
  const project = fixture.project("image");
  const name = `${project.id}-api`;
  const images = [fission.Runtime.NODE.image, fission.Runtime.NODE.builderImage!];
  const app =
    (image: string): Definition =>
    (stack) => {
      const command = ["node", "-e", 'http.createServer((_, response) => response.end("up")).listen(8888)'];
      new fission.ContainerFunction(stack, "api", { image, command }).addRoute(`/${project.id}`, METHODS);
    };
  for (const image of images) await project.deploy(app(image));
  const seen = await answersDuring([`${fixture.cluster.routerUrl}/${project.id}`], async () => {
    expect(await tool(fixture, "rollback", name, "--auto-approve")).toContain("serves the code of release 1");
    await project.deploy();
  });
  expect(seen).toEqual(["200 up"]);
  expect((await fixture.api.get("Function", ref(name)))!.spec.podspec!.containers[0].image).toBe(images[0]);
  expect((await historyOf(name))[0]).toMatchObject({
    rollback: { from: 2, to: 1 },
    changes: [`image ${images[1]} → ${images[0]}`],
  });
  await project.expectEmptyPlan();
});
