/** What the synth makes of `auth`, `rateLimit` and the root of a host. */
import { SecretV1 } from "@cdktf/provider-kubernetes/lib/secret-v1";
import { TerraformVariable, Testing } from "cdktf";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import * as fission from "../../constructs";
import { asText } from "../../src/cli/diff-text";
import { changesOf } from "../../src/deploy/changes";
import { maskPrivateUrls } from "../../src/fission/events/private-urls";
import { rootPrefix } from "../../src/fission/events/root";
import { patternOf } from "../../src/fission/events/routes";
import { PROTECTION_ANNOTATION } from "../../src/fission/labels";
import { missingFeatures } from "../../src/provision/claims/features";
import { functionIn, manifests, newStack, synth, synthesized } from "../support/synth";
import { clusterAt, serve } from "./mock-cluster";

const JWT = { issuer: "https://id.example.com", audience: "shop" };
const auth = fission.Auth.jwt(JWT);

/** By path, the function that each public route leads to. */
const targetsOf = (stack: ReturnType<typeof newStack>) =>
  Object.fromEntries(
    manifests(stack, "HTTPTrigger")
      .filter(({ spec }) => !spec.host.includes("sensitive"))
      .map(({ spec }) => [spec.host + (spec.relativeurl || spec.prefix), spec.functionref.name]),
  );

test("every route of a guarded function leads to a gate, whichever came first, and each host has its own", () => {
  const app = Testing.app();
  const [stack, other] = [newStack({}, "app", app), newStack({}, "other", app)];
  const api = functionIn(stack, "api");
  api.addRoute("/before");
  api.addRoute("/guarded", { auth });
  api.addRoute("/after", { host: "a.example.com" });
  functionIn(stack, "hook").addRoute("/hook");
  fission.Function.fromName(other, "api", "app-api").addRoute("/named");
  functionIn(other, "twin", { name: "app-api" }).addRoute("/twin");
  expect(targetsOf(stack)).toEqual({
    ...{ "/before": "app-gate", "/guarded": "app-gate", "/hook": "app-hook" },
    "a.example.com/after": expect.stringMatching(/^app-gate-\w{6}$/),
  });
  expect(targetsOf(other)).toEqual({ "/named": "other-gate", "/twin": "app-api" });
});

test("a Canary steers the inner route, and a background route answers 202 only behind the gate", () => {
  const stack = newStack({ fissionVersion: "1.28" });
  const [from, to] = ["old", "new"].map((id) => functionIn(stack, id));
  const weights = [from, to].map((fn, index) => ({ function: fn, weight: index ? 0 : 100 }));
  const trigger = new fission.HttpTrigger(stack, "split", { path: "/split", weights });
  new fission.Canary(stack, "canary", { trigger, from, to });
  from.addRoute("/later", { auth, async: true });
  const routes = manifests(stack, "HTTPTrigger");
  const special = routes.filter(({ spec }) => spec.invocationMode ?? spec.functionref.functionweights);
  expect(special.map(({ spec }) => spec.host)).toEqual(Array(2).fill(expect.stringContaining(".private.invalid")));
  expect(special.map(({ metadata }) => metadata.name)).toContain(manifests(stack, "CanaryConfig")[0].spec.trigger);
});

test.each<[string, Partial<fission.RouteOptions>, fission.ConfigureOptions?]>([
  ["auth needs Fission 1.23 or later", { auth }, { fissionVersion: "1.22" }],
  ["rateLimit needs Fission 1.23 or later", { rateLimit: { perMinute: 5 } }, { fissionVersion: "1.22" }],
  ["must be Auth.jwt() or Auth.apiKey()", { auth: JWT as any }],
  ["auth.audience is missing", { auth: fission.Auth.jwt({ issuer: JWT.issuer } as any) }],
  ["is no URL", { auth: fission.Auth.jwt({ ...JWT, issuer: "id.example.com" }) }],
  ["is plain HTTP", { auth: fission.Auth.jwt({ ...JWT, issuer: "http://10.evil.example" }) }],
  ["one scope, with no space", { auth: fission.Auth.jwt({ ...JWT, scopes: ["a b"] }) }],
  ["that the router leaves alone", { auth: fission.Auth.apiKey({ secret: "keys", header: "X-Forwarded-Host" }) }],
  ["rateLimit.perMinute is 0", { rateLimit: { perMinute: 0 } }],
])("%s", (message, options, settings) => {
  expect(() => functionIn(newStack(settings)).addRoute("/a", options)).toThrow(message);
});

