import { createHash, randomBytes } from "node:crypto";
import { writeFile } from "node:fs/promises";
import path from "node:path";
import { afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { forward } from "../../src/cluster/api/port-forward";
import { download, upload } from "../../src/cluster/components/storage";
import { latestBuild } from "../../src/cluster/deployed/builds";
import { findFunction } from "../../src/cluster/deployed/functions";
import { readTriggers } from "../../src/cluster/deployed/overview";
import { pauseTrigger, resumeTrigger } from "../../src/cluster/deployed/pause";
import { readSource } from "../../src/cluster/deployed/source";
import type { Session } from "../../src/cluster/session";
import { archiveUrl } from "../../src/fission/components/services";
import { LABELS } from "../../src/fission/labels";
import { STORAGE_LIMIT_BYTES } from "../../src/fission/limits";
import { eventually, literal, ref, useCluster, zipOf } from "../local/fixture";
import { request } from "../support/requests";
import { sessionOf } from "./seed";

const fixture = useCluster();
let session: Session;
beforeAll(() => void (session = sessionOf(fixture)));
afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

async function fileOf(name: string, content: Buffer | Iterable<Buffer>): Promise<string> {
  const file = path.join(fixture.directory, name);
  await writeFile(file, content);
  return file;
}

describe("the client", () => {
  test("creates, replaces, patches, lists and deletes", async () => {
    const { cluster } = session;
    const created = await cluster.create("ConfigMap", {
      metadata: { ...ref("c"), labels: { x: "y" } },
      data: { a: "1" },
    });
    await cluster.replace("ConfigMap", { ...created, data: { a: "2" } });
    await expect(cluster.replace("ConfigMap", created)).rejects.toMatchObject({ reason: "conflict" });
    expect((await cluster.patch("ConfigMap", ref("c"), { data: { b: "3" } })).data).toEqual({ a: "2", b: "3" });
    const selector = { namespace: "default", labelSelector: "x=y" };
    expect(await cluster.listMetadata("ConfigMap", selector)).toMatchObject([{ name: "c" }]);
    expect([await cluster.delete("ConfigMap", ref("c")), await cluster.delete("ConfigMap", ref("c"))]).toEqual([
      true,
      false,
    ]);
    expect(await cluster.get("ConfigMap", ref("c"))).toBeUndefined();
  });

  test.each(["", "..", "a/b", "a?b"])("finds nothing under the name %j", async (name) => {
    expect(await session.cluster.get("Function", ref(name))).toBeUndefined();
  });

  test("tells an absent CRD from an absent object", async () => {
    const get = (plural: string) =>
      session.cluster.server.json({
        path: `/apis/fission.io/v1/namespaces/default/${plural}/x`,
        action: `get ${plural}.fission.io`,
      });
    await expect(get("absents")).rejects.toMatchObject({ reason: "no-fission" });
    await expect(get("functions")).rejects.toMatchObject({ reason: "not-found" });
  });

  test("gives the cluster's reason when a forwarded port is closed", async () => {
    const closed = await forward(session.cluster, { namespace: "fission", labelSelector: "svc=executor", port: 1 });
    const error = await fetch(closed.url).catch((cause) => closed.explain(cause));
    await closed.close();
    expect(String(error)).toMatch(/port 1 of pod "executor".*connection refused/);
  });
});

describe("the storage service", () => {
  test("takes a signed upload just under its limit, and gives the same bytes back", async () => {
    const block = randomBytes(1024 * 1024 - 4);
    const blocks = Array.from({ length: 256 }, () => block);
    const progress: number[] = [];
    const id = await upload(session.cluster, await fileOf("large", blocks), {
      onProgress: (sent) => progress.push(sent),
    });
    expect(progress.at(-1)).toBe(256 * block.length);

    const digest = (parts: Buffer[]) =>
      parts.reduce((hash, part) => hash.update(part), createHash("md5")).digest("hex");
    expect(digest([(await download(session.cluster, id))!])).toBe(digest(blocks));
    expect(await download(session.cluster, id, { maxBytes: 1000 })).toBeUndefined();
  });

  test("refuses a larger file before sending it", async () => {
    const file = await fileOf("larger", Buffer.alloc(STORAGE_LIMIT_BYTES));
    await expect(upload(session.cluster, file)).rejects.toThrow(/takes requests of up to 268435456/);
  });

  test("names a pruned archive and a wrong FISSION_STORAGESVC_URL", async () => {
    await expect(download(session.cluster, "gone")).rejects.toThrow(/no longer has the archive/);
    const closed = await forward(session.cluster, { namespace: "fission", labelSelector: "svc=router", port: 8888 });
    await closed.close();
    vi.stubEnv("FISSION_STORAGESVC_URL", closed.url);
    await expect(download(session.cluster, "any")).rejects.toThrow(/Check FISSION_STORAGESVC_URL/);
  });
});

describe("source", () => {
  async function sourceOf(name: string, spec: object) {
    await fixture.deploy(name, { environment: { poolsize: 0 }, package: spec });
    return readSource(session, await findFunction(session, name));
  }
  async function stored(bytes: Buffer) {
    return { type: "url", url: archiveUrl("fission", await upload(session.cluster, await fileOf("stored", bytes))) };
  }

  test("shows the source archive, not the build's output", async () => {
    const source = await sourceOf("both", {
      source: await literal({ "a.ts": "a" }),
      deployment: await literal({ "a.js": "b" }),
    });
    expect(source.files.map((file) => file.path)).toEqual(["a.ts"]);
  });

  test("shows a bare file", async () => {
    const { files } = await sourceOf("bare", { deployment: { type: "literal", literal: btoa("print(1)") } });
    expect(files).toEqual([{ path: "source", bytes: Buffer.from("print(1)"), binary: false }]);
  });

  test("names an outside URL without its key, and does not fetch it", async () => {
    const url = `${fixture.cluster.routerUrl}/code.zip`;
    expect(await sourceOf("outside", { deployment: { type: "url", url: `${url}?signature=key` } })).toMatchObject({
      files: [],
      location: `${url}?…`,
    });
  });

  test("names the image of a container function", async () => {
    const podspec = { containers: [{ name: "boxed", image: "example/app:1" }] };
    const InvokeStrategy = { ExecutionStrategy: { ExecutorType: "container", MinScale: 0, MaxScale: 1 } };
    await fixture.deploy("boxed", { environment: { poolsize: 0 }, fn: { podspec, InvokeStrategy } });
    const source = await readSource(session, await findFunction(session, "boxed"));
    expect(source).toMatchObject({ files: [], location: "example/app:1" });
  });

  test("reads from the storage service, leaving out what passes the cap", async () => {
    const zip = await zipOf({ "big.txt": "x".repeat(33 * 1024 * 1024), "main.js": "small" });
    const source = await sourceOf("capped", { deployment: await stored(zip) });
    expect(source.files.map((file) => file.path)).toEqual(["main.js"]);
    expect(source.notice).toBe("1 of 2 files left out: the viewer unpacks up to 32 MiB and 2000 files.");
  });

  test("stops inflating a file that is larger than its entry says", async () => {
    const zip = await zipOf({ "big.txt": "x".repeat(1024 * 1024) });
    const uncompressedSizeOffset = zip.indexOf("PK\x01\x02") + 24;
    zip.writeUInt32LE(10, uncompressedSizeOffset);
    const deployment = { type: "literal", literal: zip.toString("base64") };
    await expect(sourceOf("lying", { deployment })).rejects.toThrow(/Cannot unpack Package "lying": too many bytes/);
  });
});

test("the latest build is a newer Package's, while the function stays on the old one", async () => {
  const labels = { [LABELS.package]: "family" };
  await fixture.deploy("family-1", { environment: { poolsize: 0 } });
  const old = await fixture.api.patch("Package", ref("family-1"), { metadata: { labels } });
  // Creation times count whole seconds.
  await eventually(() => expect(Date.now()).toBeGreaterThan(Date.parse(`${old.metadata.creationTimestamp}`) + 1000));
  await fixture.api.create("Package", {
    metadata: { ...ref("family-2"), labels },
    spec: { environment: ref("family-1") },
  });
  await fixture.built("family-2");
  const build = await latestBuild(session, await findFunction(session, "family-1"));
  expect(build).toMatchObject({ package: "family-2", state: "failed", serving: false });
});

describe("pause and resume", () => {
  const SPEC = { relativeurl: "/a", methods: ["GET"], functionref: { type: "name", name: "f" } };
  const METADATA = { labels: { team: "shop" }, annotations: { note: "kept" } };

  /** What `kubernetes_manifest` sends. */
  function deploy(name: string, spec: object = SPEC, metadata: object = METADATA): Promise<any> {
    const url = `/apis/fission.io/v1/namespaces/default/httptriggers/${name}?fieldManager=Terraform&force=true`;
    const body = { apiVersion: "fission.io/v1", kind: "HTTPTrigger", metadata: { name, ...metadata }, spec };
    return request(fixture.api, "PATCH", url, body, "application/apply-patch+yaml");
  }
  const live = (name: string) => fixture.api.get("HTTPTrigger", ref(name));
  const record = (name: string) => fixture.api.get("ConfigMap", ref(`paused-httptrigger-${name}`));
  const listed = async (name: string) => (await readTriggers(session)).triggers.filter((item) => item.name === name);

  /** A session that runs `hook` after each of its writes has reached the cluster. */
  function afterEachWrite(hook: (count: number) => unknown): Session {
    const hooked = sessionOf(fixture);
    const { server: api } = hooked.cluster;
    const json = api.json.bind(api);
    let count = 0;
    vi.spyOn(api, "json").mockImplementation(async (request) => {
      const result = await json(request);
      if (request.method) await hook(++count);
      return result;
    });
    return hooked;
  }
  const dyingAfter = (writes: number) =>
    afterEachWrite((count) => count === writes && Promise.reject(new Error("killed")));

  async function expectRestored(name: string): Promise<void> {
    expect(await live(name)).toMatchObject({ metadata: METADATA, spec: SPEC });
    expect(await record(name)).toBeUndefined();
    // A field leaves the object only if Terraform is its one manager.
    const redeployed = await deploy(name, SPEC, {});
    expect([redeployed.metadata.labels, redeployed.metadata.annotations]).toEqual([undefined, undefined]);
  }

  test.each([1, 2, 3])("a pause that dies after write %i loses nothing", async (writes) => {
    const [repeated, abandoned] = [`repeated-${writes}`, `abandoned-${writes}`];
    for (const name of [repeated, abandoned]) {
      await deploy(name);
      // A status that the router wrote later would make the pause start again, and shift the count.
      await eventually(async () => expect((await live(name))?.status?.conditions).toBeDefined());
      await expect(pauseTrigger(dyingAfter(writes), { name })).rejects.toThrow("killed");
      expect(await listed(name)).toMatchObject([{ paused: writes > 1 }]);
    }
    await pauseTrigger(session, { name: repeated });
    expect(await live(repeated)).toBeUndefined();
    for (const name of [repeated, abandoned]) {
      await resumeTrigger(session, { name });
      await expectRestored(name);
    }
  });

  test.each([1, 2, 3])("a resume that dies after write %i is finished by the next", async (writes) => {
    const name = `resumed-${writes}`;
    await deploy(name);
    await pauseTrigger(session, { name });
    await expect(resumeTrigger(dyingAfter(writes), { name })).rejects.toThrow("killed");
    expect(await listed(name)).toMatchObject([{ paused: false }]);
    await resumeTrigger(session, { name });
    await expectRestored(name);
  });

  test("a deploy restores what the code says, and a later resume leaves that alone", async () => {
    const name = "redeployed";
    await deploy(name);
    await pauseTrigger(session, { name });
    await deploy(name, { ...SPEC, relativeurl: "/new" });
    expect(await listed(name)).toMatchObject([{ paused: false, path: "/new" }]);
    expect(await resumeTrigger(session, { name })).toMatchObject({ changed: false });
    expect((await live(name))?.spec.relativeurl).toBe("/new");
    expect(await record(name)).toBeUndefined();
  });

  test("an edit in the middle of a pause is kept", async () => {
    const name = "edited";
    await deploy(name);
    await pauseTrigger(
      afterEachWrite((count) => count === 1 && deploy(name, { ...SPEC, relativeurl: "/new" })),
      { name },
    );
    expect(await listed(name)).toMatchObject([{ paused: true, path: "/new" }]);
  });

  test("a resume in the middle of a pause loses nothing", async () => {
    const name = "raced";
    await deploy(name);
    await pauseTrigger(
      afterEachWrite((count) => count === 1 && resumeTrigger(session, { name })),
      { name },
    );
    await resumeTrigger(session, { name });
    await expectRestored(name);
  });

  async function storeRecord(name: string, formatVersion: string): Promise<void> {
    const trigger = JSON.stringify({
      apiVersion: "fission.io/v1",
      kind: "HTTPTrigger",
      metadata: { name },
      spec: SPEC,
    });
    await fixture.api.create("ConfigMap", {
      metadata: { ...ref(`paused-httptrigger-${name}`), labels: { "cdktf-fission/paused-trigger": "HTTPTrigger" } },
      data: { formatVersion, pausedAt: "2026-01-01T00:00:00.000Z", trigger },
    });
  }

  test("format 1 stays readable", async () => {
    await storeRecord("stored", "1");
    await resumeTrigger(session, { name: "stored" });
    expect((await live("stored"))?.spec).toMatchObject(SPEC);
  });

  test("a newer format is reported and kept", async () => {
    await storeRecord("future", "2");
    await expect(resumeTrigger(session, { name: "future" })).rejects.toThrow(/format 2\. Upgrade/);
    expect((await readTriggers(session)).warnings).toEqual([expect.stringContaining("format 2")]);
    expect(await record("future")).toBeDefined();
  });
});
