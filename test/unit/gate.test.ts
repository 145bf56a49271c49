/** The parts of a gate, with no cluster. */
import http from "node:http";
import { text } from "node:stream/consumers";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { type GateRoute, TEST_ALGORITHM, TEST_ISSUER, TEST_KEY_VARIABLE } from "../../src/contracts/front-door";
import { gateServer } from "../../src/helpers/gate/gate";
import { Keys } from "../../src/helpers/gate/keys";
import { addressOf, CALLERS, Limiter } from "../../src/helpers/gate/limiter";
import { Routes } from "../../src/helpers/gate/matching";
import { Tokens } from "../../src/helpers/gate/tokens";
import { listenForFunctions } from "../support/counter";
import { folder } from "../support/files";
import { AUDIENCE, useIssuers } from "../support/issuer";
import { rawCall } from "../support/raw-call";

describe("a call must pass the rules of each route that it may be meant for", () => {
  const route = (path: string, isPrefix = true, more = {}): GateRoute => ({
    ...{ path, isPrefix, host: "", methods: ["GET", "HEAD", "POST"], inner: { host: "x" } },
    ...more,
  });
  const routes = new Routes([
    route("/"),
    route("/api"),
    route("/api/admin", true, { methods: ["GET"] }),
    route("/api/admin/health", false),
    route("/api/café/{id:[0-9]+}", false),
    route("/api/off", true, { inner: null }),
  ]);
  const pathsFor = (url: string, method = "GET") => {
    const { route, others } = routes.match(method, url);
    return [route, ...others].map(({ path }) => path).join(" ");
  };

  test.each([
    ["/api/x?to=/api/admin/../", "/api"],
    ["/api/administrator", "/api"],
    ["/api/%61dmin/x", "/api/admin"],
    ["http://shop.test/api/admin", "/api/admin"],
    ["/api/admin/health", "/api/admin/health"],
    ["/api/Admin", "/api /api/admin"],
    ["/api//admin/x", "/api /api/admin"],
    ["//api/admin", "/ /api/admin /api"],
    ["/api/admin;v=1/x", "/api /api/admin"],
    ["/api/admin%20/x", "/api /api/admin"],
    ["/api/admin%5Cx", "/api /api/admin"],
    ["/api/%2561dmin", "/api /api/admin"],
    ["/api/ADMIN//health", "/api /api/admin/health /api/admin"],
    ["/api/admin%2Fhealth", "/api/admin/health /api"],
    ["/api/CAF%C3%89/7/", "/api /api/café/{id:[0-9]+}"],
    ["/api/off", "/api /api/off"],
  ])("%s", (url, paths) => expect(pathsFor(url)).toBe(paths));

  test("a route that cuts off its prefix does not lead around one whose path the function sees whole", () => {
    const routes = new Routes([route("/api", true, { aliases: [1] }), route("/admin")]);
    expect(["/api/Admin/x", "/api/x/admin"].map((url) => routes.match("GET", url).others.length)).toEqual([1, 0]);
  });

  test("a HEAD is a GET, and a POST is not", () => {
    expect(["HEAD", "POST"].map((method) => pathsFor("/api/admin", method))).toEqual(["/api /api/admin", "/api"]);
  });

  test.each(["/api/x/../admin", "/api/%2e%2E/x", "/api/..;/x", "/api/x%5c..%5cadmin"])("%s is refused", (url) =>
    expect(() => pathsFor(url)).toThrow("segment"),
  );

  test.each(["/fission-function/shop-gate", "http://shop.test/fission-function/shop-gate"])("%s has no route", (url) =>
    expect(() => pathsFor(url)).toThrow("No route"),
  );
});