test("a Secret that is given as a resource is read where it is mounted", () => {
  const stack = newStack();
  const secret = new SecretV1(stack, "keys", { metadata: { generateName: "keys-" } });
  for (const path of ["/a", "/b"])
    functionIn(stack, path.slice(1)).addRoute(path, { auth: fission.Auth.apiKey({ secret }) });
  expect(new Set(JSON.stringify(synth(stack)).match(/gate-keys\/[\d-]+/g))).toEqual(new Set(["gate-keys/0"]));
});

test("a gate's old pods outlast the longest call of its functions", () => {
  const stack = newStack();
  functionIn(stack, "slow", { timeoutSeconds: 900 }).addRoute("/a", { auth });
  const { spec } = manifests(stack, "Environment").find(({ metadata }) => metadata.name === "app-gate");
  expect(spec.terminationGracePeriod).toBe(900);
});

test.each<[string[], fission.RouteOptions, fission.ConfigureOptions]>([
  [["fail"], { auth }, {}],
  [[], { auth }, { verify: false }],
  [["say"], { rateLimit: { perMinute: 5 } }, {}],
])("a deployer who cannot shut routes early: %j", (outcomes, options, settings) => {
  const stack = newStack(settings);
  functionIn(stack, "api").addRoute("/a", options);
  const steps = Object.values<any>(synth(stack).resource.terraform_data).flatMap(({ provisioner = [] }) => provisioner);
  const checks = steps.map((step) => step["local-exec"]).filter(({ command }) => command === "check");
  expect(checks.map(({ environment }) => environment.FISSION_WHEN_UNABLE)).toEqual(outcomes);
});

test("a limit by address is refused where the router's Service hides its callers", async () => {
  const needs = (options: fission.RouteOptions) => {
    const stack = newStack();
    functionIn(stack).addRoute("/a", options);
    return JSON.stringify(synth(stack)).includes("callerAddress");
  };
  const rateLimit = { perMinute: 5 };
  const others = [{ auth }, { ingress: true, host: "a.test" }, { rateLimit: { ...rateLimit, trustedProxies: 0 } }];
  expect([{}, ...others].map((more) => needs({ rateLimit, ...more }))).toEqual([true, false, false, false]);

  const need = { path: "app/a", fissionNamespace: "fission", feature: "callerAddress" } as const;
  const problemsWith = async (spec: object) => {
    const { url } = await serve((_, response) => response.end(JSON.stringify({ metadata: {}, spec })));
    return missingFeatures(clusterAt(url), [need]);
  };
  expect(await problemsWith({ type: "LoadBalancer", externalTrafficPolicy: "Cluster" })).toEqual([
    expect.stringMatching(/^app\/a: all outside callers would share one rateLimit.*-n fission patch service router/),
  ]);
  expect(await problemsWith({ type: "LoadBalancer", externalTrafficPolicy: "Local" })).toEqual([]);
  expect(await problemsWith({ type: "ClusterIP" })).toEqual([]);
});

test("a route behind a gate cannot be let go", () => {
  const stack = newStack();
  functionIn(stack).addRoute("/a", { auth }).letGo();
  expect(() => synth(stack)).toThrow("it cannot be let go");
});

test("the host of an inner route is masked", () => {
  expect(maskPrivateUrls(`dial ${crypto.randomUUID()}.private.invalid`)).toBe("dial (secret).private.invalid");
});

