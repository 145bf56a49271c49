import { expect, test } from "vitest";
import { LogReader } from "../../src/cluster/deployed/logs";
import { clusterAt, readyPod, serve } from "./mock-cluster";

test.each([0, 1, 2, 10])("after a tail of %i, lines that share a time come once, and later ones come", async (tail) => {
  const log = ["a", "b", "c"].map((text) => `2026-01-01T00:00:00.001Z ${text}\n`);
  const { url } = await serve((request, response) => {
    const { pathname, searchParams } = new URL(request.url!, "http://mock");
    if (pathname.endsWith("/log")) return void response.end(log.slice(-Number(searchParams.get("tailLines"))).join(""));
    response.end(JSON.stringify({ metadata: {}, items: pathname.endsWith("/pods") ? [readyPod("api")] : [] }));
  });
  const session = { cluster: clusterAt(url), namespace: "shop", fissionNamespace: "fission" };
  const reader = new LogReader(session, { tail });
  const read = async () => (await reader.read()).map(({ text }) => text);
  expect(await read()).toEqual(["a", "b", "c"].slice(Math.max(0, 3 - tail)));
  log.push("2026-01-01T00:00:00.002Z d\n");
  expect(await read()).toEqual(["d"]);
  log.push("2026-01-01T00:00:00.002Z e\n");
  expect(await read()).toEqual(["e"]);
});
