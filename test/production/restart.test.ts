import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import * as fission from "../../constructs";
import { eventually, ref } from "../local/fixture";
import { useFission } from "../support/scenario";
import { tool } from "../support/tools";
import { answersDuring } from "../support/traffic";

const fixture = useFission();
const POST = { method: "POST" };

const SOURCE = `if (process.env.PASSWORD === "wrong") throw new Error("the database " + "refuses");
  module.exports = async () => ({ status: 200, body: process.env.PASSWORD });`;

test("list notices a rotated Secret, and restart brings it with no failed call, unless the code then fails", async () => {
  const project = fixture.project("rotated");
  const { id } = project;
  const secret = { metadata: ref(`${id}-database`) };
  const rotate = async (password: string) => {
    // Kubernetes notes times in whole seconds.
    await sleep(1100);
    await fixture.api.patch("Secret", secret.metadata, { data: { password: btoa(password) } });
  };
  await fixture.api.create("Secret", { ...secret, stringData: { password: "old" } });
  const variants = {
    pooled: {},
    listed: { secrets: [secret.metadata.name] },
    own: { executor: fission.Executor.deployment() },
  };
  await project.deploy((stack) => {
    const secretEnv = { PASSWORD: { secret: secret.metadata.name, key: "password" } };
    const environment = new fission.Environment(stack, "node", { runtime: fission.Runtime.NODE, secretEnv });
    for (const [name, props] of Object.entries(variants)) {
      const code = fission.Code.fromInline(SOURCE, "main.js");
      new fission.Function(stack, name, { environment, code, ...props }).addRoute(`/${id}/${name}`, {
        methods: ["POST"],
      });
    }
  });
  const names = Object.keys(variants).map((name) => `${id}-${name}`);
  const routes = Object.keys(variants).map((name) => `/${id}/${name}`);
  const answers = () => Promise.all(routes.map((route) => fixture.text(route, POST)));
  const states = async () =>
    JSON.parse(await tool(fixture, "list", "--json"))
      .functions.filter(({ name }) => names.includes(name))
      .map(({ state }) => state);
  await eventually(async () => expect(await answers()).toEqual(["old", "old", "old"]));
  expect(await states()).toEqual(["ready", "ready", "ready"]);

  await rotate("new");
  await eventually(async () => expect(await states()).toEqual(names.map(() => "needs restart")));
  expect(await tool(fixture, "list")).toContain(`${id}-own: Its pods are older than the Secret ${id}-database`);
  const urls = routes.map((route) => fixture.cluster.routerUrl + route);
  const seen = await answersDuring(urls, async () => {
    const output = await tool(fixture, "restart", ...names);
    for (let round = 0; round < 3; round++) expect(await answers(), output).toEqual(["new", "new", "new"]);
  });
  expect(seen).toEqual(["200 new", "200 old"]);
  await eventually(async () => expect(await states()).toEqual(["ready", "ready", "ready"]));
  await project.expectEmptyPlan();

  await rotate("wrong");
  expect(await tool(fixture, "restart", `${id}-own`)).toMatch(/the database refuses.*No pod was replaced/s);
  expect(await fixture.text(`/${id}/own`, POST)).toBe("new");
});
