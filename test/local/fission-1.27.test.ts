/** What the stand-ins do. `npm run test:cluster` asks the same of real Fission. */
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import http from "node:http";
import path from "node:path";
import { text } from "node:stream/consumers";
import { beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { sha256Hex } from "../../src/base/bytes";
import { connect } from "../../src/cluster/api/client";
import { send } from "../../src/cluster/api/http";
import { forward } from "../../src/cluster/api/port-forward";
import { download, upload } from "../../src/cluster/components/storage";
import { archiveUrl } from "../../src/fission/components/services";
import { signedHeaders } from "../../src/fission/components/signing";
import { LITERAL_LIMIT_BYTES, STORAGE_LIMIT_BYTES } from "../../src/fission/limits";
import { AT_ONCE } from "../../src/local/control-plane/objects";
import { listenForFunctions } from "../support/counter";
import { folder } from "../support/files";
import { request } from "../support/requests";
import { REAL, useFission } from "../support/scenario";
import { answering, eventually, literal, ref, useCluster, zipOf } from "./fixture";

const local = REAL ? useFission() : useCluster({ fissionVersion: "1.27", pruneMinimumAgeMs: 0 });

/** For what the local cluster has on top of Fission, or does sooner on purpose. */
const localTest = test.skipIf(REAL);

const client = () => connect({ kubeconfig: local.cluster.kubeconfigPath });
const forwardTo = (application: string, port: number) =>
  forward(client(), { namespace: "fission", labelSelector: `application=${application}`, port });
const newDeploy = { InvokeStrategy: { ExecutionStrategy: { ExecutorType: "newdeploy", MinScale: 1, MaxScale: 1 } } };
const variables = (name: string, ...env: object[]) => ({ runtime: { container: { name, env } } });
const secret = (name: string, value: string) =>
  local.api.apply("Secret", { metadata: ref(name), stringData: { value } });
const fromSecret = (name: string) => ({ name: "VALUE", valueFrom: { secretKeyRef: { name, key: "value" } } });
const linesOf = async (name: string) => (await local.logOf(name)).split("\n");
const answers = (route: string, body: string) => eventually(async () => expect(await local.text(route)).toBe(body));

async function serving(listener: http.RequestListener): Promise<string> {
  const server = http.createServer(listener);
  onTestFinished(() => void server.close().closeAllConnections());
  return listenForFunctions(server);
}

describe("admission", () => {
  const withLiteral = (bytes: number) =>
    local.api.apply("Package", {
      metadata: ref("sized"),
      spec: { environment: ref("any"), deployment: { literal: Buffer.alloc(bytes).toString("base64") } },
    });

  test("the literal limit is inclusive", async () => {
    await expect(withLiteral(LITERAL_LIMIT_BYTES + 1)).rejects.toThrow("Package literal larger than");
    expect((await withLiteral(LITERAL_LIMIT_BYTES)).status).toBeUndefined();
    expect((await local.built("sized")).buildstatus).toBe("none");
  });

  test.each([
    ["a Secret of another namespace", { fn: { secrets: [ref("token", "other")] } }, /namespace/],
    [
      "MaxScale 0",
      { fn: { InvokeStrategy: { ExecutionStrategy: { ExecutorType: "newdeploy" } } } },
      /MaxScale|maximum scale/,
    ],
    [
      "a service account",
      { environment: { runtime: { podspec: { containers: [], serviceAccountName: "x" } } } },
      /serviceAccountName/,
    ],
    ["the root path", { route: { relativeurl: "/" } }, /path|relativeurl/],
    ["a lower-case method", { route: { methods: ["get"] } }, /method/],
  ])("refuses %s", async (_, deployment, message) => {
    await expect(local.deploy("refused", deployment)).rejects.toThrow(message);
  });

  test("adding the finalizer rewrites the whole Function", async () => {
    const fn = { onceOnly: false, secrets: [], resources: { limits: { cpu: "0.5", memory: "1024Mi" } } };
    await local.deploy("rewritten", { files: answering("1"), fn });
    const { spec } = await eventually(async () => {
      const stored = await local.api.get("Function", ref("rewritten"));
      expect(stored?.metadata.finalizers).toEqual(["fission.io/function-cleanup"]);
      return stored!;
    });
    expect(spec).toEqual({
      environment: ref("rewritten"),
      package: { packageref: ref("rewritten") },
      resources: { limits: { cpu: "500m", memory: "1Gi" } },
      InvokeStrategy: {
        StrategyType: "execution",
        ExecutionStrategy: {
          ExecutorType: "poolmgr",
          MinScale: 0,
          MaxScale: 0,
          TargetCPUPercent: 0,
          SpecializationTimeout: 0,
        },
      },
    });
    await local.api.delete("Function", ref("rewritten"));
    await eventually(async () => expect(await local.api.get("Function", ref("rewritten"))).toBeUndefined());
    expect(await local.status("/rewritten")).toBe(404);
  });
});

describe("builder", () => {
  const script = (body: string) => ({ "make.sh": { script: `#!/bin/sh\n${body}` } });

  test("builds once, stamps the Function, and ignores an edited source", async () => {
    // The build waits for the Function to exist.
    const gate = await serving(async (_, response) => response.end(await deployed.then(() => "")));
    const copy = `node -e 'fetch("${gate}")'; echo building; cp -R "$SRC_PKG" "$DEPLOY_PKG"`;
    const deployed = local
      .deploy("built", {
        build: true,
        files: { ...answering("'one'"), ...script(copy) },
        package: { buildcmd: "./make.sh" },
      })
      .then(() => local.settle());
    await deployed;
    await local.built("built");
    const pkg = (await local.api.get("Package", ref("built")))!;
    const buildlog = REAL ? expect.stringContaining("building\n") : "building\n";
    expect(pkg.status).toMatchObject({ buildstatus: "succeeded", buildlog });
    expect(pkg.spec.deployment).toMatchObject({ type: "url", checksum: { type: "sha256" } });
    const stamp = (await local.api.get("Function", ref("built")))!.spec.package.packageref?.resourceversion;
    expect(Number(stamp)).toBeLessThan(Number(pkg.metadata.resourceVersion));

    const source = await literal({ ...answering("'two'"), ...script(copy) });
    await local.api.patch("Package", ref("built"), { spec: { source } });
    await local.settle();
    expect((await local.api.get("Package", ref("built")))!.status).toEqual(pkg.status);
    expect(await local.text("/built")).toBe("one");

    await local.api.patch("Package", ref("built"), { status: { buildstatus: "pending" } }, "status");
    await answers("/built", "two");
  });

  localTest.each([
    ["exit", { package: { buildcmd: "./make.sh" } }, /no such thing\n.*exit status 3/],
    ["shell", { package: { buildcmd: "true && true" } }, /shell characters/],
    ["no-builder", { environment: { builder: undefined } }, /has no builder/],
    ["no-environment", { package: { environment: ref("absent") } }, /absent does not exist/],
    ["no-command", { environment: { builder: { image: "node-builder" } } }, /\/build/],
  ])("fails with a log: %s", async (name, deployment, log) => {
    await local.serve(name, { build: true, files: script("echo no such thing; exit 3"), ...deployment });
    expect(await local.built(name)).toMatchObject({ buildstatus: "failed", buildlog: expect.stringMatching(log) });
    expect(await local.status(`/${name}`)).toBe(500);
  });
});

describe("fetcher", () => {
  test("refuses a symbolic link", async () => {
    await local.serve("linked", { files: { ...answering("'ok'"), link: { link: "main.js" } } });
    const response = await local.fetch("/linked");
    expect([response.status, response.headers.get("x-fission-component")]).toEqual([500, "executor"]);
    if (!REAL) expect(local.lines).toContainEqual(expect.stringMatching(/^linked: .*symbolic link link/));
  });

  test("verifies the checksum of a URL", async () => {
    const zip = await zipOf(answering("'fetched'"));
    const url = await serving((_, response) => response.end(zip));
    const at = (sum: string) => ({
      deployment: { url, checksum: { type: "sha256", sum } },
    });
    await local.serve("right-sum", { package: at(sha256Hex(zip)) });
    await local.serve("wrong-sum", { package: at(sha256Hex("other")) });
    expect([await local.text("/right-sum"), await local.status("/wrong-sum")]).toEqual(["fetched", 500]);
  });
});

describe("executors", () => {
  localTest.each([
    ["empty-pool", { environment: { poolsize: 0 } }, /poolsize of 0/],
    ["misnamed", { environment: variables("runtime") }, /container is named "runtime"/],
    ["ruby", { runtime: "ruby" }, /cannot run the image .*ruby-env/],
    ["no-secret", { fn: { secrets: [ref("absent")] } }, /Secret default\/absent was not found/],
  ])("says why %s cannot start", async (name, deployment, reason) => {
    await local.serve(name, { files: answering("'ok'"), ...deployment });
    expect(await local.status(`/${name}`)).toBe(500);
    expect(local.lines).toContainEqual(expect.stringMatching(reason));
  });

  test("an edited Package does not reach a warm process, and a changed Function drains it", async () => {
    const slow =
      "await new Promise((done) => { console.log('busy'); setTimeout(done, +request.query.ms || 0, 'old') })";
    await local.serve("warm", { files: answering(slow) });
    expect(await local.text("/warm")).toBe("old");
    await local.api.patch("Package", ref("warm"), { spec: { deployment: await literal(answering("'new'")) } });
    await local.settle();
    expect(await local.text("/warm")).toBe("old");

    const inFlight = local.text("/warm?ms=1000");
    await eventually(async () => expect((await linesOf("warm")).filter((line) => line === "busy")).toHaveLength(3));
    await local.api.patch("Function", ref("warm"), { spec: { functionTimeout: 30 } });
    await answers("/warm", "new");
    expect(await inFlight).toBe("old");
  });

  test("a pool keeps the variables it started with until the Environment changes", async () => {
    await secret("pooled", "first");
    await local.settle();
    await local.serve("pooled", {
      files: answering("process.env.VALUE"),
      environment: variables("pooled", fromSecret("pooled")),
    });
    await eventually(async () => {
      const [pool] = await local.api.list("Deployment", { labelSelector: "environmentName=pooled" });
      expect(pool?.status?.availableReplicas).toBe(1);
    });
    await secret("pooled", "second");
    await local.settle();
    expect(await local.text("/pooled")).toBe("first");
    await local.api.patch("Environment", ref("pooled"), {
      spec: variables("pooled", fromSecret("pooled"), { name: "X" }),
    });
    await answers("/pooled", "second");
  });

  test("newdeploy ignores an Environment's variables and its own resources, and rolls for a listed Secret", async () => {
    await secret("listed", "a");
    const files = answering("process.env.VALUE + process.pid");
    const fn = { ...newDeploy, secrets: [ref("listed")] };
    await local.serve("rolled", {
      files,
      fn,
      environment: { poolsize: 0, terminationGracePeriod: 30, ...variables("rolled", { name: "VALUE", value: "old" }) },
    });
    const before = await local.text("/rolled");
    await local.api.patch("Environment", ref("rolled"), { spec: variables("rolled", { name: "VALUE", value: "new" }) });
    await local.api.patch("Function", ref("rolled"), { spec: { resources: { limits: { memory: "64Mi" } } } });
    await local.settle();
    expect(await local.text("/rolled")).toBe(before);
    await secret("listed", "b");
    const leaving = async () =>
      (await local.api.list("Pod")).filter(
        ({ metadata }) => metadata.labels?.functionName === "rolled" && metadata.deletionTimestamp,
      );
    await eventually(async () => expect([await local.text("/rolled"), (await leaving()).length]).toEqual([before, 1]));
    expect(await local.text("/rolled"), "the router keeps its connection while there are calls").toBe(before);
    await eventually(async () => expect(await leaving()).toEqual([]));
    expect(await local.text("/rolled")).toMatch(/^old/);
    expect(await local.text("/rolled")).not.toBe(before);
  });

  test("expands variables as the kubelet does, and passes on none of the user's", async () => {
    const environment = variables(
      "expanded",
      { name: "A", value: "1" },
      { name: "b.c", value: "$(A) $$(A) $(LATER) $$ $x" },
    );
    await local.serve("expanded", { files: answering("process.env"), environment });
    const env = await (await local.fetch("/expanded")).json();
    expect(env["b.c"]).toBe("1 $(A) $(LATER) $ $x");
    expect(process.env.VITEST).toBeDefined();
    expect(env.VITEST).toBeUndefined();
  });

  const slow = (ms: number) => answering(`await new Promise((done) => setTimeout(done, ${ms}, 'ok'))`);

  test("each call that finds no pod starts one, unless the Function has no limit on them", async () => {
    const podsAfterBurst = async (name: string, concurrency: number) => {
      await local.serve(name, {
        files: slow(200),
        fn: { requestsPerPod: 50, concurrency },
        environment: { poolsize: 3 },
      });
      await Promise.all([1, 2, 3].map(() => local.text(`/${name}`)));
      await local.settle();
      return async () => (await local.podsOf(name)).length;
    };
    const [limited, unlimited] = [await podsAfterBurst("limited", 500), await podsAfterBurst("unlimited", -1)];
    await eventually(async () => expect([await limited(), await unlimited()]).toEqual([3, 1]), 10_000);
  });

  localTest("queues 90 concurrent calls", async () => {
    await local.serve("crowded", { files: slow(10) });
    const statuses = await Promise.all(Array.from({ length: 90 }, () => local.status("/crowded")));
    expect(new Set(statuses)).toEqual(new Set([200]));
  });

  test("a call beyond a Function's concurrency waits for room, and is refused after a while", async () => {
    const wait = "await new Promise((done) => (console.log('busy'), setTimeout(done, +request.query.ms || 0, 'ok')))";
    await local.serve("capped", { files: answering(wait), fn: { concurrency: 1 } });
    await answers("/capped", "ok");
    await local.settle();
    const begun = async () => (await linesOf("capped")).filter((line) => line === "busy").length;
    const statusBeside = async (ms: number, signal?: AbortSignal) => {
      const before = await begun();
      local.fetch(`/capped?ms=${ms}`, { signal }).catch(() => {});
      await eventually(async () => expect(await begun()).toBeGreaterThan(before));
      return local.status("/capped");
    };
    expect(await statusBeside(2000)).toBe(200);
    const stop = new AbortController();
    expect(await statusBeside(50_000, stop.signal).finally(() => stop.abort())).toBe(429);
  });
});

describe("router", () => {
  const echo = answering("{ url: request.url, headers: request.headers }");
  const to = { functionref: { type: "name", name: "echo" } };
  const seen = async (route: string) => (await local.fetch(route)).json();

  beforeEach(() => local.serve("echo", { files: echo, route: { relativeurl: "/users/{userId}/{rest:.+}" } }));

  test("rewrites paths and adds Fission's headers", async () => {
    await local.route("stripped", { ...to, prefix: "/api" });
    await local.route("kept", { ...to, prefix: "/api/kept", keepPrefix: true });
    await local.settle();
    expect(await seen("/users/a%20b/x/y?q=1")).toMatchObject({
      url: "/?q=1",
      headers: {
        "x-fission-params-userid": "a b",
        "x-fission-params-rest": "x/y",
        "x-fission-full-url": "/users/a%20b/x/y?q=1",
        "x-fission-function-name": "echo",
      },
    });
    const urls = await Promise.all(["/api", "/api/a?b", "/api/kept/a"].map(async (route) => (await seen(route)).url));
    expect(urls).toEqual(["/", "/a?b", "/api/kept/a"]);
    const statuses = [
      local.status("/apix"),
      local.status("/api", { method: "HEAD" }),
      local.status("/"),
      local.status("/fission-function/echo"),
    ];
    expect(await Promise.all(statuses)).toEqual([404, 405, 200, 404]);
  });

  test("compares the host with its port", async () => {
    await local.route("hosted", { ...to, relativeurl: "/hosted", host: "shop.test" });
    await local.settle();
    const statusFor = async (host: string) =>
      (await send(local.cluster.routerUrl, { path: "/hosted", headers: { host }, timeout: 0 })).resume().statusCode;
    expect([await statusFor("shop.test"), await statusFor("shop.test:80")]).toEqual([200, 404]);
  });

  test("answers preflights, and gives CORS headers to allowed origins only", async () => {
    await local.route("cors", {
      ...to,
      relativeurl: "/cors",
      corsConfig: { allowOrigins: ["https://a.test"], maxAge: "1m30s" },
    });
    await local.settle();
    const preflight = (origin: string) =>
      local.fetch("/cors", { method: "OPTIONS", headers: { origin, "access-control-request-method": "GET" } });
    const granted = await preflight("https://a.test");
    expect([granted.status, granted.headers.get("access-control-max-age")]).toEqual([204, "90"]);
    expect((await preflight("https://b.test")).status).toBe(403);
    const allowed = async (origin: string) =>
      (await local.fetch("/cors", { headers: { origin } })).headers.get("access-control-allow-origin");
    expect([await allowed("https://a.test"), await allowed("https://b.test")]).toEqual(["https://a.test", null]);
  });

  test("splits by weight, and drops the route if one function is missing", async () => {
    await local.serve("other", { files: echo });
    const weigh = async (functionweights: object) => {
      await local.route("split", {
        relativeurl: "/split",
        functionref: { type: "function-weights", name: "", functionweights },
      });
      await local.settle();
    };
    await weigh({ echo: 50, other: 50 });
    const names = new Set();
    for (let call = 0; call < 40; call++) names.add((await seen("/split")).headers["x-fission-function-name"]);
    expect(names).toEqual(new Set(["echo", "other"]));
    await weigh({ echo: 100, absent: 0 });
    expect(await local.status("/split")).toBe(404);
  });

  test("times out a result with no status", async () => {
    await local.serve("hangs", {
      files: {
        "main.js": "module.exports = async ({ request }) => (request.query.well ? { status: 200, body: 'ok' } : {})",
      },
      fn: { functionTimeout: 3 },
    });
    await answers("/hangs?well=1", "ok");
    const response = await local.fetch("/hangs");
    expect([response.status, await response.json()]).toMatchObject([
      500,
      { component: "function", reason: "function_error" },
    ]);
  });

  test("gives a cold start no longer than the function's time-out", async () => {
    const files = { "main.js": `require("child_process").execSync("sleep 4"); ${answering("'ok'")["main.js"]}` };
    await local.serve("sleepy", { files, fn: { functionTimeout: 1 } });
    expect(await (await local.fetch("/sleepy")).json()).toMatchObject({ reason: "specialization_failed" });
  });

  test("passes a response on before it ends", async () => {
    const files = { "main.js": "module.exports = ({ response }) => new Promise(() => response.write('first'))" };
    await local.serve("stream", { files, fn: { streaming: {} } });
    const reader = (await local.fetch("/stream")).body!.getReader();
    expect(Buffer.from((await reader.read()).value!).toString()).toBe("first");
    await reader.cancel();
  });

  test("the internal listener wants a signature over the exact request", async () => {
    const master = atob((await local.api.get("Secret", ref("fission-internal-auth")))!.data!.secret!);
    const tunnel = await forwardTo("fission-router", 8889);
    const call = async (uri: string, body: string, key = master) => {
      const headers = signedHeaders(key, "router-internal", { method: "POST", uri, bodyHash: sha256Hex("body") });
      return (await fetch(tunnel.url + uri, { method: "POST", body, headers })).status;
    };
    expect(await call("/fission-function/echo/sub?x=1", "body")).toBe(200);
    expect(await call("/fission-function/echo", "tampered")).toBe(401);
    expect(await call("/fission-function/echo", "body", "another master")).toBe(401);
    expect(await call("/fission-function/default/echo", "body")).toBe(404);
    await tunnel.close();
  });

  localTest("lists the latest invocations", async () => {
    await local.status("/users/a/last?token=1");
    const tunnel = await forwardTo("fission-local", 9000);
    const [latest] = await (await fetch(`${tunnel.url}/invocations`)).json();
    expect(latest).toMatchObject({
      namespace: "default",
      function: "echo",
      method: "GET",
      path: "/users/a/last",
      query: "?token=1",
      status: 200,
    });
    await tunnel.close();
  });
});

describe("storage service", () => {
  test("keeps signed uploads, and prunes those that no Package refers to", async () => {
    const file = path.join(folder(), "upload.zip");
    const zip = await zipOf(answering("'stored'"));
    await writeFile(file, zip);
    const [used, unused] = [await upload(client(), file), await upload(client(), file)];
    await local.serve("stored", { package: { deployment: { url: archiveUrl("fission", used) } } });
    // Fission's pruner comes once an hour.
    if (!REAL) {
      expect(await local.cluster.pruneArchives()).toContain(unused);
      await expect(download(client(), unused)).rejects.toThrow("no longer has the archive");
    }
    expect(await local.text("/stored")).toBe("stored");
    expect(await download(client(), used)).toEqual(zip);
  });

  test("refuses an upload that is unsigned or has no size", async () => {
    const master = atob((await local.api.get("Secret", ref("fission-internal-auth")))!.data!.secret!);
    const tunnel = await forwardTo("fission-storage", 8000);
    const body = '--b\r\nContent-Disposition: form-data; name="uploadfile"; filename="a"\r\n\r\na\r\n--b--\r\n';
    const post = (headers: object) =>
      fetch(`${tunnel.url}/v1/archive`, {
        method: "POST",
        body,
        headers: { "content-type": "multipart/form-data; boundary=b", ...headers },
      });
    const signed = signedHeaders(master, "storagesvc", {
      method: "POST",
      uri: "/v1/archive",
      bodyHash: sha256Hex(body),
    });
    expect((await post({ "x-file-size": "1" })).status).toBe(401);
    expect(await (await post(signed)).text()).toContain("X-File-Size");

    await tunnel.close();
  });

  // Fission first reads up to its limit.
  localTest("refuses an upload that is too large", async () => {
    const tunnel = await forwardTo("fission-storage", 8000);
    const large = http.request(`${tunnel.url}/v1/archive`, {
      method: "POST",
      headers: { "content-length": STORAGE_LIMIT_BYTES + 1 },
    });
    large.flushHeaders();
    expect((await once(large, "response"))[0].statusCode).toBe(413);
    large.destroy();
    await tunnel.close();
  });
});

describe("triggers and tenants", () => {
  const logs = answering(
    "console.log(request.method, request.url, request.headers['x-fission-timer-name'] ?? request.headers['x-kubernetes-event-type'] + ' ' + request.body.metadata.name)",
  );
  const functionref = { type: "name", name: "listener" } as const;

  const hears = (line: string) => eventually(async () => expect(await linesOf("listener")).toContain(line));

  beforeEach(() => local.serve("listener", { files: logs }));

  test("a timer fires, and a bad schedule is admitted but not ready", async () => {
    await local.api.apply("TimeTrigger", {
      metadata: ref("tick"),
      spec: { functionref, cron: "@every 1s", subpath: "/t" },
    });
    await hears("POST /t tick");
    await local.api.apply("TimeTrigger", { metadata: ref("tick"), spec: { functionref, cron: "never" } });
    await eventually(async () => {
      expect((await local.api.get("TimeTrigger", ref("tick")))?.status?.conditions).toMatchObject([
        { type: "Scheduled", status: "False" },
        { type: "Ready", status: "False" },
      ]);
    });
  });

  test("a watch trigger reports objects as they come and go", async () => {
    const spec = { functionref, namespace: "default", type: "service" };
    await local.api.apply("KubernetesWatchTrigger", { metadata: ref("services"), spec });
    await local.api.apply("Service", { metadata: ref("watched"), spec: { ports: [{ port: 80 }] } });
    await hears("POST / ADDED watched");
    await local.api.delete("Service", ref("watched"));
    await hears("POST / DELETED watched");
  });

  localTest("says what it only stores", async () => {
    const spec = { functionref, topic: "orders", mqtkind: "keda", messageQueueType: "rabbitmq" };
    await local.api.apply("MessageQueueTrigger", { metadata: ref("orders"), spec });
    await eventually(() =>
      expect(local.lines).toContainEqual(expect.stringContaining("default/orders is stored only")),
    );
  });

  test.skipIf(REAL?.tenancy === "static")(
    "serves a namespace once it has a FissionTenant, and lets it be deleted with its pods",
    async () => {
      await local.api.apply("Namespace", { metadata: { name: "shop" } });
      await local.deploy("cart", { namespace: "shop", files: answering("'cart'") });
      await local.settle();
      expect(await local.status("/cart")).toBe(404);
      await local.api.apply("FissionTenant", { metadata: { name: "shop" }, spec: { namespace: "shop" } });
      await answers("/cart", "cart");
      await eventually(async () => {
        expect((await local.api.get("FissionTenant", { name: "shop" }))?.status?.conditions).toMatchObject([
          { status: "True" },
        ]);
      });
      await local.api.delete("Namespace", { name: "shop" });
      await eventually(async () => expect(await local.api.get("Namespace", { name: "shop" })).toBeUndefined());
    },
  );
});

describe.skipIf(REAL)("node", () => {
  const podLog = (name: string, query = "") => `/api/v1/namespaces/default/pods/${name}/log?${query}`;
  const podWith = (label: string, value: string) =>
    eventually(async () => {
      const pod = (await local.api.list("Pod", { namespace: "default" })).find(
        ({ metadata }) => metadata.labels?.[label] === value,
      );
      expect(pod?.status?.phase).toMatch(/Running|Succeeded|Failed/);
      return pod!.metadata.name;
    });
  const startJob = (name: string, script: string, spec: object = {}) => {
    const env = [
      { name: "WHO", value: "driver" },
      { name: "NONE", valueFrom: { secretKeyRef: { name: "absent", key: "k", optional: true } } },
    ];
    const containers = [{ name: "driver", image: "node", command: ["node", "-e", script], env }];
    return local.api.apply("Job", {
      metadata: ref(name),
      spec: { backoffLimit: 0, template: { spec: { restartPolicy: "Never", containers } }, ...spec },
    });
  };
  const outcomeOf = (name: string) =>
    eventually(async () => {
      const { conditions = [] } = (await local.api.get("Job", ref(name)))!.status!;
      const end = conditions.find(({ type }) => type === "Complete" || type === "Failed");
      expect(end).toBeDefined();
      return end!.reason;
    });

  test("the API server tails and follows a function's log", async () => {
    await local.serve("chatty", { files: answering("console.log(request.query.say)") });
    for (const word of ["one", "two"]) await local.status(`/chatty?say=${word}`);
    const name = await podWith("functionName", "chatty");
    await eventually(async () =>
      expect(await request(local.api, "GET", podLog(name, "container=chatty&tailLines=1"))).toBe("two\n"),
    );

    const { server: api } = client();
    const following = await send(api.url, {
      ...(await api.connectionOptions()),
      path: podLog(name, "container=chatty&follow=true"),
      timeout: 0,
    });
    await local.status("/chatty?say=three");
    await local.api.delete("Pod", ref(name), AT_ONCE);
    expect(await text(following)).toBe("one\ntwo\nthree\n");
  });

  test("a Job runs with its service account, and knows only the cluster's Services", async () => {
    await startJob(
      "probe",
      `const read = (file) => require("fs").readFileSync("/var/run/secrets/kubernetes.io/serviceaccount/" + file, "utf8");
      const reach = (url) => fetch(url).then(({ status }) => status, ({ cause }) => cause.code);
      const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = process.env;
      const headers = { authorization: "Bearer " + read("token") };
      require("https").get({ host, port, path: "/api/v1/secrets", ca: read("ca.crt"), headers }, async (response) => {
        const urls = ["router-internal.fission:8889", "router.fission.svc.cluster.local", "router.fission:81", "router.other"];
        const reached = await Promise.all(urls.map((url) => reach("http://" + url)));
        console.log("$(WHO) $$(WHO)", read("namespace"), response.resume().statusCode, ...reached);
      });`,
    );
    expect(await outcomeOf("probe")).toBe("CompletionsReached");
    expect(await request(local.api, "GET", podLog(await podWith("job-name", "probe")))).toBe(
      "driver $(WHO) default 403 401 200 ECONNREFUSED ENOTFOUND\n",
    );
  });

  test("a Job fails once, or at its deadline, and its deletion takes its pods", async () => {
    await Promise.all([
      startJob("fails", "process.exit(2)"),
      startJob("overdue", "setInterval(() => {}, 1000)", { activeDeadlineSeconds: 1 }),
      startJob("endless", "setInterval(() => {}, 1000)"),
    ]);
    expect([await outcomeOf("fails"), await outcomeOf("overdue")]).toEqual([
      "BackoffLimitExceeded",
      "DeadlineExceeded",
    ]);
    const pod = await podWith("job-name", "endless");
    await request(local.api, "DELETE", "/apis/batch/v1/namespaces/default/jobs/endless?propagationPolicy=Foreground");
    await eventually(async () => expect(await local.api.get("Job", ref("endless"))).toBeUndefined());
    expect(await local.api.get("Pod", ref(pod))).toBeUndefined();
  });
});
