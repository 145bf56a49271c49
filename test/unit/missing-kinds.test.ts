import { expect, test } from "vitest";
import { readOverview } from "../../src/cluster/deployed/overview";
import { pauseTrigger } from "../../src/cluster/deployed/pause";
import { clusterAt, serve } from "./mock-cluster";

/** A cluster with one schedule, which answers as an API server does for the kinds that match `lacking`. */
async function sessionWithout(lacking: RegExp) {
  const schedule = {
    metadata: { name: "nightly" },
    spec: { cron: "@daily", functionref: { type: "name", name: "f" } },
  };
  const { url } = await serve((request, response) => {
    const path = request.url!.split("?")[0];
    if (lacking.test(path)) return void response.writeHead(404).end("404 page not found");
    if (/\/(router|[\w-]*absent)$/.test(path)) return void response.writeHead(404).end('{"details":{"name":"x"}}');
    response.end(JSON.stringify({ metadata: {}, items: path.endsWith("timetriggers") ? [schedule] : [] }));
  });
  return { cluster: clusterAt(url), namespace: "default", fissionNamespace: "fission" };
}

test("the tools go on without a kind of trigger that this Fission lacks", async () => {
  const session = await sessionWithout(/messagequeuetriggers/);
  expect((await readOverview(session)).triggers.map(({ name }) => name)).toEqual(["nightly"]);
  await expect(pauseTrigger(session, { name: "absent" })).rejects.toMatchObject({ reason: "not-found" });
});

test("a cluster that lacks them all has no Fission", async () => {
  const session = await sessionWithout(/fission\.io/);
  await expect(pauseTrigger(session, { name: "absent" })).rejects.toMatchObject({ reason: "no-fission" });
});
