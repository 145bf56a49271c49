import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { answering, eventually } from "../local/fixture";
import { CliProject } from "../support/cli-project";
import { useFission } from "../support/scenario";
import { succeed } from "../support/terraform";

const fixture = useFission();
const newProject = (word: string) => new CliProject(fixture, `${word}-${randomBytes(2).toString("hex")}`);
const saying = (text: string) => answering(JSON.stringify(text))["main.js"] as string;
const NODE =
  'const environment = new fission.Environment(stack, "node", { runtime: fission.Runtime.NODE, poolSize: 1 });';
const NO_DRIFT = "Only what changed since the last deploy was planned. Drift was not looked for.";

test("diff and deploy speak of functions, files and routes, and alternate with Terraform by itself", async () => {
  const project = newProject("review");
  const { id } = project;
  const stack = ({ timeout = 300, password = "first-secret", hasOld = true, runId = 1 }) =>
    project.writeStack(`${NODE}
      const orders = new fission.Function(stack, "orders", { environment, code: fission.Code.bundle("src/orders.ts") });
      orders.addRoute("/${id}");
      const api = new fission.Function(stack, "api", {
        environment, code: fission.Code.fromDirectory("api"), timeoutSeconds: ${timeout}, secretEnv: { PASSWORD: "${password}" },
      });
      if (${hasOld}) api.addRoute("/${id}/old");
      new fission.Job(stack, "migrate", { environment, code: fission.Code.fromDirectory("api"), runId: ${runId} });
      new cdktf.TerraformResource(stack, "own", { terraformResourceType: "terraform_data" }).addOverride("input", "${password}");`);
  stack({});
  project.write({
    "src/orders.ts": 'import { price } from "./price"; export default async () => ({ status: 200, body: price });',
    "src/price.ts": 'export const price = "10";',
    "api/main.js": saying("api"),
  });

  const declined = await project.run(["deploy"], "n");
  expect([declined.code, declined.output]).toEqual([1, expect.stringContaining("was not deployed")]);
  expect(fs.readdirSync(path.join(project.directory, ".cdktf-fission/deploys"))).toEqual([".gitignore"]);
  const { output: first } = await succeed(project.run(["deploy"], "yes"));
  for (const line of ["+ orders: new function", "> migrate: will run", "+ terraform_data.own: created"])
    expect(first).toContain(line);
  expect(first).toMatch(/orders: checking\n(.*\n)*orders: serving\n/);
  expect(first).toMatch(new RegExp(`migrate: done\n(.*\n)*GET +${fixture.cluster.routerUrl}/${id} +orders\n`));

  project.write({ "src/price.ts": 'export const price = "12";' });
  expect(await project.output("diff", "--changed")).toBe(`Stack ${id}\n~ orders: src/price.ts changed\n${NO_DRIFT}\n`);
  // Someone else deploys that.
  await succeed(project.terraform("apply", "-auto-approve"));
  expect(await fixture.text(`/${id}`)).toBe("12");

  stack({ timeout: 60, password: "second-secret", hasOld: false, runId: 2 });
  const diff = await project.run(["diff", "--changed", "--markdown", "--exit-code"]);
  expect([diff.code, diff.output.replace(/^[A-Z].*…\n/gm, "").split("\n")]).toEqual([
    7,
    [
      ...[`### Stack ${id}`, "", "**Callers lose 1 route.**", "", "```diff"],
      "~ api: timeout 300 → 60",
      "~ api: variable PASSWORD changed",
      "> migrate: will run",
      `- GET /${id}/old: removed`,
      "~ terraform_data.own: changed",
      ...["```", "", "This is a full plan, since its state has changed since the last deploy from this folder.", ""],
    ],
  ]);

  stack({});
  project.write({ "src/price.ts": 'export const price = "14"; throw new Error("no prices today");' });
  const failed = await project.run(["deploy", "--auto-approve"]);
  expect([failed.code, failed.output]).toEqual([1, expect.stringMatching(/orders: failed\n.*no prices today/s)]);
  const [retry] = JSON.parse(await project.output("diff", "--changed", "--json"));
  expect(retry).toMatchObject({ lookedForDrift: true, fullPlanReason: expect.stringContaining("ended well") });
  expect(retry.changes).toEqual([
    { subject: "orders", kind: "function", action: "change", detail: "src/price.ts changed", endsService: false },
  ]);
});

