/** Secrets that exist, and calls with no public route. */
import fs from "node:fs";
import { expect, test } from "vitest";
import { Code, Environment, Executor, Function, Job, Runtime } from "../../constructs";
import { eventually, ref } from "../local/fixture";
import { inventory } from "../support/inventory";
import { saying } from "../support/objects";
import type { Definition } from "../support/project";
import { useFission } from "../support/scenario";

const fixture = useFission();

test("a Secret that exists reaches functions and Jobs and not the state, and an Environment's own secret can change", async () => {
  const project = fixture.project("secrets");
  const { id } = project;
  await fixture.api.create("Secret", { metadata: ref(`${id}.db`), data: { url: btoa("postgres://hidden") } });
  const existing = { secret: `${id}.db`, key: "url" };
  const app =
    (SHARED: string): Definition =>
    (stack) => {
      const environment = new Environment(stack, "node", {
        runtime: Runtime.NODE,
        poolSize: 1,
        secretEnv: { SHARED, DB: existing },
      });
      const code = saying("[process.env.SHARED, process.env.DB, process.env.OWN].join()");
      new Function(stack, "pooled", { environment, code }).addRoute(`/${id}/pooled`);
      new Function(stack, "deployed", { environment, code, executor: Executor.deployment() }).addRoute(
        `/${id}/deployed`,
      );
      const measuring = saying("String(process.env.OWN.length) + process.env.SHARED");
      return { result: new Job(stack, "job", { environment, code: measuring, secretEnv: { OWN: existing } }).result };
    };
  const answers = () => Promise.all(["pooled", "deployed"].map((name) => fixture.text(`/${id}/${name}`)));

  await project.deploy(app("one"));
  expect([await answers(), project.outputs.result]).toEqual([Array(2).fill("one,postgres://hidden,"), "17one"]);
  expect(fs.readFileSync(project.statePath, "utf8")).not.toMatch(new RegExp(`//hidden|${btoa("postgres://hidden")}`));
  await project.deploy(app("two"));
  expect(await answers()).toEqual(Array(2).fill("two,postgres://hidden,"));
  await project.expectEmptyPlan();
});

test("calls lets a function and a Job reach one with no route, in another stack too, until it is taken away", async () => {
  const [workers, project] = [fixture.project("workers"), fixture.project("calls")];
  const { id } = project;
  const echo = saying("`${request.method} ${request.url} ${request.body}`");
  await workers.deploy((stack) => {
    const environment = new Environment(stack, "node", { runtime: Runtime.NODE, poolSize: 1 });
    new Function(stack, "worker", { environment, code: echo });
  });
  const calling = Code.fromInline(
    `const call = async (url) => url ? (await fetch(url + "/a?b", { method: "PUT", body: "c" })).text() : "none";
     module.exports = async ({ request }) => ({ status: 200, body: request.query.show ? process.env.FAR : await call(process.env.FAR) + "|" + await call(process.env.NEAR) });`,
    "main.js",
  );
  const app =
    (mayCallFar: boolean): Definition =>
    (stack) => {
      const environment = Environment.fromName(stack, "workers-node", `${workers.id}-node`);
      const own = new Environment(stack, "node", { runtime: Runtime.NODE, poolSize: 0 });
      const [NEAR, FAR] = [
        new Function(stack, "near", { environment, code: echo }),
        Function.fromName(stack, "far", `${workers.id}-worker`),
      ];
      new Function(stack, "api", {
        environment: own,
        code: calling,
        calls: { NEAR, ...(mayCallFar && { FAR }) },
      }).addRoute(`/${id}`);
      return { result: new Job(stack, "job", { environment: own, code: calling, calls: { NEAR } }).result };
    };

  const first = await project.deploy(app(true));
  expect([await fixture.text(`/${id}`), project.outputs.result]).toEqual(["PUT /a?b c|PUT /a?b c", "none|PUT /a?b c"]);
  const { pathname } = new URL(await fixture.text(`/${id}?show=1`));
  expect([pathname, await fixture.status(pathname), await fixture.status(`${pathname.slice(0, -1)}x`)]).toEqual([
    expect.stringMatching(/^\/_private\/[\da-f-]{36}$/),
    200,
    404,
  ]);
  expect(first.output).not.toContain(pathname.slice(-12));
  await project.expectEmptyPlan();

  await project.deploy(app(false));
  expect(await fixture.text(`/${id}`)).toBe("none|PUT /a?b c");
  await eventually(async () => expect(await fixture.status(pathname)).toBe(404));
  await project.destroy();
  expect(await inventory(fixture.api, id)).toEqual([]);
});