test("a diff names what protects a route, and stresses a change that opens it", () => {
  const diffTo = (
    options: fission.RouteOptions,
    before: object = { auth: { type: "jwt", ...JWT, scopes: ["read"] } },
  ) => {
    const { description } = synthesized({}, (stack) => void functionIn(stack).addRoute("/a", options));
    const { address, content } = description.objects.find(({ construct }) => construct === "app/fn/route-a")!;
    const protection = JSON.stringify({ inner: "x", ...before });
    const { spec, metadata } = content as any;
    const object = {
      ...{ apiVersion: "fission.io/v1", kind: "HTTPTrigger" },
      metadata: { annotations: { ...metadata.annotations, [PROTECTION_ANNOTATION]: protection } },
      spec: { ...spec, functionref: { type: "name", name: "app-gate" } },
    };
    const [type, name] = address.split(".");
    const change = { actions: ["update"], before: { object }, after: {} } as const;
    const changes = changesOf(
      { resource_changes: [{ address, type, name, mode: "managed", change }] },
      description,
      ".",
    );
    return asText({ stack: "app", hasChanges: true, lookedForDrift: true, changes }).split("\n").slice(1);
  };
  const was = "auth JWT of https://id.example.com for shop with read";
  const alarm = expect.stringContaining("1 route opens to callers that are refused now.");
  expect(diffTo({})).toEqual([expect.stringContaining(`! GET /a: ${was} → none`), alarm]);
  expect(diffTo({}, {})).toEqual([expect.stringContaining("~ GET /a: is no longer behind a gate")]);
  expect(diffTo({ auth })).toContainEqual(alarm);
  expect(
    diffTo({ auth: fission.Auth.jwt({ ...JWT, scopes: ["read", "write"] }), rateLimit: { perMinute: 9 } }),
  ).toEqual([
    expect.stringMatching(/~ GET \/a: auth .* with read write/),
    expect.stringContaining("~ GET /a: rateLimit none → 9 a minute"),
  ]);
});

describe("the root of a host", () => {
  test("its pattern matches every path but those that are taken", () => {
    const path = fc.string({ unit: fc.constantFrom(..."ab/.^]-é"), maxLength: 4 }).map((text) => `/${text}`);
    const taken = fc.array(
      fc.record({ text: path, isStart: fc.boolean() }).filter((each) => each.text !== "/" || !each.isStart),
    );
    const property = fc.property(taken, fc.array(path), (all, paths) => {
      const pattern = patternOf({ path: rootPrefix(all), isPrefix: true });
      for (const each of [...paths, ...all.flatMap(({ text }) => [text, `${text}/a`])])
        expect(pattern.test(each)).toBe(
          !all.some(({ text, isStart }) => (isStart ? each.startsWith(text) : each === text)),
        );
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });

  test.each(["1.22", "1.27"])("on %s it stands beside other routes and has a plain URL", (fissionVersion) => {
    const stack = newStack({ fissionVersion, routerUrl: "https://fn.example.com" });
    const fn = functionIn(stack);
    expect([fn.addRoute({ prefix: "/" }).url, fn.addRoute("/", { name: "home" }).url]).toEqual(
      Array(2).fill("https://fn.example.com/"),
    );
    fn.addRoute("/notes/{id}");
    const { prefix } = manifests(stack, "HTTPTrigger").find(({ spec }) => spec.prefix).spec;
    const pattern = patternOf({ path: prefix.replaceAll("$$", "$"), isPrefix: true });
    const paths = ["/", "/notes", "/notes/1", "/readyz", "/_private/x", "/x"];
    expect(paths.filter((path) => pattern.test(path))).toEqual(["/notes", "/x"]);
    expect(() => fn.addRoute({ prefix: "/", name: "again" })).toThrow("claims the same requests");
  });

  test.each(["/{slug}", "a variable"])("it is refused beside the path %s", (path) => {
    const stack = newStack();
    const fn = functionIn(stack);
    fn.addRoute({ prefix: "/" });
    fn.addRoute(path.startsWith("/") ? path : new TerraformVariable(stack, "path", {}).stringValue, { name: "other" });
    expect(() => synth(stack)).toThrow("cannot tell how its path starts");
  });
});
