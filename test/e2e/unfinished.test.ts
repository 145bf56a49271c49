/** Whatever happens to a deploy, the next one tells the truth. */
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { TerraformResource, type TerraformStack } from "cdktf";
import { expect, test } from "vitest";
import * as fission from "../../constructs";
import { answering, eventually, ref } from "../local/fixture";
import { CliProject } from "../support/cli-project";
import { useCounter } from "../support/counter";
import { folder } from "../support/files";
import { inventory } from "../support/inventory";
import { saying } from "../support/objects";
import { descendantsOf, signalAll } from "../support/process-tree";
import { APPLIER, type Definition, type Project } from "../support/project";
import { useFission } from "../support/scenario";
import { succeed } from "../support/terraform";

const fixture = useFission();
const counter = useCounter();

const node = (stack: TerraformStack, props: Partial<fission.EnvironmentProps> = {}, id = "node") =>
  new fission.Environment(stack, id, { runtime: fission.Runtime.NODE, poolSize: 1, ...props });

/** Shows that the code can still start, and not only that an old pod is left. */
async function expectFromNewPod({ id }: Project, answers: Record<string, string>): Promise<void> {
  await fixture.restartPodsOf(id);
  for (const [route, answer] of Object.entries(answers))
    await eventually(async () =>
      expect(await fixture.text(`/${id}/${route}`, { signal: AbortSignal.timeout(20_000) })).toBe(answer),
    );
}

/** Leaves what a kill just before the end does, with a backend that saves only now and then. */
async function deployUnnoted(project: Project, app: Definition): Promise<void> {
  const state = fs.readFileSync(project.statePath);
  const secrets = await fixture.api.list("Secret", { namespace: "default" });
  const { metadata, data } = secrets.find(({ metadata: { name } }) => name.match(`${project.id}.*-journal`))!;
  await project.deploy(app);
  fs.writeFileSync(project.statePath, state);
  await fixture.api.patch("Secret", metadata, { data });
  await fixture.api.delete("Secret", ref(metadata.name.replace(/journal$/, "receipt")));
}

test("a check that was killed does not count as passed, and what that deploy made goes with a revert", async () => {
  const project = fixture.project("killed", { hasResidentProviders: false });
  const { id } = project;
  const report = `fetch("${counter.url}", { method: "POST", body: "loading" }).then(() => setTimeout(() => {}, 4000))`;
  const slowFailure = `require("child_process").execFileSync(process.execPath, ["-e", '${report}']); throw new Error("no " + "database");`;
  const app =
    (word: string, isBroken = false): Definition =>
    (stack) => {
      const environment = node(stack, { poolSize: 2 });
      const code = isBroken ? fission.Code.fromInline(slowFailure, "main.js") : saying(`"${word}"`);
      new fission.Function(stack, "slow", { environment, code }).addRoute(`/${id}/slow`);
      const other = new fission.Function(stack, "other", {
        environment,
        code: saying("process.env.WORD"),
        secretEnv: { WORD: word },
      });
      other.addRoute(`/${id}/other`);
      if (isBroken) other.addRoute(`/${id}/added`);
    };
  await project.deploy(app("one"));
  const before = await inventory(fixture.api, id);

  await project.synth(app("two", true));
  const { child, done } = project.start("apply", "-auto-approve");
  await eventually(() => expect(counter.take()).toContain("loading"));
  await sleep(2500);
  signalAll([child.pid!, ...descendantsOf(child.pid!)], "SIGKILL");
  await done;
  // As after a kill just before Terraform could note the new Secret.
  const state = project.state;
  const secret = state.resources.find(({ name }) => name.endsWith("other_Secret"));
  const kept = secret.instances.filter(({ attributes }) => before.includes(`secrets/${attributes.metadata[0].name}`));
  expect([kept.length, secret.instances.length]).toEqual([1, 2]);
  secret.instances = [{ ...kept[0], deposed: undefined }];
  fs.writeFileSync(project.statePath, JSON.stringify(state));

  expect(await project.failToDeploy()).toMatch(/slow: the new code does not load.*no database/);
  await expectFromNewPod(project, { slow: "one", other: "one" });
  await project.deploy(app("one"));
  await expectFromNewPod(project, { slow: "one", other: "one" });
  const kinds = (objects: string[]) => objects.map((object) => object.split("/")[0]);
  expect(kinds(await inventory(fixture.api, id))).toEqual(kinds(before));
  await project.destroy();
  expect(await inventory(fixture.api, id)).toEqual([]);
});

