import { once } from "node:events";
import { text } from "node:stream/consumers";
import { beforeAll, describe, expect, test } from "vitest";
import WebSocket from "ws";
import { send } from "../../src/cluster/api/http";
import { answering, ref, useCluster, zipOf, type Files } from "./fixture";

const local = useCluster();

const configured = { secrets: [ref("token")], configmaps: [ref("settings")] };
const json = (body: unknown) => ({
  method: "POST",
  headers: { "content-type": "application/json" },
  body: JSON.stringify(body),
});
const bare = (code: string) => ({ deployment: { literal: btoa(code) } });

beforeAll(async () => {
  await local.api.apply("Secret", { metadata: ref("token"), stringData: { key: "s3cret" } });
  await local.api.apply("ConfigMap", {
    metadata: ref("settings"),
    data: { colour: "red" },
    binaryData: { blob: "AA==" },
  });
});

describe("Node", () => {
  const returning = (word: string) => `async () => ({ status: 200, body: "${word}" })`;

  test.each<[string, string, Files]>([
    ["named", "lib/app.run", { "lib/app.mjs": `export const run = ${returning("named")}` }],
    ["file", "app", { "app.cjs": `module.exports = ${returning("file")}`, "index.js": "" }],
    [
      "manifest",
      "",
      { "package.json": '{"main":"b.js"}', "b.js": `module.exports = ${returning("manifest")}`, "index.js": "" },
    ],
    ["callback", "", { "a.js": "module.exports = (context, reply) => reply(200, 'callback')" }],
  ])("finds and calls the handler: %s", async (name, entrypoint, files) => {
    await local.serve(name, { files, entrypoint });
    expect(await local.text(`/${name}`)).toBe(name);
  });

  test("runs a file that is not a zip, whatever the entrypoint's file part", async () => {
    await local.serve("single", { entrypoint: "any.run", package: bare(`exports.run = ${returning("single")}`) });
    expect(await local.text("/single")).toBe("single");
  });

  test("parses bodies up to 1 MB, and turns a rejection into a 500", async () => {
    await local.serve("parsed", { files: answering("request.body.nested.value") });
    expect(await local.text("/parsed", json({ nested: { value: "here" } }))).toBe("here");
    expect(await local.text("/parsed", json({}))).toBe("Internal server error");
    expect(await local.status("/parsed", json(["x".repeat(1_100_000)]))).toBe(413);
  });

  test("reads Secrets and ConfigMaps at Fission's paths", async () => {
    const code = `import { readdirSync } from "node:fs"; import { readFile } from "node:fs/promises";
      export default async () => ({ status: 200, body: await readFile("/secrets/default/token/key") + readdirSync("/configs/default/settings") })`;
    await local.serve("node-files", { files: { "main.mjs": code }, fn: configured });
    expect(await local.text("/node-files")).toBe("s3cretcolour");
  });

  test("gets its dependencies from npm install, and not from the host", async () => {
    const files = {
      ...answering(
        "String(require('is-number')(7)) + require.resolve.paths('x').some((folder) => require('fs').existsSync(folder + '/express'))",
      ),
      "package.json": '{"dependencies":{"is-number":"7.0.0"}}',
    };
    await local.serve("npm", { build: true, files });
    expect(await local.text("/npm")).toBe("truefalse");
  });

  test("cannot fetch a build in which npm has linked a dependency's command", async () => {
    const files = {
      ...answering("'ok'"),
      "package.json": '{"dependencies":{"tool":"file:tool"}}',
      ".npmrc": "install-links=true",
      "tool/package.json": '{"name":"tool","version":"1.0.0","bin":"tool.js"}',
      "tool/tool.js": "",
    };
    await local.serve("linked", { build: true, files });
    expect([(await local.built("linked")).buildstatus, await local.status("/linked")]).toEqual(["succeeded", 500]);
    expect(local.lines).toContainEqual(expect.stringContaining("symbolic link node_modules/.bin/tool"));
  });
});

