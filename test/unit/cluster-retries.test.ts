import type { ServerResponse } from "node:http";
import net, { type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import type { Cluster } from "../../src/cluster/api/client";
import { forwardToPod } from "../../src/cluster/api/port-forward";
import { acceptTunnels, clusterAt, readyPod, serve } from "./mock-cluster";

type Fault = (response: ServerResponse) => void;
const status =
  (code: number, retryAfter?: string): Fault =>
  (response) =>
    response.writeHead(code, retryAfter ? { "retry-after": retryAfter } : {}).end('{"message":"busy"}');
const reset: Fault = (response) => response.socket!.resetAndDestroy();
const cutShort: Fault = (response) => response.writeHead(200).write("{", () => response.destroy());

/** Fails the first `count` requests, and notes when each one came. */
async function failing(fault: Fault, count = 1): Promise<{ cluster: Cluster; arrivals: number[] }> {
  const arrivals: number[] = [];
  const { url } = await serve((_, response) =>
    arrivals.push(Date.now()) <= count ? fault(response) : response.end('{"ok":true}'),
  );
  return { cluster: clusterAt(url), arrivals };
}

const name = { name: "shop" };
const CALLS = {
  get: (cluster: Cluster) => cluster.get("Namespace", name),
  patch: (cluster: Cluster) => cluster.patch("Namespace", name, {}),
  delete: (cluster: Cluster) => cluster.delete("Namespace", name),
  create: (cluster: Cluster) => cluster.create("Namespace", { metadata: name }),
  "JSON patch": (cluster: Cluster) =>
    cluster.server.json({
      method: "PATCH",
      path: "/list",
      headers: { "content-type": "application/json-patch+json" },
      action: "append",
    }),
};

test.each<[keyof typeof CALLS, string, Fault]>([
  ["get", "429", status(429)],
  ["get", "500", status(500)],
  ["get", "a reset", reset],
  ["get", "half a body", cutShort],
  ["patch", "503", status(503)],
  ["delete", "a reset", reset],
  ["create", "429", status(429, "0")],
])("%s is repeated after %s", async (call, _what, fault) => {
  const { cluster, arrivals } = await failing(fault);
  expect(await CALLS[call](cluster)).toBeTruthy();
  expect(arrivals).toHaveLength(2);
});

test.each<[keyof typeof CALLS, string, Fault]>([
  ["create", "504", status(504, "0")],
  ["create", "a reset", reset],
  ["create", "half a body", cutShort],
  ["JSON patch", "500", status(500)],
  ["get", "400", status(400)],
  ["get", "a request to wait for an hour", status(429, "3600")],
])("%s is not repeated after %s", async (call, _what, fault) => {
  const { cluster, arrivals } = await failing(fault);
  await expect(CALLS[call](cluster)).rejects.toThrow(/^Cannot/);
  expect(arrivals).toHaveLength(1);
});

test("nothing is sent before Retry-After has passed", async () => {
  const { cluster, arrivals } = await failing(status(429, "1"));
  await CALLS.get(cluster);
  expect(arrivals[1] - arrivals[0]).toBeGreaterThan(950);
});

test("a lasting failure ends with the server's words", async () => {
  const { cluster, arrivals } = await failing(status(503), Infinity);
  await expect(CALLS.get(cluster)).rejects.toThrow('Cannot get namespaces "shop": busy');
  expect(arrivals).toHaveLength(5);
});

test("a silent server is asked once", async () => {
  let connections = 0;
  const { url, server } = await serve(() => {});
  server.on("connection", () => connections++);
  await expect(CALLS.get(clusterAt(url, {}, {}, 500))).rejects.toThrow("no answer");
  expect(connections).toBe(1);
});

test("a port-forward is opened again after 429 and 502", async () => {
  const refusals = [429, 502];
  const mock = await serve();
  acceptTunnels(
    mock,
    () => [200, ""],
    (_, done) => done(refusals.length === 0, refusals.shift()),
  );
  await (await forwardToPod(clusterAt(mock.url), readyPod("router"), 8888)).close();
  expect(refusals).toEqual([]);
});

test("a tunnel that opens after its caller has gone is closed, since it would keep a step from ending", async () => {
  const mock = await serve();
  const tunnels: Socket[] = [];
  const held: (() => void)[] = [];
  acceptTunnels(
    mock,
    () => [200, ""],
    // The first is the probe.
    ({ req }: any, done) => (tunnels.push(req.socket) === 1 ? done(true) : held.push(() => done(true))),
  );
  const forward = await forwardToPod(clusterAt(mock.url), readyPod("router"), 8888);
  net.connect(Number(new URL(forward.url).port), "127.0.0.1").on("error", () => {});
  await vi.waitFor(() => expect(held).toHaveLength(1), 10_000);
  await forward.close();
  await sleep(50);
  held[0]!();
  await vi.waitFor(() => expect(tunnels.map(({ destroyed }) => destroyed)).toEqual([true, true]), 10_000);
});
