/** Node code as people write it. */
import path from "node:path";
import { expect, test } from "vitest";
import { Code, Environment, Executor, Function, Package, Runtime } from "../../constructs";
import { eventually } from "../local/fixture";
import { folderWithDependencies } from "../support/code";
import { folder } from "../support/files";
import type { Definition } from "../support/project";
import { useRegistry } from "../support/registry";
import { useFission } from "../support/scenario";

const fixture = useFission();
const { builderEnv } = useRegistry();
const methods = ["GET", "POST", "PATCH"] as const;

const APPLICATIONS = `import express from "express";
  import { Hono } from "hono";
  import type { Handler } from "cdktf-fission";

  export default express()
    .patch("/orders/:id", express.raw({ type: "*/*", limit: "3mb" }), (request, response) => response.json([request.params.id, request.body.length]))
    .get("/idle", (request, response) => response.json(request.socket.server.keepAliveTimeout))
    .get("/where", (request, response) => response.send(request.get("host") + request.originalUrl));

  let finish = () => {};
  export const hono = new Hono()
    .patch("/orders/:id", async (c) => c.json([c.req.param("id"), (await c.req.text()).length]))
    .get("/where", (c) => c.text(new URL(c.req.url).host + c.req.header("x-forwarded-prefix") + c.req.path))
    .get("/finish", (c) => (finish(), c.text("")))
    .get("/stream", () => new Response(new ReadableStream({ start(controller) {
      controller.enqueue(Buffer.from("first"));
      finish = () => (controller.enqueue(Buffer.from("second")), controller.close());
    } })));

  export const webhook: Handler = ({ request }) => ({ status: 200, body: [request.params.orderId, request.rawBody.length, request.rawBody.toString().slice(0, 12)] });`;

test("Express and Hono answer under a prefix, and a handler gets its exact body and its variables", async () => {
  const root = folderWithDependencies({ "app.ts": APPLICATIONS });
  const project = fixture.project("apps");
  const { id } = project;
  await project.deploy((stack) => {
    const environment = new Environment(stack, "node", { runtime: Runtime.NODE, poolSize: 1, bodyLimitMb: 2 });
    const code = new Package(stack, "code", { environment, code: Code.bundle(path.join(root, "app.ts")) });
    new Function(stack, "express", { package: code }).addRoute({ prefix: `/${id}/express`, methods });
    const executor = Executor.pool({ requestsPerPod: 5 });
    new Function(stack, "hono", { package: code, entrypoint: "main.hono", executor }).addRoute({
      prefix: `/${id}/hono`,
      methods,
    });
    new Function(stack, "webhook", { package: code, entrypoint: "main.webhook" }).addRoute(`/${id}/hook/{orderId}`, {
      methods,
    });
  });
  const { host } = new URL(fixture.cluster.routerUrl);
  for (const name of ["express", "hono"]) {
    expect(
      await fixture.text(`/${id}/${name}/orders/a%20%C3%A9`, { method: "PATCH", body: "x".repeat(2_500_000) }),
    ).toBe('["a é",2500000]');
    expect(await fixture.text(`/${id}/${name}/where`)).toBe(`${host}/${id}/${name}/where`);
    expect(await fixture.status(`/${id}/${name}/nothing`)).toBe(404);
  }
  // The router keeps a connection for 30 s, and a POST that meets its closing fails.
  expect(Number(await fixture.text(`/${id}/express/idle`))).toBeGreaterThan(30_000);

  const stream = (await fixture.fetch(`/${id}/hono/stream`)).body!.pipeThrough(new TextDecoderStream()).getReader();
  expect((await stream.read()).value).toBe("first");
  await fixture.text(`/${id}/hono/finish`);
  expect((await stream.read()).value).toBe("second");

  const post = (size: number) => ({
    method: "POST",
    headers: { "content-type": "application/json" },
    body: '{ "a" : 1.0}'.padEnd(size),
  });
  expect(JSON.parse(await fixture.text(`/${id}/hook/a%20b%C3%A9`, post(1_500_000)))).toEqual([
    "a bé",
    1_500_000,
    '{ "a" : 1.0}',
  ]);
  expect(await fixture.status(`/${id}/hook/1`, post(2_100_000))).toBe(413);
});

test("a CommonJS bundle has its files and its external, and its errors name the source's line", async () => {
  const root = folder({
    "main.ts": `const { price } = require("./pricing");
      const rates = require("fs").readFileSync(__dirname + "/rates.csv", "utf8");
      exports.handler = async ({ request }) => ({ status: 200, body: [require("./page.html"), rates, require("tiny"), price(request.query.fail)].join() });`,
    "pricing.ts":
      'export function price(fail?: string): number {\n  if (fail) throw new Error("no price");\n  return 7;\n}',
    "broken.ts": 'import { price } from "./pricing";\nprice("at once");\nexport default () => {};',
    "page.html": "<p>",
    "data/rates.csv": "1;2",
    "package.json": JSON.stringify({ dependencies: { tiny: "*" } }),
    "node_modules/tiny/package.json": JSON.stringify({ version: "1.0.0" }),
  });
  const project = fixture.project("bundle");
  const app =
    (code: Code): Definition =>
    (stack) => {
      const environment = new Environment(stack, "node", { runtime: Runtime.NODE, poolSize: 1, builderEnv });
      new Function(stack, "fn", { environment, code }).addRoute(`/${project.id}`);
    };
  const options = {
    external: ["tiny"],
    loader: { ".html": "text" },
    add: { "rates.csv": path.join(root, "data/rates.csv") },
  } as const;
  await project.deploy(app(Code.bundle(path.join(root, "main.ts"), options)));
  expect(await fixture.text(`/${project.id}`)).toBe("<p>,1;2,1.0.0,7");
  expect(await fixture.status(`/${project.id}?fail=1`)).toBe(500);
  await eventually(async () => expect(await fixture.logOf(project.id)).toMatch(/no price\s+at .*pricing\.ts:2/));

  expect(await project.failToDeploy(app(Code.bundle(path.join(root, "broken.ts"))))).toMatch(
    /no price.*pricing\.ts:2/s,
  );
  expect(await fixture.text(`/${project.id}`)).toBe("<p>,1;2,1.0.0,7");
});
