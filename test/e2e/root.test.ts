/** The root of a host. */
import { expect, test } from "vitest";
import { Environment, Function, Runtime } from "../../constructs";
import { saying } from "../support/objects";
import { rawCall } from "../support/raw-call";
import { useFission } from "../support/scenario";

const fixture = useFission();

test("the prefix / takes what no other route does, the path / only itself, and another app is not robbed of its calls", async () => {
  const [project, other] = [fixture.project("root"), fixture.project("other")];
  const host = `${project.id}.test`;
  const call = async (path: string, method = "GET", to = host) =>
    (await rawCall(fixture.cluster.routerUrl, path, { method, headers: { host: to } })).body;
  await project.deploy((stack) => {
    const environment = new Environment(stack, "node", { runtime: Runtime.NODE, poolSize: 2 });
    const [site, api] = ["site", "api"].map(
      (name) => new Function(stack, name, { environment, code: saying(`"${name} " + request.url`) }),
    );
    const { url } = site.addRoute({ prefix: "/", host });
    api.addRoute({ prefix: "/api/v1", host });
    api.addRoute("/orders", { host, methods: ["POST"] });
    api.addRoute("/", { host: `www.${host}` });
    return { url };
  });

  expect(new URL(project.outputs.url)).toMatchObject({ hostname: host, pathname: "/" });
  const paths = ["/", "/a/b.js?c", "/api", "/api/v1", "/api/v1/x", "/api/v10", "/orders", "/router-healthz"];
  const answers = [];
  for (const path of paths) answers.push(await call(path));
  expect(answers).toEqual([
    "site /",
    "site /a/b.js?c",
    "site /api",
    "api /",
    "api /x",
    "site /api/v10",
    "site /orders",
    "",
  ]);
  expect([await call("/orders", "POST"), await call("/", "GET", `www.${host}`)]).toEqual(["api /", "api /"]);
  expect(await call("/x", "GET", `www.${host}`)).toContain("404");
  await project.expectEmptyPlan();

  const failure = await other.failToDeploy((stack) => {
    Function.fromName(stack, "api", `${project.id}-api`).addRoute({ prefix: "/docs", host });
  });
  expect(failure).toContain('has the prefix "/", and would take this one\'s calls');
});
