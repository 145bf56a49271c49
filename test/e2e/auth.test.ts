/** `auth` and `rateLimit`: who gets through a gate, and what the function then sees. */
import { once } from "node:events";
import { UnsecuredJWT } from "jose";
import { expect, test } from "vitest";
import { WebSocket } from "ws";
import { Auth, Code, ContainerFunction, Environment, Function, Runtime } from "../../constructs";
import { eventually, ref } from "../local/fixture";
import { inventory } from "../support/inventory";
import { AUDIENCE, bearer, useIssuers } from "../support/issuer";
import { rawCall } from "../support/raw-call";
import { useFission } from "../support/scenario";
import { tool } from "../support/tools";

const fixture = useFission();
const issuerNamed = useIssuers();
const call = (path: string, headers = {}, more = {}) => rawCall(fixture.cluster.routerUrl, path, { headers, ...more });
const statusOf = async (path: string, headers = {}, more = {}) => (await call(path, headers, more)).status;
const claimsIn = (header: string) => JSON.parse(Buffer.from(header, "base64url").toString());

const FLASK = Code.fromInline(
  `import flask
def main():
    return flask.request.headers.get("X-Auth-Claims", "nobody")`,
  "main.py",
);

/** It answers with all that it sees. */
const MIRROR = `http.createServer(async (request, response) => {
  if (request.url === "/early") return response.writeHead(413).end("too large");
  let body = "";
  for await (const part of request) body += part;
  response.setHeader("set-cookie", ["a=1", "b=2"]).end(JSON.stringify({ url: request.url, headers: request.headers, body }));
}).listen(8888)`;

