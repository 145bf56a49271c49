/** A protected route is shut at every moment of a deploy, and open to its callers. */
import { randomBytes } from "node:crypto";
import type { Construct } from "constructs";
import { expect, test } from "vitest";
import * as fission from "../../constructs";
import { STATE_ANNOTATION } from "../../src/fission/labels";
import { eventually, ref } from "../local/fixture";
import { CliProject } from "../support/cli-project";
import { inventory } from "../support/inventory";
import { AUDIENCE, bearer, useIssuers } from "../support/issuer";
import { saying } from "../support/objects";
import { descendantsOf, signalAll } from "../support/process-tree";
import type { Definition, Project } from "../support/project";
import { useFission } from "../support/scenario";
import { tool } from "../support/tools";
import { callDuring } from "../support/traffic";

const fixture = useFission();
const issuerNamed = useIssuers();
const POST = { method: "POST", body: "x" };
const FORGED = { ...POST, headers: { "x-auth-claims": btoa('{"sub":"root"}') } };
const REFUSED = '401 {"error":"This route needs a bearer token."}';

interface Shape {
  readonly word: string;
  readonly name?: string;
  readonly shut?: readonly string[];
  readonly scopes?: string[];
  readonly stepSeconds?: number;
  readonly hasFront?: boolean;
}

/** An open route whose function passes its caller's claims on to `api`, by a private route. */
function addFront(scope: Construct, environment: fission.Environment, api: fission.IFunction, path: string): void {
  const code = fission.Code.fromInline(
    `module.exports = async ({ request }) => {
      const answer = await fetch(process.env.API, { method: "POST", headers: { "x-auth-claims": request.headers["x-auth-claims"] } });
      return { status: answer.status, body: await answer.text() };
    };`,
    "main.js",
  );
  new fission.Function(scope, "front", { environment, code, calls: { API: api } }).addRoute(path, {
    methods: ["POST"],
  });
}

function app({ id }: Project, { word, name = "api", shut = [], scopes, stepSeconds, hasFront }: Shape): Definition {
  return (stack) => {
    const environment = new fission.Environment(stack, "node", { runtime: fission.Runtime.NODE, poolSize: 1 });
    const code =
      word === "broken"
        ? fission.Code.fromInline("throw new Error('no')", "main.js")
        : saying(`"${word}" + (request.auth ? " trusts" : request.headers["x-auth-claims"] ? " ignores" : "")`);
    const rollout = stepSeconds ? { steps: [50], stepSeconds } : undefined;
    const api = new fission.Function(stack, name, { environment, code, rollout });
    const auth = fission.Auth.jwt({ issuer: issuerNamed(id).url, audience: AUDIENCE, scopes });
    if (hasFront) addFront(stack, environment, api, `/${id}/front`);
    for (const path of ["a", "b"])
      api.addRoute(`/${id}/${path}`, { methods: ["POST"], auth: shut.includes(path) ? auth : undefined });
  };
}

/** The answers during `work`: to a caller with a token at /a, and to one who forges claims at /a and at /b. */
async function watch({ id }: Project, work: () => Promise<unknown>): Promise<string[][]> {
  const headers = bearer(await issuerNamed(id).token({ scope: "shop" }));
  const working = work();
  const calls = [
    ["a", { ...POST, headers }],
    ["a", FORGED],
    ["b", FORGED],
  ] as const;
  const counts = calls.map(([path, request]) =>
    callDuring(`${fixture.cluster.routerUrl}/${id}/${path}`, () => working, request),
  );
  return (await Promise.all(counts)).map((each) => Object.keys(each).sort());
}

const succeeded = (answers: string[]) => answers.every((answer) => answer.startsWith("200 "));

