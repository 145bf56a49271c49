/** A StaticSite, and the pages that are open while it changes. */
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { DataResource } from "cdktf";
import { expect, test } from "vitest";
import { configure, StaticSite } from "../../constructs";
import type { Cluster } from "../../src/cluster/api/client";
import { releasesOf } from "../../src/cluster/deployed/releases";
import { LABELS } from "../../src/fission/labels";
import { prepareKeepers } from "../../src/shipping/sites/keepers";
import { eventually, ref } from "../local/fixture";
import { folder } from "../support/files";
import { inventory } from "../support/inventory";
import type { Definition } from "../support/project";
import { REAL, useFission } from "../support/scenario";
import { tool } from "../support/tools";

const fixture = useFission({ pruneMinimumAgeMs: 0 });
const FILM = randomBytes(400_000);
const scriptOf = (version: number) => `assets/app-Bd${version}Xk9aQ.js`;
const textOf = (version: number) => `console.log(${version});\n`.repeat(200);

/** The first is large enough to be uploaded. It keeps no release, so only its keeper holds its archive. */
const site =
  (version: number, { fails = false, keepReleases = 0, name = "web" } = {}): Definition =>
  (stack) => {
    const directory = folder({
      "index.html": String(version),
      [scriptOf(version)]: textOf(version),
      ".env": "hidden",
      ...(version === 1 && { "film é 100%.mp4": FILM }),
    });
    const failing = fails ? [new DataResource(stack, "failing", {})] : [];
    failing[0]?.addOverride("provisioner", [{ "local-exec": { command: "exit 1" } }]);
    configure(stack, { routePrefix: `/${stack.node.id}` });
    const props = { directory, spa: true, keepReleases, dependsOn: failing };
    return { url: new StaticSite(stack, name, props).url };
  };

/** The client of a process that is killed before its write of this number. */
function killedAt(write: number): Cluster {
  return new Proxy(fixture.api, {
    get: (api, key: keyof Cluster) =>
      ["create", "patch", "delete"].includes(key) && --write <= 0
        ? () => Promise.reject(new Error("killed"))
        : api[key],
  });
}

test("a page gets its hashed files through deploys, red ones, restarts and a rollback, and a destroy leaves nothing", async () => {
  const project = fixture.project("site");
  const { id } = project;
  const get = (path: string, headers = {}) => fixture.fetch(`/${id}/${path}`, { headers });
  const hasScript = async (version: number) => (await (await get(scriptOf(version))).text()) === textOf(version);
  const scripts = async () =>
    (await Promise.all([1, 2, 3, 4, 5].map(async (each) => ((await hasScript(each)) ? each : [])))).flat();
  /** What pages saw that were loaded while `work` ran, or just before. */
  const browse = async (work: () => Promise<unknown>) => {
    const [pages, seen] = [new Set<string>(), new Set<string>()];
    let isWorking = true;
    const visit = async () => {
      pages.add(await (await get("")).text());
      for (const page of pages) seen.add(`${page} ${(await hasScript(Number(page))) ? "whole" : "broken"}`);
    };
    const visitor = async () => {
      while (isWorking) await Promise.all([visit(), sleep(50)]);
      await visit();
    };
    await Promise.all([visitor(), work().finally(() => (isWorking = false))]);
    return [...seen].sort();
  };

  await project.deploy(site(1));
  const home = await fetch(project.outputs.url);
  expect([home.url, await home.text(), home.headers.get("cache-control")]).toEqual([
    `${project.outputs.url}/`,
    "1",
    "no-cache",
  ]);
  expect(Object.fromEntries((await get(scriptOf(1), { "accept-encoding": "gzip" })).headers)).toMatchObject({
    "content-type": "text/javascript; charset=utf-8",
    "content-encoding": "gzip",
    "cache-control": expect.stringContaining("immutable"),
  });
  const part = await get(encodeURIComponent("film é 100%.mp4"), { range: "bytes=300000-300009" });
  expect([part.status, Buffer.from(await part.arrayBuffer())]).toEqual([206, FILM.subarray(300_000, 300_010)]);
  const paths = ["orders/7", "missing.js", scriptOf(2), ".env", "_fission/load.js", "_fission/site.js"];
  expect(await Promise.all(paths.map((path) => fixture.status(`/${id}/${path}`)))).toEqual([
    200, 404, 404, 404, 404, 404,
  ]);
  expect(await fixture.status(`/${id}/`, { method: "HEAD" })).toBe(200);

  fs.rmSync(`${project.stackDirectory}/uploads`, { recursive: true });
  expect(await browse(() => project.deploy(site(2, { keepReleases: 1 })))).toEqual(["1 whole", "2 whole"]);
  expect((await get("", { "if-none-match": home.headers.get("etag")! })).status).toBe(200);
  await project.expectEmptyPlan();
  expect(await tool(fixture, "list")).not.toContain(`${id}-web-files`);

  // The pods of the old version know the new one's files before any page can name them.
  await project.failToDeploy(site(3, { fails: true, keepReleases: 1 }));
  if (!REAL) await fixture.cluster.pruneArchives();
  await fixture.restartPodsOf(id);
  await eventually(async () => expect([await fixture.text(`/${id}/`), await scripts()]).toEqual(["2", [1, 2, 3]]));

  expect(await browse(() => project.deploy(site(4, { keepReleases: 1 })))).toEqual(["2 whole", "4 whole"]);
  expect(await scripts(), "the red deploy does not count").toEqual([1, 2, 4]);
  await project.deploy(site(5, { keepReleases: 3 }));
  expect(await scripts()).toEqual([2, 4, 5]);

  // A rollback to code that has no keeper, after one that was killed between a route and its keeper.
  const selection = { namespace: "default", labelSelector: `${LABELS.keeperOf}=${id}-web` };
  for (const { metadata } of await fixture.api.list("HTTPTrigger", selection))
    await fixture.api.delete("HTTPTrigger", metadata);
  const fn = (await fixture.api.get("Function", ref(`${id}-web`)))!;
  const [, { keptCode }] = await releasesOf(fixture.api, fn);
  await expect(prepareKeepers(killedAt(4), fn, keptCode)).rejects.toThrow("killed");
  expect(await browse(() => tool(fixture, "rollback", `${id}-web`, "--auto-approve"))).toEqual(["4 whole", "5 whole"]);

  const keepers = await fixture.api.list("Function", selection);
  expect(await browse(() => project.deploy(site(6, { name: "front" })))).toEqual(["4 whole", "6 whole"]);
  keepers.push(
    ...(await fixture.api.list("Function", { ...selection, labelSelector: `${LABELS.keeperOf}=${id}-front` })),
  );
  const code = keepers.map(({ spec }) => spec.package.packageref!.name!);
  await project.destroy();
  await eventually(async () => {
    const left = await Promise.all([id, ...code].map((prefix) => inventory(fixture.api, prefix)));
    const deployments = await fixture.api.listMetadata("Deployment", selection);
    expect([...left.flat(), ...deployments]).toEqual([]);
  });
});