test("a deploy whose reader leaves goes on until the function serves", async () => {
  const project = newProject("head");
  project.write({ "api/main.js": saying("api") });
  project.writeStack(`${NODE}
    new fission.Function(stack, "api", { environment, code: fission.Code.fromDirectory("api") }).addRoute("/${project.id}");`);
  await succeed(project.runIntoHead("deploy", "--auto-approve"));
  await succeed(project.terraform("plan", "-detailed-exitcode"));
  await eventually(async () => expect(await fixture.text(`/${project.id}`)).toBe("api"));
});

interface Shape {
  functions: Record<string, { code: number; timeout?: number; variable?: number; route?: number; hasOutput?: boolean }>;
  note: number;
  shared: number;
}

const name = fc.constantFrom("a", "b");
const editing = (edit: (fn: Shape["functions"][string], value: number) => unknown) =>
  fc.tuple(name, fc.integer({ min: 1, max: 2 })).map(
    ([each, value]) =>
      (shape: Shape) =>
        void edit((shape.functions[each] ??= { code: 0 }), value),
  );
const edit = fc.oneof(
  editing((fn) => fn.code++),
  editing((fn, value) => (fn.timeout = 100 * value)),
  editing((fn, value) => (fn.variable = fn.variable === value ? undefined : value)),
  editing((fn, value) => (fn.route = fn.route === value ? undefined : value)),
  editing((fn) => (fn.hasOutput = !fn.hasOutput)),
  name.map((each) => (shape: Shape) => void delete shape.functions[each]),
  fc.constantFrom("note" as const, "shared" as const).map((key) => (shape: Shape) => void shape[key]++),
);

test("after any sequence of edits and deploy --changed, a full plan is empty", async () => {
  const project = newProject("edits");
  const shape: Shape = { functions: { a: { code: 0, route: 1, hasOutput: true }, b: { code: 0 } }, note: 0, shared: 0 };
  const deploy = (): Promise<string> => {
    project.write({ "note.txt": String(shape.note) });
    project.writeStack(`const shape = ${JSON.stringify(shape)};
      const environment = new fission.Environment(stack, "node", {
        runtime: fission.Runtime.NODE, poolSize: 1, env: { SHARED: String(shape.shared) },
      });
      const own = (id, input) => {
        const resource = new cdktf.TerraformResource(stack, id, { terraformResourceType: "terraform_data" });
        resource.addOverride("input", input);
        return resource;
      };
      // No edit of the configuration shows that this file has changed.
      const note = own("note", cdktf.Fn.file("../../../note.txt"));
      const steady = own("steady", "steady");
      for (const [name, { code, timeout, variable, route, hasOutput }] of Object.entries(shape.functions)) {
        const fn = new fission.Function(stack, name, {
          environment,
          code: fission.Code.fromInline(${JSON.stringify(saying("ok"))} + "//" + code, "main.js"),
          timeoutSeconds: timeout,
          env: variable && { OWN: variable + note.getStringAttribute("output") },
        });
        if (route) fn.addRoute("/${project.id}/" + name + route);
        own("reader-" + name, new cdktf.TerraformLocal(stack, "package-" + name, fn.package.name).asString);
        if (hasOutput) new cdktf.TerraformOutput(stack, "out-" + name, { value: fn.package.name + steady.getStringAttribute("id") });
      }`);
    return project.output("deploy", "--changed", "--auto-approve");
  };
  await deploy();

  // One walk, since each step starts from the cluster that the last has left.
  const { CDKTF_FISSION_TEST_SEED: seed = 1, CDKTF_FISSION_TEST_STEPS: numRuns = 4 } = process.env;
  const outputs: string[] = [];
  const step = fc.asyncProperty(fc.array(edit, { minLength: 1, maxLength: 3 }), async (edits) => {
    edits.forEach((apply) => apply(shape));
    outputs.push(await deploy());
    const { code, output } = await project.terraform("plan", "-detailed-exitcode");
    expect(code, `${JSON.stringify(shape)}\n${outputs.at(-1)}\n${output}`).toBe(0);
  });
  await fc.assert(step, { seed: Number(seed), numRuns: Number(numRuns), endOnFailure: true });
  expect(outputs.filter((output) => output.includes(NO_DRIFT)).length).toBeGreaterThan(0);
}, 3_600_000);
