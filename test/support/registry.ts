/**
 * Package indexes and an npm registry, for builders and tools that reach no other. They run in a thread of their own,
 * since a synth that installs blocks this one.
 */
import { createHash } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { Worker } from "node:worker_threads";
import { afterAll, beforeAll, inject } from "vitest";
import { NPM, npmTarball, PRIVATE, PUBLIC, pythonFiles } from "./catalogue";
import { realWheels } from "./package-tools";

/** By path: what is answered before the late releases, and after. */
type Pages = Record<string, [string | Buffer | undefined, string | Buffer]>;

/** A path starts with the name of a view, which has no late release until a PUT to it. The view `all` has them. */
const SERVER = `
  const { workerData: { pages, host }, parentPort } = require("node:worker_threads");
  const [released, requests] = [new Set(["all"]), {}];
  const server = require("node:http").createServer(({ method, url, headers }, response) => {
    const [, view, ...rest] = decodeURIComponent(url.split("?")[0]).split("/");
    if (method === "PUT") released.add(view);
    if (rest.length === 0) return response.end(String(requests[view] ?? 0));
    requests[view] = (requests[view] ?? 0) + 1;
    const page = pages[rest.join("/").replace(/\\/$/, "")]?.[Number(released.has(view))];
    if (page === undefined) return response.writeHead(404).end("{}");
    const isText = typeof page === "string";
    const type = !isText ? "application/octet-stream" : page[0] === "{" ? "application/json" : "text/html";
    const body = Buffer.from(isText ? page.replaceAll("$BASE", "http://" + headers.host + "/" + view) : page);
    response.writeHead(200, { "content-type": type, "content-length": body.length, "cache-control": "no-store" }).end(body);
  }).listen(0, host, () => parentPort.postMessage(server.address().port));`;

const digest = (algorithm: string, bytes: Buffer, encoding: "hex" | "base64") =>
  createHash(algorithm).update(bytes).digest(encoding);

async function makePages(): Promise<Pages> {
  const pages: Pages = {};
  const list = (index: string, name: string, file: string, bytes: Buffer, late = false): void => {
    pages[`files/${index}/${file}`] = [bytes, bytes];
    const link = `<a href="$BASE/files/${index}/${file}#sha256=${digest("sha256", bytes, "hex")}">${file}</a>\n`;
    const [early, all = ""] = pages[`${index}/${name}`] ?? [];
    pages[`${index}/${name}`] = [late ? early : (early ?? "") + link, all + link];
  };
  for (const [index, releases] of Object.entries({ simple: PUBLIC, private: PRIVATE, direct: PUBLIC }))
    for (const release of releases)
      for (const [file, bytes] of await pythonFiles(release, index))
        list(index, release.name, file, bytes, release.late);
  for (const file of await realWheels()) {
    const name = path.basename(file).split("-")[0].replaceAll("_", "-").toLowerCase();
    list("simple", name, path.basename(file), fs.readFileSync(file));
  }

  for (const name of new Set(NPM.map((each) => each.name))) {
    const entries: { late?: boolean; entry: any }[] = [];
    for (const release of NPM.filter((each) => each.name === name)) {
      const { version, late, manifest } = release;
      const [bytes, place] = [await npmTarball(release), `npm/${name}/-/${path.basename(name)}-${version}.tgz`];
      pages[place] = pages[`files/${path.basename(place)}`] = [bytes, bytes];
      const dist = { tarball: `$BASE/${place}`, integrity: `sha512-${digest("sha512", bytes, "base64")}` };
      entries.push({
        late,
        entry: { name, version, ...manifest, dist: { ...dist, shasum: digest("sha1", bytes, "hex") } },
      });
    }
    const packument = (shown: typeof entries): string => {
      const versions = Object.fromEntries(shown.map(({ entry }) => [entry.version, entry]));
      const time = Object.fromEntries(Object.keys(versions).map((each) => [each, "2020-01-01T00:00:00.000Z"]));
      return JSON.stringify({ name, versions, time, "dist-tags": { latest: Object.keys(versions).sort().at(-1) } });
    };
    pages[`npm/${name}`] = [packument(entries.filter(({ late }) => !late)), packument(entries)];
  }
  return pages;
}

export class View {
  constructor(readonly url: string) {}

  /** What aims each tool at it, and at nothing else. */
  get env(): Record<string, string> {
    const { url } = this;
    return {
      ...{ NPM_CONFIG_AUDIT: "false", NPM_CONFIG_UPDATE_NOTIFIER: "false", NPM_CONFIG_REGISTRY: `${url}/npm/` },
      ...{ PIP_DISABLE_PIP_VERSION_CHECK: "1", PIP_NO_CACHE_DIR: "1", PIP_INDEX_URL: `${url}/simple/` },
      ...{ PIP_TRUSTED_HOST: new URL(url).host, UV_DEFAULT_INDEX: `${url}/simple/`, UV_NO_CONFIG: "1" },
      ...{ UV_PYTHON_DOWNLOADS: "never", UV_NO_CACHE: "1" },
    };
  }

  /** The late releases appear. */
  async release(): Promise<void> {
    await fetch(this.url, { method: "PUT" });
  }

  async requests(): Promise<number> {
    return Number(await (await fetch(this.url)).text());
  }
}

let pages: Promise<Pages> | undefined;

export function useRegistry(): { builderEnv: Record<string, string>; newView(): View } {
  let [worker, url, views] = [undefined as Worker | undefined, "", 0];
  const builderEnv: Record<string, string> = {};
  beforeAll(async () => {
    const host = inject("realFission")?.hostAddress ?? "127.0.0.1";
    worker = new Worker(SERVER, { eval: true, workerData: { pages: await (pages ??= makePages()), host } });
    url = `http://${host}:${(await once(worker, "message"))[0]}`;
    Object.assign(builderEnv, new View(`${url}/all`).env);
  });
  afterAll(async () => void (await worker?.terminate()));
  return { builderEnv, newView: () => new View(`${url}/view${++views}`) };
}
