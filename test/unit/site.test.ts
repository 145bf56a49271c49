/** A site's package and its server. The router is a stand-in that has only the keepers' routes. */
import fs from "node:fs";
import http, { type IncomingHttpHeaders } from "node:http";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { brotliDecompressSync, gunzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { Code, StaticSite, type StaticSiteProps } from "../../constructs";
import type { SiteOptions } from "../../src/archive/site/content";
import { listen, LOOPBACK } from "../../src/base/loopback";
import { findIn } from "../../src/cli/project";
import { KEEPER_HOST, keeperPrefix, SITE_LISTING } from "../../src/contracts/sites";
import { PROTECTION_ANNOTATION } from "../../src/fission/labels";
import { guessHashed } from "../../src/helpers/site/hashed";
import { siteServer } from "../../src/helpers/site/server";
import { NODE, read, treeOf } from "../support/code";
import { folder, type Tree } from "../support/files";
import { manifests, newStack, synthesized } from "../support/synth";

const UID = "0b6ea3b1-6d8c-4e0f-a2de-d263eaed4c76";
const FOREVER = "max-age=31536000, immutable";
const SCRIPT = "console.log(1);\n".repeat(200);

const packaged = (directory: string, options: SiteOptions = {}) =>
  treeOf(read(Code.ofSite(directory, options), { ...NODE, build: false }));

async function portOf(server: http.Server): Promise<number> {
  const listener = await listen(server);
  onTestFinished(() => listener.close());
  return listener.port;
}

function serverOf(tree: Tree, options: SiteOptions = {}, routerPort = 0): http.Server {
  const files = packaged(folder(tree), options);
  const settings = { ROUTER_URL: `http://${LOOPBACK}:${routerPort}`, IS_SPA: options.spa ? "1" : undefined };
  return siteServer(folder(files, ".pod "), JSON.parse(files[SITE_LISTING]), settings);
}

/** Not by `fetch`, which tidies paths and unpacks bodies. */
async function serve(...site: Parameters<typeof serverOf>) {
  const port = await portOf(serverOf(...site));
  return async (path: string, sent: IncomingHttpHeaders = {}, method = "GET") => {
    const options = { host: LOOPBACK, port, path, method, headers: { "x-fission-function-uid": UID, ...sent } };
    const response = await new Promise<http.IncomingMessage>((resolve, reject) =>
      http.request(options, resolve).on("error", reject).end(),
    );
    const bytes = await buffer(response);
    return { status: response.statusCode, bytes, text: bytes.toString(), ...response.headers };
  };
}

describe("the server", () => {
  test("sends types, and names with spaces, signs and either form of an accent", async () => {
    const get = await serve({ "a.css": "a", "b.wasm": "b", png: "c", "cafe\u0301 #1?/100%.txt": "d", empty: "" });
    const paths = ["/a.css?v=1", "/b.wasm", "/png", "/caf%C3%A9%20%231%3F/100%25.txt", "/empty"];
    expect(
      (await Promise.all(paths.map((each) => get(each)))).map((each) => [each.text, each["content-type"]]),
    ).toEqual([
      ["a", "text/css; charset=utf-8"],
      ["b", "application/wasm"],
      ["c", "application/octet-stream"],
      ["d", "text/plain; charset=utf-8"],
      ["", "application/octet-stream"],
    ]);
    expect(await get("/a.css", {}, "HEAD")).toMatchObject({ status: 200, text: "", "content-length": "1" });
    expect(await get("/a.css", {}, "POST")).toMatchObject({ status: 405, allow: "GET, HEAD" });
  });

  test("has ETags that follow content alone, and no times", async () => {
    const [one, same, other] = await Promise.all(["1", "1", "2"].map((text) => serve({ "a.txt": text })));
    const { etag, "last-modified": time } = await one("/a.txt");
    const headers = { "if-none-match": etag };
    expect([time, (await same("/a.txt", headers)).status, (await other("/a.txt", headers)).text]).toEqual([
      undefined,
      304,
      "2",
    ]);
    expect((await other("/a.txt", { "if-modified-since": new Date(2100, 0).toUTCString() })).status).toBe(200);
  });

  test("compresses text, but no picture and no range", async () => {
    const get = await serve({ "a.js": SCRIPT, "a.png": SCRIPT });
    const [gzip, brotli, plain] = await Promise.all(
      ["gzip", "br", "identity"].map((each) => get("/a.js", { "accept-encoding": each })),
    );
    expect([gunzipSync(gzip.bytes), brotliDecompressSync(brotli.bytes), plain.bytes].map(String)).toEqual(
      Array(3).fill(SCRIPT),
    );
    expect([gzip.etag, gzip.vary, plain.vary]).toEqual([`W/${plain.etag}`, "Accept-Encoding", "Accept-Encoding"]);
    expect(await get("/a.js", { "accept-encoding": "gzip", "if-none-match": gzip.etag })).toMatchObject({
      status: 304,
      etag: gzip.etag,
    });
    expect((await get("/a.png", { "accept-encoding": "gzip" })).text).toBe(SCRIPT);
    const range = { "accept-encoding": "gzip", range: "bytes=8-2007" };
    expect(await get("/a.js", { ...range, "if-range": plain.etag })).toMatchObject({
      status: 206,
      text: SCRIPT.slice(8, 2008),
      "content-range": "bytes 8-2007/3200",
    });
    expect(await get("/a.js", { ...range, "if-range": '"older"' })).toMatchObject({ status: 200, text: SCRIPT });
    expect(await get("/a.js", { range: "bytes=9999-" })).toMatchObject({
      status: 416,
      "content-range": "bytes */3200",
      "cache-control": "no-store",
    });
  });

  test("serves nothing but the folder's files, not even with spa", async () => {
    const get = await serve({ "index.html": "home", "a/b.txt": "b", ".env": "hidden" }, { spa: true });
    const paths = [
      "/.env",
      "/.git/config",
      "/%2eenv",
      "/../x",
      "/a/%2e%2e/index.html",
      "/a/..%2f..%2fx",
      "/a%5cb.txt",
      "/a%00",
      "//a/b.txt",
      "/_fission/site.js",
      `/${SITE_LISTING}`,
    ];
    for (const each of paths) expect(await get(each), each).toMatchObject({ status: 404, "cache-control": "no-store" });
    expect([(await get("/%E9")).status, (await get(`/${"a".repeat(5000)}`)).status]).toEqual([400, 414]);
  });

  test("finds a folder's page, and adds the slash that its links need", async () => {
    const get = await serve({ "index.html": "home", "docs/index.html": "docs", "about.html": "about" });
    const at = (path: string, whole: string) => get(path, { "x-fission-full-url": whole });
    const pages = await Promise.all([
      at("/", "/"),
      at("/", "/app/?a=/b"),
      at("/docs/", "/docs/"),
      at("/about", "/about"),
      at("/else", "/else"),
    ]);
    expect(pages.map(({ text }) => text)).toEqual(["home", "home", "docs", "about", "Not Found"]);
    expect(await at("/", "/app?a=/b")).toMatchObject({ status: 302, location: "./app/?a=/b" });
    expect(await get("/", { "x-forwarded-uri": "/app" }), "behind a gate").toMatchObject({ location: "./app/" });
    expect(await at("/docs", "/app/docs")).toMatchObject({ status: 302, location: "./docs/" });
  });

  test("with spa answers a deep link with the index, and never an asset", async () => {
    const get = await serve({ "index.html": "home" }, { spa: true });
    const page = { accept: "text/html,*/*" };
    for (const each of ["/orders/7", "/v1.2/", "/users/ada.lovelace", "/users/ada@example.com"])
      expect(await get(each, page), each).toMatchObject({ text: "home", "cache-control": "no-cache" });
    for (const each of ["/app.js", "/logo.png", "/report.pdf"]) expect((await get(each, page)).status, each).toBe(404);
    expect((await get("/model.unknown", { accept: "*/*" })).status).toBe(404);
  });

  test("caches for long what is surely hashed, or what the patterns say", async () => {
    const tree = { "app-BdX3k9aQ.js": "", "app-settings.js": "", "built/a.js": "", "built/a.html": "" };
    const caching = async (options: SiteOptions) => {
      const get = await serve(tree, options);
      return Promise.all(Object.keys(tree).map(async (name) => (await get(`/${name}`))["cache-control"]));
    };
    expect(await caching({})).toEqual([FOREVER, "no-cache", "no-cache", "no-cache"]);
    expect(await caching({ hashed: ["/built/"] })).toEqual(["no-cache", "no-cache", FOREVER, "no-cache"]);
  });
});

test.each(
  Object.entries({
    surely:
      "assets/index-BdX3k_9a.js static/js/787.3f2a1b9c.chunk.js settings.a3f2b1c9.css chunk-5QX2AB7Z.js.map assets/logo-C3kq9XzP.svg _next/static/chunks/a.js",
    maybe:
      "assets/index-DiwrgTda.js app-settings.js app-20240101.js app.a1b2c.js assets/Roboto-SemiBold.woff2 assets/shot-iPhoneX2.png assets/report-2024feb01.pdf avatars/user-3f2a1b9c.png assets/5f2b8c9d1e3a4b5c6d7e8f90.png assets/u-0b6ea3b1-6d8c-4e0f-a2de-d263eaed4c76.png",
    no: "index.html page-3f2a1b9c.html sw.js settings.js jquery-3.7.1.min.js assets/logo-original.png IMG_1234.jpg android-chrome-192x192.png report-20240101.pdf data/3f2a1b9c.json _nuxt/builds/latest.json",
  }),
)("these names are hashed: %s", (verdict, names) => {
  expect(names.split(" ").filter((name) => guessHashed(name) !== verdict)).toEqual([]);
});

describe("a file that the site lacks", () => {
  const OLD = { "old-BdX3k9aQ.js": SCRIPT, "removed.txt": "x", "old-DiwrgTda.js": "y" };

  /** `other` answers for the places that have no keeper. */
  async function withKeeper(other: http.RequestListener) {
    const [keeper, prefix, asked] = [serverOf(OLD), keeperPrefix(UID, 1), [] as string[]];
    const router = http.createServer((request, response) => {
      asked.push(request.url!);
      if (request.headers.host !== KEEPER_HOST || !request.url!.startsWith(prefix)) return other(request, response);
      keeper.emit("request", Object.assign(request, { url: request.url!.slice(prefix.length) }), response);
    });
    return { asked, get: await serve({ "index.html": "new" }, { spa: true }, await portOf(router)) };
  }

  test("comes from a keeper if it is hashed, with no wait for the others", async () => {
    const { get, asked } = await withKeeper(() => {});
    expect([(await get("/removed.txt")).status, asked]).toEqual([404, []]);
    const whole = await get("/old-BdX3k9aQ.js", { "accept-encoding": "gzip" });
    expect([gunzipSync(whole.bytes).toString(), whole["cache-control"]]).toEqual([SCRIPT, FOREVER]);
    expect(await get("/old-BdX3k9aQ.js", { range: "bytes=0-6" })).toMatchObject({ status: 206, text: "console" });
    expect((await get("/old-BdX3k9aQ.js", { "if-none-match": whole.etag })).status).toBe(304);
    expect(await get("/old-DiwrgTda.js")).toMatchObject({ text: "y", "cache-control": "no-cache" });
  });

  test("is 404 whatever another route says, and 503 if a keeper has failed", async () => {
    const [catchAll, broken, gone] = await Promise.all([
      withKeeper((_, response) => response.end("any page")),
      withKeeper((_, response) => response.writeHead(500).end()),
      withKeeper((request) => request.destroy()),
    ]);
    const statuses = [catchAll, broken, gone].map(async ({ get }) => (await get("/none-C3kq9XzP.js")).status);
    expect(await Promise.all(statuses)).toEqual([404, 503, 503]);
    expect((await broken.get("/old-DiwrgTda.js")).text).toBe("y");
  });
});

describe("the construct", () => {
  const site = (props: Partial<StaticSiteProps>, stack = newStack()) =>
    new StaticSite(stack, "web", { directory: folder({ "index.html": "home" }), prefix: "/app", ...props });

  test("ships what git ignores and no dotfile, and builds nothing", () => {
    const hidden = {
      ".gitignore": "*",
      ".fissionignore": "!.env",
      ".env": "x",
      "a/.b/c.txt": "x",
      ".well-known/d": "x",
    };
    const directory = folder({ ...hidden, "a/b.txt": "b", "package.json": '{ "dependencies": { "x": "1" } }' });
    expect(Object.keys(packaged(directory))).toEqual([SITE_LISTING, "_fission/site.js", "a/b.txt", "package.json"]);
    const stack = newStack();
    site({ directory }, stack);
    expect(Object.keys(manifests(stack, "Package")[0].spec).sort()).toEqual(["deployment", "environment"]);
  });

  test("its name names its route too, for pause and resume", () => {
    const { description } = synthesized({}, (stack) => void site({}, stack));
    const routes = description.owners.filter(({ kind }) => kind === "HTTPTrigger");
    expect(
      findIn(
        routes.map((route) => ({ ...route, label: "" })),
        "app/web",
      )?.name,
    ).toBe("app-web");
  });

  test("passes its options on", () => {
    const stack = newStack({ routePrefix: "/staging" });
    const exposure = { host: "shop.example.com", ingress: { tlsSecret: "tls" }, cors: { allowOrigins: ["*"] } };
    const { url } = site({ ...exposure, prefix: undefined, minScale: 2, timeoutSeconds: 300 }, stack);
    expect(url).toBe("https://shop.example.com/staging");
    expect(manifests(stack, "HTTPTrigger")).toMatchObject([
      {
        spec: {
          prefix: "/staging",
          methods: ["GET", "HEAD"],
          createingress: true,
          corsConfig: exposure.cors,
          functionref: { name: "app-web" },
        },
      },
    ]);
    expect(manifests(stack, "Function")).toMatchObject([
      { spec: { functionTimeout: 300, InvokeStrategy: { ExecutionStrategy: { MinScale: 2 } } } },
    ]);
  });

  test("is at the root by default, and can have a limit", () => {
    const stack = newStack();
    const { url } = site({ prefix: undefined, host: "shop.example.com", rateLimit: { perMinute: 600 } }, stack);
    expect(url).toBe("http://shop.example.com/");
    expect(JSON.stringify(manifests(stack, "HTTPTrigger"))).toContain(PROTECTION_ANNOTATION);
  });

  function linking(target: string): string {
    const directory = path.join(folder({ "site/.env": "x", outside: "x" }), "site");
    fs.symlinkSync(target, path.join(directory, "link.txt"));
    return directory;
  }

  test.each<[RegExp, () => object]>([
    [/app\/web.*nowhere does not exist\. Build the site first/, () => ({ directory: path.join(folder(), "nowhere") })],
    [/has no files to serve/, () => ({ directory: folder({ ".gitkeep": "" }) })],
    [/is a file\. Set directory/, () => ({ directory: path.join(folder({ a: "" }), "a") })],
    [/whole project would be public/, () => ({ directory: folder({ "cdktf.json": "{}" }) })],
    [/spa is set, and .* has no index\.html/, () => ({ directory: folder({ "a/index.html": "" }), spa: true })],
    [/has _fission/, () => ({ directory: folder({ "_fission/site.js": "" }) })],
    [/would publish the hidden \.env as link\.txt/, () => ({ directory: linking(".env") })],
    [/link\.txt leaves the directory/, () => ({ directory: linking("../outside") })],
    [/has a variable/, () => ({ prefix: "/{language}" })],
    [/has no prop "methods"/, () => ({ methods: ["POST"] })],
  ])("refuses with %s", (message, props) => {
    expect(() => site(props())).toThrow(message);
  });
});