describe("Python", () => {
  const runtime = "python";

  test("calls a Flask view, but not for PATCH or /healthz", async () => {
    const view =
      "from flask import request\ndef handle():\n  return {'got': request.get_json()}, 201, {'X-Own': 'yes'}";
    await local.serve("flask", {
      runtime,
      files: { "api/notes.py": view },
      entrypoint: "api.notes.handle",
      route: { prefix: "/flask" },
    });
    const response = await local.fetch("/flask/any", json([1]));
    expect([response.status, response.headers.get("x-own"), await response.json()]).toEqual([201, "yes", { got: [1] }]);
    expect(await local.status("/flask", { method: "PATCH" })).toBe(405);
    expect(await local.text("/flask/healthz")).toBe("");
  });

  test("finds the standard library before the function's modules", async () => {
    await local.serve("shadowed", {
      runtime,
      files: { "calendar.py": "def main(): return 'mine'" },
      entrypoint: "calendar.main",
    });
    expect(await local.status("/shadowed")).toBe(500);
  });

  test("logs where a syntax error is", async () => {
    await local.serve("typo", { runtime, package: bare("\ndef main(:") });
    expect(await local.status("/typo")).toBe(500);
    expect(local.lines.filter((line) => line.startsWith("typo:")).join("\n")).toMatch(/line 2.*SyntaxError/s);
  });

  test("reads Secrets and ConfigMaps at Fission's paths", async () => {
    const code = `import glob, os, pathlib
def main():
  return [open("/secrets/default/token/key").read(), pathlib.Path("/configs/default/settings/colour").read_text(),
          glob.glob("/configs/*/*/*"), os.path.exists("/secrets/default/other")]`;
    await local.serve("python-files", { runtime, files: { "main.py": code }, fn: configured });
    expect(await (await local.fetch("/python-files")).json()).toEqual([
      "s3cret",
      "red",
      ["/configs/default/settings/colour"],
      false,
    ]);
  });

  test("gets its dependencies from pip install", async () => {
    const wheel = await zipOf({
      "greeting.py": "TEXT = 'installed'",
      "greeting-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: greeting\nVersion: 1\n",
      "greeting-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
      "greeting-1.dist-info/RECORD": "",
    });
    const files = {
      "main.py": "import greeting\ndef main(): return greeting.TEXT",
      "requirements.txt": "./greeting-1-py3-none-any.whl",
      "greeting-1-py3-none-any.whl": wheel,
    };
    await local.serve("pip", { runtime, build: true, files });
    expect(await local.text("/pip")).toBe("installed");
  });

  test("FastAPI passes the request and encodes the result as JSON", async () => {
    const files = { "main.py": "async def main(request):\n  return (await request.json())['word']" };
    await local.serve("fastapi", { runtime: "python-fastapi", files });
    expect(await local.text("/fastapi", json({ word: "quoted" }))).toBe('"quoted"');
    expect(await local.status("/fastapi", { method: "PATCH" })).toBe(405);
  });
});

test("functions reach the router by its Service's name", async () => {
  await local.serve("inner", { files: answering("'inner'") });
  await local.serve("middle", { files: answering("await (await fetch('http://router.fission/inner')).text()") });
  const code = "import requests\ndef main(): return requests.get('http://router.fission.svc/middle').text";
  await local.serve("outer", { runtime: "python", files: { "main.py": code } });
  expect(await local.text("/outer")).toBe("inner");
});

describe("WebSockets", () => {
  const open = (route: string) => new WebSocket(local.cluster.routerUrl.replace("http", "ws") + route);

  test.each<[string, Files]>([
    [
      "node",
      { "main.js": "module.exports = (ws, clients) => ws.on('message', (text) => ws.send(`${text} ${clients.size}`))" },
    ],
    ["python", { "main.py": "def main(ws, clients):\n  ws.send(f'{ws.receive()} {len(clients)}')" }],
  ])("a %s handler gets the socket and the clients", async (runtime, files) => {
    const environment = {
      runtime: { container: { name: `${runtime}-socket`, env: [{ name: "WSGI_FRAMEWORK", value: "GEVENT" }] } },
    };
    await local.serve(`${runtime}-socket`, { runtime, files, environment });
    const socket = open(`/${runtime}-socket`);
    await once(socket, "open");
    socket.send("hello");
    expect(String((await once(socket, "message"))[0])).toBe("hello 1");
    socket.close();
    await once(socket, "close");
  });

  test("a handshake with no route gets a 404, and an offer of another protocol is an ordinary request", async () => {
    await expect(once(open("/nowhere"), "open")).rejects.toThrow("404");
    await local.serve("offered", { files: answering("request.body") });
    const headers = { connection: "upgrade", upgrade: "h2c", "content-type": "text/plain" };
    const request = { method: "POST", path: "/offered", headers, body: "body", timeout: 0 };
    expect(await text(await send(local.cluster.routerUrl, request))).toBe("body");
  });
});

test("Go builds a plugin, and has no default entrypoint", async () => {
  const code = `package main
import ("net/http"; "os")
var word = os.Getenv("WORD")
func Handler(w http.ResponseWriter, r *http.Request) { w.Write([]byte(word)) }`;
  const environment = { runtime: { container: { name: "go", env: [{ name: "WORD", value: "plugin" }] } } };
  await local.serve("go", { runtime: "go", build: true, files: { "main.go": code }, environment });
  expect(await local.built("go")).toMatchObject({ buildstatus: "succeeded" });
  expect(await local.status("/go")).toBe(500);
  await local.api.patch("Function", ref("go"), { spec: { package: { functionName: "Handler" } } });
  await local.settle();
  expect(await local.text("/go")).toBe("plugin");
});