test("new code never meets a caller without a token, from the deploy that adds auth to the one that removes it", async () => {
  const project = fixture.project("shut");
  const { id } = project;
  await project.deploy(app(project, { word: "one" }));

  const adding = await watch(project, () => project.deploy(app(project, { word: "two", shut: ["a"], stepSeconds: 2 })));
  expect(adding).toEqual([
    ["200 one", "200 one ignores", "200 two trusts"],
    ["200 one ignores", REFUSED],
    ["200 one", "200 one ignores", "200 two"],
  ]);
  await project.expectEmptyPlan();

  const [holder, stranger, sibling] = await watch(project, async () => {
    await project.failToDeploy(app(project, { word: "broken", shut: ["a", "b"] }));
    await project.deploy(app(project, { word: "three", shut: ["a", "b"], scopes: ["shop"] }));
    expect(await tool(fixture, "rollback", `${id}-api`, "--auto-approve")).toContain("serves the code of release");
    await project.deploy();
    await project.deploy(app(project, { word: "four", shut: ["a", "b"], scopes: ["shop"], name: "orders" }));
  });
  expect(holder).toEqual(["200 four trusts", "200 three trusts", "200 two trusts"]);
  expect([stranger, sibling]).toEqual([[REFUSED], ["200 two", REFUSED]]);

  const [opening] = await watch(project, () => project.deploy(app(project, { word: "four", name: "orders" })));
  expect(opening).toSatisfy(succeeded);
  expect(await fixture.text(`/${id}/a`, POST)).toBe("four");
  await project.expectEmptyPlan();
  await eventually(async () =>
    expect((await inventory(fixture.api, id)).filter((name) => name.includes("gate"))).toEqual([]),
  );
});

test("no other route brings a function forged claims, and one that loses its route keeps request.auth to the end", async () => {
  const project = fixture.project("around");
  const { id } = project;
  const stack =
    (owner: "api" | "next", isShut = true): Definition =>
    (stack) => {
      const environment = new fission.Environment(stack, "node", { runtime: fission.Runtime.NODE, poolSize: 2 });
      const named = (word: string) =>
        new fission.Function(stack, word, { environment, code: saying(`"${word}" + (request.auth ? " trusts" : "")`) });
      const functions = { api: named("api"), next: named("next") };
      addFront(stack, environment, functions.api, `/${id}/b`);
      const auth = isShut ? fission.Auth.jwt({ issuer: issuerNamed(id).url, audience: AUDIENCE }) : undefined;
      new fission.HttpTrigger(stack, "a", { function: functions[owner], path: `/${id}/a`, methods: ["POST"], auth });
    };
  await project.deploy(stack("api", false));

  const stranger = ref(`${id}-stranger`);
  const spec = { functionref: { type: "name", name: `${id}-api` }, relativeurl: `/${id}/c`, methods: ["GET"] };
  await fixture.api.create("HTTPTrigger", { metadata: stranger, spec } as any);
  const called = { ...ref(`${id}-called`), annotations: { [STATE_ANNOTATION]: "another" } };
  const prefix = `/_private/${crypto.randomUUID()}`;
  await fixture.api.create("HTTPTrigger", { metadata: called, spec: { ...spec, relativeurl: "", prefix } } as any);
  const refused = await project.failToDeploy(stack("api"));
  for (const route of [stranger, called]) {
    expect(refused).toContain(`the route default/${route.name} leads to`);
    await fixture.api.delete("HTTPTrigger", route);
  }

  const [, , passedOn] = await watch(project, () => project.deploy(stack("api")));
  expect(passedOn).toEqual(["200 api"]);
  expect(await tool(fixture, "list")).toMatch(new RegExp(`${id}-api .*(\n .*)*calls from ${id}-front`));
  await project.expectEmptyPlan();

  const late = await fixture.project("late").tryDeploy((stack) => {
    const api = fission.Function.fromName(stack, "api", `${id}-api`);
    api.addRoute(`/${id}/c`, { name: `${id}-c` });
    addFront(stack, new fission.Environment(stack, "node", { runtime: fission.Runtime.NODE }), api, `/${id}/d`);
  });
  for (const culprit of ["api/route-\\S+", "front/Calls-API"])
    expect(late.text).toMatch(new RegExp(`${culprit}: "${id}-api" has the protected route default/${id}-a,`));

  const moving = await watch(project, () => project.deploy(stack("next")));
  expect(moving).toEqual([["200 api trusts", "200 next trusts"], [REFUSED], ["200 api"]]);
  await project.expectEmptyPlan();
  expect((await inventory(fixture.api, id)).filter((name) => name.includes("-bridge"))).toEqual([]);
});