test("a Python function and a container answer only callers with a good token or key", async () => {
  const project = fixture.project("auth");
  const { id } = project;
  const [issuer, down, slow] = ["main", "down", "slow"].map((name) => issuerNamed(`${id}-${name}`));
  [down.mood, slow.mood] = ["down", "slow"];
  const jwt = (from = issuer, scopes?: string[]) => Auth.jwt({ issuer: from.url, audience: AUDIENCE, scopes });
  const keys = ref(`${id}-keys`);
  const [KEY, OTHER_KEY] = ["key-of-ops-7f3a", "key-of-ci-91bc"];
  const deploy = () =>
    project.tryDeploy((stack) => {
      const environment = new Environment(stack, "flask", { runtime: Runtime.PYTHON, poolSize: 1 });
      const python = new Function(stack, "python", { environment, code: FLASK });
      python.addRoute(`/${id}/open`, { rateLimit: { perMinute: 5 } });
      python.addRoute(`/${id}/token`, { auth: jwt(), cors: { allowOrigins: ["https://app.example.com"] } });
      python.addRoute(`/${id}/down`, { auth: jwt(down) });
      python.addRoute(`/${id}/slow`, { auth: jwt(slow) });
      const command = ["node", "-e", MIRROR];
      const mirror = new ContainerFunction(stack, "mirror", { image: Runtime.NODE.image, command });
      mirror.addRoute({ prefix: `/${id}/api`, methods: ["GET", "POST"] });
      mirror.addRoute({ prefix: `/${id}/api/admin`, name: `${id}-admin`, auth: Auth.apiKey({ secret: keys.name }) });
      mirror.addRoute({ prefix: `/${id}/whole`, keepPrefix: true, auth: jwt() });
      mirror.addRoute(`/${id}/notes/{noteId}`, { methods: ["POST", "OPTIONS"], auth: jwt(issuer, ["notes"]) });
    });

  expect((await deploy()).text).toContain(`The Secret ${keys.name} does not exist or holds no key`);
  await fixture.api.create("Secret", { metadata: keys, data: { ops: btoa(`${KEY}\r\n`), ci: btoa(OTHER_KEY) } });
  const deployed = await deploy();
  expect(deployed.code, deployed.output).toBe(0);
  expect(deployed.output).not.toMatch(/[\da-f-]{36}\.private/);

  // Refusals
  const good = await issuer.token();
  const refused = {
    missing: {},
    expired: bearer(await issuer.token({ exp: Math.floor(Date.now() / 1000) - 60 })),
    endless: bearer(await issuer.token({ exp: undefined })),
    unsigned: bearer(new UnsecuredJWT({ iss: issuer.url, aud: AUDIENCE }).setExpirationTime("1h").encode()),
    forged: bearer(await issuer.forged()),
    audience: bearer(await issuer.token({ aud: "other" })),
    issuer: bearer(await issuer.token({ iss: down.url })),
    claims: { "x-auth-claims": btoa('{"sub":"root"}') },
    disguised: { "x-fission-full-url": `/${id}/open`, "x-fission-function-name": "x", "x-forwarded-host": "x" },
  };
  for (const [name, headers] of Object.entries(refused)) {
    const { status, headers: answer } = await call(`/${id}/token`, headers);
    expect([name, status, answer["www-authenticate"]]).toEqual([name, 401, expect.stringMatching(/^Bearer/)]);
  }
  expect(await statusOf(`/${id}/token`, { connection: "x-fission-full-url" })).toBe(400);
  expect(await statusOf(`/${id}/token`, { "x-fission-invoke-mode": "async" })).toBeOneOf([401, 202]);
  const asking = { origin: "https://app.example.com", "access-control-request-method": "GET" };
  const preflight = await call(`/${id}/token`, asking, { method: "OPTIONS" });
  expect([preflight.status, preflight.headers["access-control-allow-headers"]]).toEqual([204, "Authorization"]);
  expect(await call(`/${id}/notes/1`, asking, { method: "OPTIONS" })).toMatchObject({ status: 204, body: "" });
  expect(await statusOf(`/${id}/notes/1`, {}, { method: "OPTIONS" })).toBe(401);
  const failing = [down, slow].map(async (from) => statusOf(`/${id}/${from.mood}`, bearer(await from.token())));
  expect(await Promise.all(failing)).toEqual([503, 503]);
  expect(await fixture.podsOf(`${id}-python`)).toEqual([]);

  // Tokens
  const answer = await call(`/${id}/token`, { ...bearer(good), ...refused.claims, origin: asking.origin });
  expect(claimsIn(answer.body)).toMatchObject({ sub: "ada", iss: issuer.url });
  expect(answer.headers).toMatchObject({
    "access-control-allow-origin": asking.origin,
    "x-content-type-options": "nosniff",
  });
  down.mood = "up";
  expect(await statusOf(`/${id}/down`, bearer(await down.token()))).toBe(200);
  const lacking = await call(`/${id}/notes/7`, bearer(good), { method: "POST" });
  expect([lacking.status, lacking.headers["www-authenticate"]]).toEqual([
    403,
    expect.stringContaining('scope="notes"'),
  ]);

  // What the function sees
  const scoped = bearer(await issuer.token({ scope: "read notes" }));
  const note = await call(
    `/${id}/notes/caf%C3%A9?a=%20b`,
    { ...scoped, host: "shop.test" },
    { method: "POST", body: "é" },
  );
  expect(JSON.parse(note.body)).toMatchObject({
    ...{ url: "/?a=%20b", body: "é" },
    headers: {
      "x-fission-params-noteid": Buffer.from("café").toString("latin1"),
      "x-fission-full-url": `/${id}/notes/caf%C3%A9?a=%20b`,
      "x-fission-function-name": `${id}-mirror`,
      "x-forwarded-host": "shop.test",
    },
  });
  expect([note.body.includes("private"), note.headers["set-cookie"]]).toEqual([false, ["a=1", "b=2"]]);
  const open = await call(`/${id}/api/x`, { ...refused.claims, x_auth_claims: "forged" });
  expect([JSON.parse(open.body).url, /auth.claims/i.test(open.body)]).toEqual(["/x", false]);
  const offer = { connection: "Upgrade", upgrade: "h2c" };
  expect(JSON.parse((await call(`/${id}/api/x`, offer, { method: "POST", body: "all" })).body).body).toBe("all");
  const large = { method: "POST", body: "x".repeat(3e6) };
  expect(JSON.parse((await call(`/${id}/api/x`, { "transfer-encoding": "chunked" }, large)).body).body.length).toBe(
    3e6,
  );
  for (let turn = 0; turn < 20; turn++) {
    const early = await call(
      `/${id}/api/early`,
      { connection: "keep-alive" },
      { method: "POST", body: "x".repeat(1e5) },
    );
    expect(early).toMatchObject({ status: 413, body: "too large" });
  }

  // Keys
  const admin = (key: string) => call(`/${id}/api/admin/x`, { "x-api-key": key });
  const { headers: seen } = JSON.parse((await admin(KEY)).body);
  expect([claimsIn(seen["x-auth-claims"]), seen["x-api-key"]]).toEqual([{ sub: "ops" }, undefined]);
  for (const spelling of "admin Admin/x /admin %61dmin %2561dmin admin;a x/../admin x/%2e%2e/admin admin%2Fx".split(
    " ",
  ))
    expect([spelling, await statusOf(`/${id}/api/${spelling}`)]).toEqual([spelling, expect.toBeOneOf([301, 400, 401])]);
  expect(await statusOf(`/${id}/api/${id}/whole/x`)).toBe(401);
  await fixture.api.patch("Secret", keys, { data: { ops: null } });
  issuer.rotate();

  // Limits
  const limited = await Promise.all(
    Array.from({ length: 11 }, (_, n) => call(`/${id}/open`, { "x-forwarded-for": `10.0.0.${n}` })),
  );
  expect(limited.map(({ status }) => status).sort()).toEqual([...Array(5).fill(200), ...Array(6).fill(429)]);
  expect(Number(limited.find(({ status }) => status === 429)!.headers["retry-after"])).toBeGreaterThan(0);

  // The tools
  await project.expectEmptyPlan();
  const listed = await tool(fixture, "list");
  expect(listed).toMatch(
    new RegExp(
      `${id}-mirror .*\n +\\S+ +${id}-admin .*\\[key of ${keys.name} in X-Api-Key\\]|${id}-mirror .*${id}-admin .*\\[key of`,
    ),
  );
  expect(listed).not.toMatch(/private\.invalid/);
  await tool(fixture, "pause", `${id}-admin`);
  await eventually(async () => expect((await admin(OTHER_KEY)).status).toBe(404));
  expect(await statusOf(`/${id}/api/admin/x`)).toBeOneOf([401, 404]);
  await tool(fixture, "resume", `${id}-admin`);
  await eventually(async () => expect((await admin(OTHER_KEY)).status).toBe(200));

  // Rotation
  await eventually(async () => expect(await statusOf(`/${id}/token`, bearer(await issuer.token()))).toBe(200));
  expect(await statusOf(`/${id}/token`, bearer(good))).toBe(401);
  await eventually(async () => expect((await admin(KEY)).status).toBe(401), 120_000);
  await fixture.api.delete("Secret", keys);
  await eventually(async () => expect((await admin(OTHER_KEY)).status).toBe(401), 120_000);

  const log = await fixture.logOf(id);
  expect(log).toContain(`The keys of ${slow.url} cannot be fetched`);
  for (const secret of [KEY, OTHER_KEY, good.slice(-20)]) expect(log).not.toContain(secret);
  await project.destroy();
  expect(await inventory(fixture.api, id)).toEqual([]);
});

