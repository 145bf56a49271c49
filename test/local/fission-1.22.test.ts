import { expect, test } from "vitest";
import { send } from "../../src/cluster/api/http";
import { answering, eventually, literal, ref, useCluster } from "./fixture";

const local = useCluster({ fissionVersion: "1.22", namespaces: ["listed"] });

test("the webhook fills a Package's status at creation", async () => {
  const create = async (name: string, archives: object) =>
    (await local.api.apply("Package", { metadata: ref(name), spec: { environment: ref("any"), ...archives } })).status;
  const archive = await literal(answering("1"));
  expect(await create("deployment", { deployment: archive, source: archive })).toMatchObject({ buildstatus: "none" });
  expect(await create("source", { source: archive })).toMatchObject({ buildstatus: "pending" });
  expect(await create("neither", {})).toMatchObject({ buildstatus: "failed" });
});

test("newer fields and kinds are unknown, and a bad schedule or name is refused", async () => {
  await expect(local.route("cors", { relativeurl: "/cors", corsConfig: {} })).rejects.toThrow("corsConfig");
  await expect(local.api.list("FissionTenant")).rejects.toMatchObject({ reason: "no-fission" });
  const spec = { functionref: { type: "name", name: "any" }, cron: "never" } as const;
  await expect(local.api.apply("TimeTrigger", { metadata: ref("bad"), spec })).rejects.toThrow("cron");
  await expect(local.deploy("with.dot", {})).rejects.toThrow("DNS-1123");
});

test("a Function with no StrategyType is refused", async () => {
  const fn = { InvokeStrategy: { ExecutionStrategy: { ExecutorType: "poolmgr" } } };
  await expect(local.deploy("untyped", { fn })).rejects.toThrow("StrategyType must be execution");
});

test("every Function is public, with no signature and no finalizer", async () => {
  await local.serve("open", { namespace: "listed", files: { ...answering("request.url"), link: { link: "main.js" } } });
  expect(await local.text("/fission-function/listed/open/sub?x")).toBe("/sub?x");
  expect((await local.api.get("Function", ref("open", "listed")))?.metadata.finalizers).toBeUndefined();
  expect(await local.api.get("Secret", ref("fission-internal-auth", "fission"))).toBeUndefined();
  expect(await local.api.get("Service", ref("router-internal", "fission"))).toBeUndefined();
});

test("the router ignores the host's port, redirects unclean paths and reports errors as text", async () => {
  await local.serve("broken", { files: { "main.js": "syntax error" }, route: { host: "shop.test" } });
  const get = (path: string) => send(local.cluster.routerUrl, { path, headers: { host: "shop.test:80" }, timeout: 0 });
  expect((await get("/broken")).resume()).toMatchObject({
    statusCode: 500,
    headers: { "content-type": expect.stringMatching(/^text/) },
  });
  expect((await get("//broken")).resume()).toMatchObject({ statusCode: 301, headers: { location: "/broken" } });
  expect(await (await local.fetch("/_version")).json()).toMatchObject({ Build: { Version: "v1.22.0" } });
});

test("a namespace is served when the Deployments list it, not when it is labelled", async () => {
  await local.api.apply("Namespace", { metadata: { name: "shop", labels: { "fission.io/enabled": "true" } } });
  await local.serve("cart", { namespace: "shop", files: answering("'cart'") });
  expect(await local.status("/cart")).toBe(404);
  for (const deployment of await local.api.list("Deployment", { namespace: "fission" })) {
    const { env } = deployment.spec!.template.spec!.containers[0]!;
    env!.find(({ name }) => name === "FISSION_RESOURCE_NAMESPACES")!.value += ",shop";
    await local.api.replace("Deployment", deployment);
  }
  await eventually(async () => expect(await local.text("/cart")).toBe("cart"));
});

test("what was deployed, built code included, survives a stop and a start", async () => {
  await local.serve("kept", {
    runtime: "python",
    build: true,
    files: { "main.py": "def main() -> str:\n  return 'kept'" },
  });
  await local.cluster.stop();
  await expect(local.start({ fissionVersion: "1.27" })).rejects.toThrow("holds a Fission 1.22 cluster");
  await local.start({ fissionVersion: "1.22" });
  expect([await local.text("/kept"), await local.text("/cart")]).toEqual(["kept", "cart"]);
});