test("a Secret that a killed deploy made and did not note goes with a revert and a destroy", async () => {
  const project = fixture.project("secret");
  const app =
    (word: string, code = saying("process.env.WORD")): Definition =>
    (stack) =>
      void new fission.Function(stack, "api", { environment: node(stack), code, secretEnv: { WORD: word } });
  const secrets = async () => (await inventory(fixture.api, project.id)).filter((name) => /^secrets.*-api/.test(name));
  await project.deploy(app("one"));
  const { resources } = project.state;
  await project.failToDeploy(app("two", fission.Code.fromInline("throw 1;", "main.js")));
  expect(await secrets()).toHaveLength(2);
  const { state } = project;
  const isSecret = ({ name }: any) => name.endsWith("api_Secret");
  state.resources.find(isSecret).instances = resources.find(isSecret).instances;
  fs.writeFileSync(project.statePath, JSON.stringify(state));

  await project.deploy(app("one"));
  await project.destroy();
  expect(await secrets()).toEqual([]);
});

test("a state that a kill has emptied stops the next synth, and its backup repairs the stack", async () => {
  const project = fixture.project("emptied");
  const app =
    (word: string): Definition =>
    (stack) =>
      void new fission.Function(stack, "api", { environment: node(stack), code: saying(`"${word}"`) }).addRoute(
        `/${project.id}/api`,
      );
  await project.deploy(app("one"));
  const before = await inventory(fixture.api, project.id);
  await project.failToDeploy((stack) => {
    app("two")(stack);
    new fission.Function(stack, "added", {
      environment: stack.node.findChild("node") as fission.Environment,
      code: saying("1"),
    }).patch(["metadata", "annotations", "not a key"], "x");
  });
  fs.truncateSync(project.statePath);

  const refusal = await project.synth(app("three")).then(() => "", String);
  const [, from, to] = /from (.*)\n +to +(.*)/.exec(refusal) ?? [];
  expect([from, to]).toEqual([`${project.statePath}.backup`, project.statePath]);
  fs.copyFileSync(from, to);
  await project.deploy(app("three"));
  await expectFromNewPod(project, { api: "three" });
  expect(await inventory(fixture.api, project.id)).toHaveLength(before.length);
});

test("a Function whose write failed is written again, and keeps its Package until then", async () => {
  const project = fixture.project("refused");
  const app =
    (word: string, annotation?: string): Definition =>
    (stack) => {
      const api = new fission.Function(stack, "api", { environment: node(stack), code: saying(`"${word}"`) });
      api.addRoute(`/${project.id}/api`);
      if (annotation) api.patch(["metadata", "annotations", annotation], "x");
    };
  await project.deploy(app("one"));
  expect(await project.failToDeploy(app("two", "not a key"))).toContain("not a key");
  expect(await project.failToDeploy()).toContain("not a key");
  await expectFromNewPod(project, { api: "one" });
  await project.deploy(app("two"));
  expect(await fixture.text(`/${project.id}/api`)).toBe("two");
  await project.expectEmptyPlan();
});

