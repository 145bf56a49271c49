/** `cdktf-fission/testing`, and with it the adapter that it shares with deployed code. */
import { execFileSync } from "node:child_process";
import { text } from "node:stream/consumers";
import express from "express";
import { Hono } from "hono";
import { expect, test, vi } from "vitest";
import type { Handler } from "../../constructs";
import { packageFile } from "../../src/base/package-file";
import { call } from "../../src/testing";
import { typeErrors } from "../support/typecheck";

const echo: Handler = ({ request: { method, path, query, body, rawBody, params } }) => ({
  status: 201,
  body: { method, path, query, body, raw: rawBody.toString(), id: params.orderId },
});

test("a handler gets the parsed body, its exact bytes and the route's variables", async () => {
  const request = { path: "/a?b=é", headers: { "Content-Type": "application/json" }, params: { orderId: "a bé" } };
  expect(await call(echo, { ...request, body: '{ "a" :  1.0 }' })).toMatchObject({
    status: 201,
    body: { method: "POST", path: "/a", query: { b: "é" }, body: { a: 1 }, raw: '{ "a" :  1.0 }', id: "a bé" },
  });
  expect((await call(echo)).body).toMatchObject({ method: "GET", raw: "" });
});

test("a body that the runtime does not parse is in rawBody, and can still be read", async () => {
  const both: Handler = async ({ request }) => ({
    status: 200,
    body: [request.rawBody.length, (await text(request)).length],
  });
  const request = { headers: { "content-type": "application/xml" }, body: "x".repeat(500_000) };
  expect((await call(both, request)).body).toEqual([500_000, 500_000]);
});

test("a body over the limit is refused, and rawBody says why it lacks one", async () => {
  const logged = vi.spyOn(console, "error").mockImplementation(() => {});
  const body = "x".repeat(2000);
  vi.stubEnv("BODY_PARSER_LIMIT", "1kb");
  expect((await call(echo, { body })).status).toBe(413);
  expect((await call(echo, { body, headers: { "content-type": "application/xml" } })).status).toBe(500);
  expect(String(logged.mock.calls)).toContain("Raise bodyLimitMb");
});

test("a handler with a callback keeps it", async () => {
  const handler = (_: unknown, reply: (status: number, body: string) => void) => reply(202, "later");
  expect(await call(handler)).toMatchObject({ status: 202, body: "later" });
});

test.each([
  [
    "Express",
    express().patch(
      "/orders/:id",
      express.json(),
      (request, response) => void response.json([request.params.id, request.body]),
    ),
  ],
  ["Hono", new Hono().patch("/orders/:id", async (c) => c.json([c.req.param("id"), await c.req.json()]))],
])("an application of %s answers", async (_, app) => {
  expect((await call(app, { method: "PATCH", path: "/orders/7", body: { a: 1 } })).body).toEqual(["7", { a: 1 }]);
});

test("it needs no cast, and loads no CDKTF", () => {
  const source = `import type { Handler } from "cdktf-fission"; import { call } from "cdktf-fission/testing";
    const handler: Handler<{ a: number }> = ({ request }) => ({ status: 200, body: request.rawBody.length + request.body.a });
    export const status: Promise<number> = call(handler, { body: { a: 1 } }).then((result) => result.status);`;
  expect(typeErrors({ source })).toEqual([]);
  const script = 'require("cdktf-fission/testing"); console.log(Object.keys(require.cache).join("\\n"))';
  const loaded = execFileSync("node", ["-e", script], { cwd: packageFile("."), encoding: "utf8" });
  expect([/testing\/index/.test(loaded), /node_modules\/(cdktf|constructs)\//.test(loaded)]).toEqual([true, false]);
});

test.each<[string, object, RegExp]>([
  [
    "Lambda's result",
    async ({ request }: any) => ({ statusCode: 200, body: request.url }),
    /does not read statusCode\. Return \{ status/,
  ],
  ["text", () => "hello", /returned no status/],
  ["nothing", ({ request }: any) => void request, /returned no status/],
  [
    "a result in place of a callback",
    async (_: unknown, lambda: any) => ({ statusCode: 200, body: lambda.name }),
    /must call callback/,
  ],
  ["Lambda's callback", (_: unknown, done: any) => done(null, { statusCode: 200 }), /must call callback/],
])("a handler that gives %s is answered for at once, with what to give", async (_, handler, advice) => {
  vi.spyOn(console, "error").mockImplementation(() => {});
  expect(await call(handler)).toMatchObject({ status: 500, body: expect.stringMatching(advice) });
});

test("a handler may still write the response itself", async () => {
  const later = async ({ response }: any) => (setTimeout(() => response.send("later"), 20), {});
  expect(await call(later)).toMatchObject({ status: 200, body: "later" });
});

const CLAIMS = { sub: "zoë", scope: "orders:read", tenant: { id: "???>>>" } };
const whoCalls: Handler = ({ request }) => ({ status: 200, body: { auth: request.auth } });

test.each([
  ["a handler", whoCalls],
  ["Express", express().get("/", (request: any, response) => void response.json({ auth: request.auth }))],
  ["Hono", new Hono().get("/", (c) => c.json({ auth: (c.req.raw as any).auth }))],
])("%s gets the claims as request.auth", async (_, servable) => {
  expect((await call(servable, { claims: CLAIMS })).body).toEqual({ auth: CLAIMS });
  expect((await call(servable)).body).toEqual({});
});

test("a header that holds no JSON object gives no claims", async () => {
  const encoded = ["{", "null", "[]", '"ada"'].map((json) => Buffer.from(json).toString("base64url"));
  for (const header of [...encoded, "", "%%%", "e30, e30"]) {
    const { status, body } = await call(whoCalls, { claims: CLAIMS, headers: { "x-auth-claims": header } });
    expect([header, status, body]).toEqual([header, 200, {}]);
  }
});

test("an application's own middleware can still set request.auth", async () => {
  const app = express().use((request: any, response) => {
    const { sub } = request.auth;
    request.auth = { user: sub };
    response.json(request.auth);
  });
  expect((await call(app, { claims: CLAIMS })).body).toEqual({ user: "zoë" });
});

test("a handler gets its variables as env", async () => {
  vi.stubEnv("WORKER_URL", "http://worker");
  const handler: Handler = ({ env }) => ({ status: 200, body: env.WORKER_URL });
  expect((await call(handler)).body).toBe("http://worker");
});