test.each([
  ["host", {}],
  ["prefix, as on older releases", { fissionVersion: "1.25" }],
])("streams and WebSockets pass a gate whose inner routes have a secret %s", async (_, options) => {
  const project = fixture.project("stream", options);
  const { id } = project;
  const issuer = issuerNamed(id);
  await project.deploy((stack) => {
    const auth = Auth.jwt({ issuer: issuer.url, audience: AUDIENCE });
    const environment = new Environment(stack, "node", { runtime: Runtime.NODE, poolSize: 2 });
    const from = (name: string, code: string) =>
      new Function(stack, name, { environment, code: Code.fromInline(code, "main.js") });
    from("socket", 'module.exports = (socket) => socket.on("message", (text) => socket.send("re: " + text));').addRoute(
      `/${id}/socket`,
      { auth },
    );
    const app = from(
      "app",
      `module.exports = require("http").createServer((request, response) => {
        const { originalUrl, url, headers } = request;
        if (url === "/first") response.write("first");
        else response.end(JSON.stringify({ originalUrl, url, headers }));
      });`,
    );
    const passing = `module.exports = async () => ({
      status: 200, body: await (await fetch(process.env.APP + "/a%20b?c", { headers: { "x-auth-claims": "e30" } })).text(),
    });`;
    app.addRoute({ prefix: `/${id}/app`, auth });
    const code = Code.fromInline(passing, "main.js");
    new Function(stack, "front", { environment, code, calls: { APP: app } }).addRoute(`/${id}/front`);
  });
  const headers = bearer(await issuer.token());

  const { body } = await call(`/${id}/app/a%20b?c`, headers);
  expect(JSON.parse(body)).toMatchObject({ originalUrl: `/${id}/app/a%20b?c`, url: "/a%20b?c" });
  expect(body).not.toContain("private");
  const passed = (await call(`/${id}/front`)).body;
  const secrets = new Set(passed.match(/(?<=_private\/)[\w-]+|[\w-]+\.private/g));
  expect([JSON.parse(passed).url, passed.includes("x-auth-claims"), secrets.size]).toEqual(["/a%20b?c", false, 1]);
  expect(JSON.parse((await call(`/${id}/app/specialize`, headers)).body).url).toBe("/specialize");
  const reader = (await fixture.fetch(`/${id}/app/first`, { headers })).body!.getReader();
  expect(Buffer.from((await reader.read()).value!).toString()).toBe("first");
  await reader.cancel();

  const url = `${fixture.cluster.routerUrl.replace("http", "ws")}/${id}/socket`;
  await expect(once(new WebSocket(url), "open")).rejects.toThrow("401");
  const socket = new WebSocket(url, { headers });
  await once(socket, "open");
  socket.send("hi");
  expect(String((await once(socket, "message"))[0])).toBe("re: hi");
  socket.close();
});