describe("the limiter", () => {
  const passes = (limiter: Limiter, caller: string, now: number): boolean | string => {
    try {
      limiter.admit(caller, now);
      return true;
    } catch (error: any) {
      return error.headers["retry-after"];
    }
  };

  test("lets no more through in any minute, however the calls fall, and counts no refusal", () => {
    const limiter = new Limiter(3);
    const times = [0, 59_000, 59_500, 59_900, 60_000, 60_100, 119_400, 119_500];
    expect(times.map((now) => passes(limiter, "ada", now))).toEqual([true, true, true, "1", true, "60", "1", true]);
    expect(passes(limiter, "bob", 119_500)).toBe(true);
  });

  test("forgets the silent, and not one who goes on calling", () => {
    const limiter = new Limiter(1);
    const seen = new Set();
    for (let caller = 0; caller < 3 * CALLERS; caller++) {
      limiter.admit(String(caller), 0);
      if (caller % 1000 === 0) seen.add(passes(limiter, "ada", 0) === true ? caller : "refused");
    }
    expect([limiter.callers, [...seen]]).toEqual([CALLERS, [0, "refused"]]);
  });

  test("trusts only the addresses that its proxies have added, and takes an IPv6 network for one caller", () => {
    const chain = "6.6.6.6, 1.2.3.4:5678, ::ffff:10.0.0.9";
    expect([0, 1].map((proxies) => addressOf(chain, proxies))).toEqual(["10.0.0.9", "1.2.3.4"]);
    expect(addressOf("1.2.3.4", 2)).toBe("1.2.3.4");
    expect(new Set(["2001:db8::1", "[2001:DB8::2]:80", "2001:db8:0:1::1"].map((each) => addressOf(each, 0))).size).toBe(
      2,
    );
  });
});

test("a key is read as an editor saves it, and an empty one lets nobody in", () => {
  const files = { ops: "\uFEFFclé\r\n", blank: "\n", "..data/ops": "stale" };
  const rule = { type: "apiKey", secret: "keys", header: "X-Api-Key", folder: folder(files) } as const;
  const keys = new Keys();
  expect(keys.claimsOf(Buffer.from("clé").toString("latin1"), rule)).toEqual({ sub: "ops" });
  for (const given of [undefined, "", "stale"]) expect(() => keys.claimsOf(given, rule)).toThrow(/key/);
});

describe("tokens", () => {
  const issuerNamed = useIssuers();
  const ruleFor = (issuer: string, more = {}) =>
    ({ type: "jwt", issuer, audience: AUDIENCE, scopes: [], ...more }) as const;

  test("the local cluster's are taken only where its key is", async () => {
    const { publicKey, privateKey } = await generateKeyPair(TEST_ALGORITHM);
    const token = await new SignJWT({ iss: TEST_ISSUER, sub: "dev", scp: ["a"] })
      .setProtectedHeader({ alg: TEST_ALGORITHM })
      .setExpirationTime("1m")
      .sign(privateKey);
    const ask = (scopes: string[]) =>
      new Tokens().claimsOf(`bearer ${token}`, ruleFor(issuerNamed("local").url, { scopes }));
    await expect(ask([])).rejects.toMatchObject({ status: 401 });
    vi.stubEnv(TEST_KEY_VARIABLE, JSON.stringify(await exportJWK(publicKey)));
    expect(await ask(["a"])).toMatchObject({ sub: "dev" });
    await expect(ask(["a", "b"])).rejects.toMatchObject({ status: 403 });
  });

  test("one that is signed with the public key as a shared secret is refused", async () => {
    const { url, key } = issuerNamed("confused");
    const token = await new SignJWT({ iss: url, aud: AUDIENCE })
      .setProtectedHeader({ alg: "HS256", kid: "first" })
      .setExpirationTime("1m")
      .sign(Buffer.from(JSON.stringify((await key).jwk)));
    await expect(new Tokens().claimsOf(`Bearer ${token}`, ruleFor(url))).rejects.toMatchObject({ status: 401 });
  });

  test("an issuer that calls itself otherwise is named in the log, and jwksUrl needs no discovery", async () => {
    const log = vi.spyOn(console, "error").mockImplementation(() => {});
    const issuer = issuerNamed("spelt");
    const [iss, jwksUrl] = [`${issuer.url}/`, `${issuer.url}/keys`];
    const ask = async (more = {}) => new Tokens().claimsOf(`Bearer ${await issuer.token({ iss })}`, ruleFor(iss, more));
    await expect(ask()).rejects.toMatchObject({ status: 503 });
    expect(log.mock.calls.join()).toContain(`names the issuer "${issuer.url}"`);
    expect(await ask({ jwksUrl })).toMatchObject({ sub: "ada" });
  });
});