test("objects that an interrupted deploy had just created are there after the next", async () => {
  const project = fixture.project("tainted");
  const { id } = project;
  const code = folder({ "package.json": "{}", ...(answering("process.env.WORD") as object) });
  await project.deploy((stack) => {
    const environment = node(stack, { env: { WORD: "shared" } });
    const built = new fission.Package(stack, "code", {
      environment,
      code: fission.Code.fromDirectory(code),
      build: true,
    });
    new fission.Function(stack, "shared", { package: built }).addRoute(`/${id}/shared`);
    new fission.Function(stack, "own", { package: built, env: { WORD: "own" } }).addRoute(`/${id}/own`);
  });
  const before = await inventory(fixture.api, id);

  // What a Ctrl-C leaves: no sign of an end, tainted objects, and one that the state lacks.
  for (const { name } of await fixture.api.listMetadata("Secret", { namespace: "default" }))
    if (name.includes(id) && /-(receipt|journal)$/.test(name)) await fixture.api.delete("Secret", ref(name));
  const state = project.state;
  for (const { type, name, instances } of state.resources)
    if (type.endsWith("_manifest") && /^environment|_Pool$/.test(name)) instances[0].status = "tainted";
  state.resources = state.resources.filter(({ name }) => !/^httptrigger.*own/.test(name));
  fs.writeFileSync(project.statePath, JSON.stringify(state));

  await project.deploy();
  await expectFromNewPod(project, { shared: "shared", own: "own" });
  expect(await inventory(fixture.api, id)).toHaveLength(before.length);
  await project.expectEmptyPlan();
});

test("objects with variables that no state has noted are taken over, and their later drift shows", async () => {
  const project = fixture.project("unnoted");
  const { id } = project;
  const app =
    (word?: string): Definition =>
    (stack) => {
      node(stack, {}, "first");
      if (!word) return;
      const environment = node(stack, { secretEnv: { END: "!" } });
      const props = { environment, code: saying(`"${word}" + process.env.END`) };
      new fission.Function(stack, "pooled", { ...props, env: { OWN: "1" } }).addRoute(`/${id}/pooled`);
      const executor = fission.Executor.deployment();
      new fission.Function(stack, "deployed", { ...props, executor }).addRoute(`/${id}/deployed`);
    };
  await project.deploy(app());
  await deployUnnoted(project, app("one"));

  await project.deploy();
  await expectFromNewPod(project, { pooled: "one!", deployed: "one!" });
  await project.expectEmptyPlan();
  await fixture.api.patch("Function", ref(`${id}-pooled`), { spec: { environment: ref(`${id}-first`) } });
  await project.deploy();
  await expectFromNewPod(project, { pooled: "one!" });
  await project.expectEmptyPlan();
  await project.deploy(app("two"));
  await expectFromNewPod(project, { pooled: "two!", deployed: "two!" });
  await project.expectEmptyPlan();
});

test("a Job that no state has noted goes with a revert, and so does its record", async () => {
  const project = fixture.project("unnoted-job");
  await project.deploy((stack) => void node(stack));
  const before = await inventory(fixture.api, project.id);
  await deployUnnoted(project, (stack) => {
    new fission.Job(stack, "job", { environment: node(stack), code: saying('"done"') });
  });
  await project.deploy((stack) => void node(stack));
  await eventually(async () => expect(await inventory(fixture.api, project.id)).toEqual(before), 10_000);
});

test.runIf(APPLIER === "kubectl")(
  "a tainted object that Terraform would write and then delete is refused",
  async () => {
    const project = fixture.project("forced");
    const { id } = project;
    await project.deploy((stack) => {
      const api = new fission.Function(stack, "api", { environment: node(stack), code: saying('"up"') });
      api.addRoute(`/${id}/api`);
      const lifecycle = { createBeforeDestroy: true };
      new TerraformResource(stack, "user", { terraformResourceType: "terraform_data", dependsOn: [api], lifecycle });
    });
    for (const { name } of await fixture.api.listMetadata("Secret", { namespace: "default" }))
      if (name.includes(id) && name.endsWith("-receipt")) await fixture.api.delete("Secret", ref(name));
    const address = `kubectl_manifest.function_default_${id}-api`;
    await project.run("taint", address);

    expect(await project.failToDeploy()).toContain(`terraform untaint '${address}'`);
    await project.run("untaint", address);
    await project.deploy();
    await expectFromNewPod(project, { api: "up" });
  },
);