test("a deploy that is killed while it adds auth leaves the route shut, and either next deploy ends clean", async () => {
  const project = fixture.project("killed", { hasResidentProviders: false });
  const { id } = project;
  const shaped = (shape: Shape) => app(project, { ...shape, hasFront: true });
  const copies = async () => (await inventory(fixture.api, id)).filter((name) => /-bridge|-next-/.test(name));
  const kill = async () => {
    await project.synth(shaped({ word: "two", shut: ["a"], stepSeconds: 600 }));
    const { child, done } = project.start("apply", "-auto-approve");
    await eventually(async () => expect(await fixture.text(`/${id}/b`, POST)).toBe("two"), 180_000);
    signalAll([child.pid!, ...descendantsOf(child.pid!)], "SIGKILL");
    await done;
    expect(await fixture.status(`/${id}/a`, FORGED)).toBe(401);
    expect(await fixture.text(`/${id}/front`, FORGED)).toBeOneOf(["one", "two"]);
  };
  await project.deploy(shaped({ word: "one" }));

  await kill();
  const [reverting] = await watch(project, () => project.deploy(shaped({ word: "one" })));
  expect([reverting, await fixture.text(`/${id}/a`, POST)]).toEqual([expect.toSatisfy(succeeded), "one"]);
  expect(await fixture.text(`/${id}/front`, FORGED)).toBe("one ignores");
  expect((await fixture.api.get("HTTPTrigger", ref(`${id}-api-route-${id}-a`)))!.spec.functionref.name).toBe(
    `${id}-api`,
  );
  await eventually(async () => expect(await copies()).toEqual([]));

  await kill();
  const [holder, stranger] = await watch(project, () => project.deploy(shaped({ word: "two", shut: ["a"] })));
  expect([holder, stranger]).toEqual([expect.toSatisfy(succeeded), [REFUSED]]);
  await eventually(async () => expect(await copies()).toEqual([]));
  await project.expectEmptyPlan();
});

test("rules from Terraform's values show in list and diff, and a bad one stops the deploy", async () => {
  const project = new CliProject(fixture, `values-${randomBytes(2).toString("hex")}`);
  const { id } = project;
  const write = (rules: string) =>
    project.writeStack(`const environment = new fission.Environment(stack, "node", { runtime: fission.Runtime.NODE, poolSize: 1 });
      const code = fission.Code.fromInline("module.exports = async () => ({ status: 200 });", "main.js");
      const variable = (name, type, value) => new cdktf.TerraformVariable(stack, name, { type, default: value });
      const [scopes, perMinute] = [variable("scopes", "list(string)", ["a"]).listValue, variable("limit", "number", 9).numberValue];
      const late = (input) => new cdktf.DataResource(stack, "late", { input: { input } }).getStringAttribute("output.input");
      const jwt = (audience) => fission.Auth.jwt({ issuer: "${issuerNamed(id).url}", audience, scopes });
      new fission.Function(stack, "api", { environment, code }).addRoute("/${id}", ${rules});`);
  write("{}");
  await project.output("deploy", "--auto-approve");
  write('{ auth: jwt(late("shop")), rateLimit: { perMinute } }');
  await project.output("deploy", "--auto-approve");

  const shown = `JWT of ${issuerNamed(id).url} for shop`;
  expect(await project.output("list")).toContain(`[${shown} with a, 9 a minute]`);
  expect(await project.output("diff", "--var", "scopes=[]")).toContain(
    `! GET /${id}: auth ${shown} with a → ${shown}\n`,
  );
  write('{ auth: jwt(late("")), rateLimit: { perMinute } }');
  const failed = await project.run(["deploy", "--auto-approve", "--var", "limit=0"]);
  expect(failed.text).toMatch(new RegExp(`! GET /${id}: auth .*auth.audience is empty. rateLimit.perMinute is 0`));
  expect([failed.code, failed.text.includes("second Environment")]).toEqual([1, false]);
  expect(await fixture.status(`/${id}`, { headers: bearer(await issuerNamed(id).token({ scope: "a" })) })).toBe(200);
});
