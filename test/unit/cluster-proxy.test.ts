import dns from "node:dns";
import net from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { generate } from "selfsigned";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { send } from "../../src/cluster/api/http";
import { forwardToPod } from "../../src/cluster/api/port-forward";
import { acceptTunnels, clusterAt, type Mock, readyPod, serve } from "./mock-cluster";

const NAME = "api.cluster.invalid";
const VERSION = { path: "/version", action: "get /version" };
const identity = await generate([{ name: "commonName", value: NAME }], {
  keyType: "ec",
  algorithm: "sha256",
  extensions: [{ name: "subjectAltName", altNames: [{ type: 2, value: NAME }] }],
});
const TLS = { key: identity.private, cert: identity.cert };
const TRUST = { caData: btoa(identity.cert) };

beforeEach(() => {
  for (const name of ["HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"]) {
    vi.stubEnv(name, undefined);
    vi.stubEnv(name.toLowerCase(), undefined);
  }
  // No name resolves, so only a proxy leads to the server, and nothing leaves the machine.
  const lookup = dns.lookup as any;
  vi.spyOn(dns, "lookup").mockImplementation(((host: string, ...rest: any[]) =>
    host === "127.0.0.1" ? lookup(host, ...rest) : process.nextTick(rest.at(-1), new Error("sent directly"))) as any);
});
afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

/** Leads every CONNECT to `target`, and notes what was asked. */
async function proxyTo(target: Mock): Promise<Mock & { asked: string[] }> {
  const proxy = { ...(await serve()), asked: [] as string[] };
  proxy.server.on("connect", (request, client) => {
    proxy.asked.push([request.url, request.headers["proxy-authorization"]].filter(Boolean).join(" "));
    const upstream = net.connect(target.port, "127.0.0.1").on("error", () => client.destroy());
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    client.pipe(upstream).pipe(client);
  });
  return proxy;
}

const apiServer = (tls?: object): Promise<Mock> => serve((_, response) => response.end('{"ok":true}'), tls);

test("HTTPS_PROXY carries requests and port-forwards, with its password and the cluster's CA", async () => {
  const server = await apiServer(TLS);
  acceptTunnels(server, () => [200, "from the pod"]);
  const proxy = await proxyTo(server);
  vi.stubEnv("HTTPS_PROXY", `http://me:p%40ss@127.0.0.1:${proxy.port}`);
  const cluster = clusterAt(`https://${NAME}:6443`, TRUST);
  expect(await cluster.server.json(VERSION)).toEqual({ ok: true });
  const forward = await forwardToPod(cluster, readyPod("router"), 8888);
  expect(await text(await send(forward.url, { timeout: 20_000, agent: false }))).toBe("from the pod");
  await forward.close();
  expect(new Set(proxy.asked)).toEqual(new Set([`${NAME}:6443 Basic ${btoa("me:p@ss")}`]));
  await expect(clusterAt(`https://${NAME}`).server.json(VERSION)).rejects.toThrow(/self.signed/);
});

test("http_proxy, with no scheme, carries plain HTTP", async () => {
  vi.stubEnv("http_proxy", `127.0.0.1:${(await proxyTo(await apiServer())).port}`);
  expect(await clusterAt(`http://${NAME}`).server.json(VERSION)).toEqual({ ok: true });
});

test("the kubeconfig's proxy-url beats the variables", async () => {
  const server = await apiServer(TLS);
  const [named, ambient] = [await proxyTo(server), await proxyTo(server)];
  vi.stubEnv("HTTPS_PROXY", ambient.url);
  vi.stubEnv("NO_PROXY", "*");
  await clusterAt(`https://${NAME}`, { ...TRUST, proxyUrl: named.url }).server.json(VERSION);
  expect([named.asked, ambient.asked]).toEqual([[`${NAME}:443`], []]);
});

test("a proxy that refuses is named, without its password", async () => {
  const proxy = await serve();
  proxy.server.on("connect", (_, client) => client.end("HTTP/1.1 407 Who\r\n\r\n"));
  vi.stubEnv("HTTPS_PROXY", `http://me:hunter2@127.0.0.1:${proxy.port}`);
  await expect(clusterAt(`https://${NAME}`).server.json(VERSION)).rejects.toThrow(
    new RegExp(`^(?!.*hunter2).*through the proxy ${proxy.url}: .*407`),
  );
});

test.each(["proxy", "server"])("a silent %s ends in a time-out", { timeout: 30_000 }, async (silent) => {
  const server = await serve(() => {}, TLS);
  const proxy = silent === "server" ? await proxyTo(server) : await serve();
  if (silent === "proxy") proxy.server.on("connect", () => {});
  const cluster = clusterAt(`https://${NAME}`, { ...TRUST, proxyUrl: proxy.url }, {}, 300);
  await expect(cluster.server.json(VERSION)).rejects.toThrow(/timeout|no answer/);
  await expect(forwardToPod(cluster, readyPod("router"), 8888)).rejects.toThrow(/timeout|timed out/);
});

test("an idle port-forward through a proxy outlives the time-out", async () => {
  const server = await apiServer(TLS);
  acceptTunnels(server, () => [200, "still here"]);
  const cluster = clusterAt(`https://${NAME}`, { ...TRUST, proxyUrl: (await proxyTo(server)).url }, {}, 2_000);
  const forward = await forwardToPod(cluster, readyPod("router"), 8888);
  const socket = net.connect(Number(new URL(forward.url).port), "127.0.0.1");
  await sleep(2_500);
  const response = await send(forward.url, { timeout: 20_000, createConnection: () => socket });
  expect(await text(response)).toBe("still here");
  await forward.close();
});

test.each<[string, string, boolean]>([
  ["https://a.example", "", true],
  ["http://a.example", "", false],
  ["https://localhost:6443", "", false],
  ["https://127.9.9.9", "", false],
  ["https://[::1]:6443", "", false],
  ["https://a.example", "*", false],
  ["https://a.example", "other, A.Example ", false],
  ["https://api.a.example", "a.example", false],
  ["https://banana.example", "a.example", true],
  ["https://a.example", ".a.example", true],
  ["https://api.a.example", "*.a.example", false],
  ["https://a.example", "a.example:443", false],
  ["https://a.example:6443", "a.example:443", true],
  ["https://192.0.2.7", "192.0.2.0/24", false],
  ["https://192.0.2.7", "192.0.2.0/30,192.0.2.0/99,2.7,/,:", true],
  ["https://192.0.2.7:6443", "192.0.2.7:6443", false],
  ["https://[2001:db8::7]", "2001:db8::/32", false],
  ["https://[2001:db8::7]", "2001:db8:0::7", false],
  ["https://[2001:db8::7]", "[2001:db8::7]:8443", true],
])("with only HTTPS_PROXY, %s and NO_PROXY=%j: proxied is %s", async (server, NO_PROXY, isProxied) => {
  const { proxyFromEnvironment } = await import("../../src/cluster/api/proxy");
  const proxy = proxyFromEnvironment(server, { HTTPS_PROXY: "proxy.example:3128", NO_PROXY });
  expect(proxy).toBe(isProxied ? "http://proxy.example:3128" : undefined);
});