describe("a gate, between a test that plays the router on both sides", () => {
  const fromRouter = { "x-fission-full-url": "/a", "x-forwarded-host": "shop.test", "x-forwarded-for": "10.0.0.1" };

  async function gateBefore(behind: http.RequestListener, auth?: GateRoute["auth"]): Promise<string> {
    const router = http.createServer(behind);
    const { port } = new URL(await listenForFunctions(router));
    const routes = [{ host: "", path: "/a", isPrefix: false, methods: ["POST"], inner: { host: "secret" }, auth }];
    const gate = gateServer({ router: `127.0.0.1:${port}`, routes, private: { host: "hidden" } });
    onTestFinished(() => [router, gate].forEach((server) => server.close().closeAllConnections()));
    return listenForFunctions(gate);
  }

  test("declines an offer of h2c, and passes its body on", async () => {
    const url = await gateBefore(async (request, response) =>
      response.end(`${request.headers.upgrade} ${await text(request)}`),
    );
    const headers = { ...fromRouter, connection: "Upgrade", upgrade: "h2c" };
    const signal = AbortSignal.timeout(20_000);
    expect((await rawCall(url, "/", { method: "POST", headers, body: "whole", signal })).body).toBe("undefined whole");
  });

  test("answers 502 if no answer begins, and breaks off one that is broken off", async () => {
    vi.spyOn(console, "error").mockImplementation(() => {});
    const url = await gateBefore(({ socket, headers }, response) =>
      headers.half ? response.write("half", () => socket.destroy()) : socket.destroy(),
    );
    expect((await rawCall(url, "/", { method: "POST", headers: fromRouter })).status).toBe(502);
    await expect(rawCall(url, "/", { method: "POST", headers: { ...fromRouter, half: "1" } })).rejects.toThrow(
      "aborted",
    );
  });

  test("passes on no call that Fission has stored, and lets none with a key become a dead letter", async () => {
    const [log, behind] = [vi.spyOn(console, "error").mockImplementation(() => {}), vi.fn()];
    const url = await gateBefore(behind, {
      type: "apiKey",
      secret: "keys",
      header: "X-Key",
      folder: folder({ a: "k3y" }),
    });
    const stored = {
      ...fromRouter,
      "x-fission-full-url": "/fission-function/shop-gate",
      "x-fission-invocation-id": "7",
    };
    const statusOf = async (more: object) =>
      (await rawCall(url, "/", { method: "POST", headers: { ...stored, ...more } })).status;
    expect([await statusOf({}), await statusOf({ "x-key": "k3y" }), behind.mock.calls]).toEqual([404, 204, []]);
    expect(log.mock.calls).toEqual([[expect.stringMatching(/^The background call 7 was dropped(?!.*k3y)/)]]);
  });

  test("passes a private call on with no claims, also after another, and refuses one that comes back", async () => {
    const url = await gateBefore(({ headers }, response) => response.end(JSON.stringify(headers)));
    const call = (path: string, more: object) =>
      rawCall(url, "/", { headers: { ...fromRouter, "x-fission-full-url": path, ...more } });
    const [first, second] = [1, 2].map(() => `/_private/${crypto.randomUUID()}/a`);
    const seen = JSON.parse((await call(first, { "x-auth-claims": "e30" })).body);
    expect([seen.host, seen["x-auth-claims"]]).toEqual(["hidden", undefined]);
    const again = [second, first].map(async (path) => (await call(path, { "cdn-loop": seen["cdn-loop"] })).status);
    expect(await Promise.all(again)).toEqual([200, 404]);
  });

  test("hangs up on the function when its caller leaves", async () => {
    const leaving = new AbortController();
    const closed: string[] = [];
    const url = await gateBefore((_, response) => (response.on("close", () => closed.push("closed")), leaving.abort()));
    await expect(rawCall(url, "/", { method: "POST", headers: fromRouter, signal: leaving.signal })).rejects.toThrow();
    await vi.waitFor(() => expect(closed).toEqual(["closed"]), 20_000);
  });
});