test("deploy says which functions have moved when a write fails, and names previousApplier", async () => {
  const project = new CliProject(fixture, `moved-${randomBytes(2).toString("hex")}`, { hasResidentProviders: false });
  const deploy = (word: string, more = "") => {
    project.writeStack(`
      const environment = new fission.Environment(stack, "node", { runtime: fission.Runtime.NODE, poolSize: 2 });
      const code = fission.Code.fromInline('module.exports = async () => ({ status: 200, body: "${word}" });', "main.js");
      const [, bad] = ["good", "bad"].map((name) => new fission.Function(stack, name, { environment, code }));
      ${more}`);
    return project.run(["deploy", "--auto-approve"]);
  };
  await succeed(deploy("one"));
  const other = APPLIER === "kubectl" ? "kubernetes" : "kubectl";
  const main = path.join(project.directory, "main.js");
  fs.writeFileSync(main, fs.readFileSync(main, "utf8").replace(`applier: "${APPLIER}"`, `applier: "${other}"`));
  const switched = await project.run(["deploy", "--auto-approve"]);
  expect([switched.code, switched.output]).toEqual([1, expect.stringContaining(`previousApplier: "${APPLIER}"`)]);

  const failed = await deploy("two", 'bad.patch(["metadata", "annotations", "not a key"], "x");');
  expect([failed.code, failed.output]).toEqual([1, expect.stringContaining("have moved: good. These have not: bad.")]);
  const { output } = await succeed(deploy("two"));
  for (const name of ["good", "bad"])
    expect(output.match(new RegExp(`^${name}\\b.*`, "gm"))?.at(-1)).toContain("serving");
});

test("a state is deployed to one cluster, with one applier, and takes over no other state's objects", async () => {
  const project = fixture.project("guarded", { hasResidentProviders: false });
  const { id } = project;
  const app =
    (word: string): Definition =>
    (stack) =>
      void new fission.Function(stack, "api", { environment: node(stack), code: saying(`"${word}"`) }).addRoute(
        `/${id}`,
      );
  await project.deploy(app("one"));
  const [before, options] = [await inventory(fixture.api, id), project.options];

  const twin = fixture.project("", {}, id);
  expect(await twin.failToDeploy(app("twin"))).toContain("of another workspace, app or state");
  await project.run("workspace", "new", "staging");
  expect(await project.failToDeploy(app("staging"))).toContain("of another workspace, app or state");
  await project.destroy();
  await project.run("workspace", "select", "default");

  project.options = { ...options, applier: APPLIER === "kubectl" ? "kubernetes" : "kubectl" };
  // Without the kubectl provider Terraform refuses by itself, before any of the library's conditions.
  expect(await project.failToDeploy(app("switched"))).toContain(
    APPLIER === "kubectl" ? "Provider configuration not present" : 'previousApplier: "kubernetes"',
  );
  project.options = options;

  // To a plan, another cluster is one that lacks the record.
  for (const { name } of await fixture.api.listMetadata("Secret", { namespace: "default" }))
    if (name.includes(id)) await fixture.api.delete("Secret", ref(name));
  const refusal = await project.failToDeploy(app("moved"));
  expect(refusal).toContain("was deployed to another cluster");
  expect([await inventory(fixture.api, id), await fixture.text(`/${id}`)]).toEqual([before, "one"]);
  await project.run(.../terraform (state rm \S+)/.exec(refusal)![1].split(" "));
  await project.deploy();
  expect(await fixture.text(`/${id}`)).toBe("moved");
});
