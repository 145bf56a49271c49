/** The adapters' request ids, with each server and client, behind a router that gives none. */
import http from "node:http";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Code, Runtime } from "../../constructs";
import { LogReader } from "../../src/cluster/deployed/logs";
import { sessionOf } from "../cluster/seed";
import { read, readerOf, treeOf } from "../support/code";
import { listenForFunctions } from "../support/counter";
import { useFission } from "../support/scenario";
import { eventually } from "./fixture";

const fixture = useFission({ fissionVersion: "1.22" });
const seen: string[] = [];
const server = http.createServer(({ url, headers }, response) => {
  seen.push(`${url} ${headers["x-fission-request-id"]} ${headers.traceparent}`);
  response.end();
});
let url: string;
beforeAll(async () => void (url = await listenForFunctions(server)));
afterAll(() => void server.close());

const PARENT = `00-${"a".repeat(32)}-${"b".repeat(16)}-01`;
const PATHS = '["/_private/x", "/elsewhere"]';
const urllib = `print("in", "call", flush=True); [urllib.request.urlopen(URL + path) for path in ${PATHS}]`;
const httpx = `print("in call", flush=True); [await httpx.AsyncClient().get(URL + path) for path in ${PATHS}]`;
const flaskApp = `import flask, urllib.request\napp = flask.Flask("a")\n@app.post("/")\ndef main():\n    ${urllib}\n    return ""`;
const fastApp = `import fastapi, httpx\napp = fastapi.FastAPI()\n@app.post("/")\nasync def main():\n    ${httpx}`;
const nodeServer = `const http = require("http"); module.exports = http.createServer((request, response) => request.resume().on("end", async () => {
  process.stdout.write(Buffer.from("in ")); console.log("call");
  for (const path of ${PATHS}) await new Promise((done) => http.get(URL + path, done));
  response.end();
}));`;

test.each([
  ["a FastAPI handler and httpx", "python-fastapi", `import httpx\nasync def main(request):\n    ${httpx}`, undefined],
  ["a WSGI application on Flask", "python", flaskApp, "main:app"],
  ["a WSGI application on FastAPI", "python-fastapi", flaskApp, "main:app"],
  ["an ASGI application on Flask", "python", fastApp, "main:app"],
  ["a Node server and node:http", "node", nodeServer, undefined],
])("%s", async (title, runtime, source, given) => {
  const name = title.toLowerCase().replace(/\W+/g, "-");
  const file = runtime === "node" ? "main.js" : "main.py";
  const code = read(
    Code.fromInline(source.replaceAll("URL", `"${url}"`), file),
    readerOf(runtime === "node" ? Runtime.NODE : Runtime.PYTHON),
  );
  const { functionName } = code.enter(given);
  await fixture.serve(name, { runtime, files: treeOf(code), entrypoint: functionName });
  seen.length = 0;
  const response = await fixture.fetch(`/${name}`, { method: "POST", body: "x", headers: { traceparent: PARENT } });
  const requestId = response.headers.get("x-fission-request-id");
  expect([response.status, requestId]).toEqual([200, expect.stringMatching(/^[\da-f-]{36}$/)]);
  expect(seen).toEqual([`/_private/x ${requestId} ${PARENT}`, "/elsewhere undefined undefined"]);
  await eventually(async () =>
    expect(await new LogReader(sessionOf(fixture), { functions: [name] }).read()).toContainEqual(
      expect.objectContaining({ text: "in call", requestId, traceId: "a".repeat(32) }),
    ),
  );
});
