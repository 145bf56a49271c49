/** Code behaves as under its own server, on each pairing of application and runtime. */
import path from "node:path";
import { expect, test } from "vitest";
import { Code, Environment, Executor, Function, Package, Runtime } from "../../constructs";
import { eventually } from "../local/fixture";
import { folderWithDependencies } from "../support/code";
import { folder } from "../support/files";
import { useRegistry } from "../support/registry";
import { useFission } from "../support/scenario";

const fixture = useFission();
const { builderEnv } = useRegistry();
const methods = ["GET", "POST"] as const;
const BEHIND_TLS = { headers: { "x-forwarded-proto": "https" }, redirect: "manual" } as const;

const chunked = (): RequestInit =>
  ({ method: "POST", body: new Blob(["one ", "two"]).stream(), duplex: "half" }) as RequestInit;

const PYTHON = {
  "static/a.txt": "static",
  // Older than the images' own.
  "requirements.txt": "flask==3.0.3\nfastapi==0.115.12\ndjango==5.2.7\nrequests==1.0.0",
  "on_flask.py": `from flask import Flask, Response, request
app, closed = Flask(__name__, static_folder=None), []
app.get("/static/a.txt", endpoint="file")(lambda: open("static/a.txt").read())
app.get("/things/", endpoint="things")(lambda: "ok")
app.post("/body", endpoint="body")(lambda: request.get_data())
app.get("/raw/<path:rest>", endpoint="raw")(lambda rest: request.environ["RAW_URI"])
@app.get("/closed")
def count():
    response = Response(str(len(closed)))
    response.call_on_close(lambda: closed.append(1))
    return response`,
  "on_fastapi.py": `from fastapi import BackgroundTasks, FastAPI, Request
from fastapi.responses import PlainTextResponse
from fastapi.staticfiles import StaticFiles
app, closed = FastAPI(default_response_class=PlainTextResponse), []
app.mount("/static", StaticFiles(directory="static"))
app.get("/things/")(lambda: "ok")
@app.post("/body")
async def body(request: Request):
    return await request.body()
@app.get("/raw/{rest:path}")
def raw(request: Request):
    return request.scope["raw_path"]
@app.get("/closed")
def count(after: BackgroundTasks):
    after.add_task(closed.append, 1)
    return str(len(closed))`,
  "on_django.py": `from django.conf import settings
from django.core.asgi import get_asgi_application
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse
from django.templatetags.static import static
from django.urls import path
settings.configure(ROOT_URLCONF=__name__, ALLOWED_HOSTS=["*"], STATIC_URL="static/", INSTALLED_APPS=["django.contrib.staticfiles"])
urlpatterns = [path("link", lambda request: HttpResponse(static("a.css")))]
wsgi, asgi = get_wsgi_application(), get_asgi_application()
static("asked at start-up")`,
  "handlers.py": `import importlib.metadata, requests
def versions(framework):
    return " ".join([framework.__version__, importlib.metadata.version("requests"), requests.VERSION, open("static/a.txt").read()])
def flask():
    import flask
    return flask.abort(418) if flask.request.args else versions(flask)
def fastapi(request):
    import fastapi
    if request.query_params:
        raise fastapi.HTTPException(418)
    return fastapi.responses.PlainTextResponse(versions(fastapi))`,
};

test.for([
  ["PYTHON", "flask", "3.0.3"],
  ["PYTHON_FASTAPI", "fastapi", "0.115.12"],
] as const)("WSGI, ASGI, Django and a handler on %s (rows 44 and 45)", async ([runtime, framework, version]) => {
  const project = fixture.project("server");
  const entrypoints = {
    ...{ flask: "on_flask:app", fastapi: "on_fastapi:app", wsgi: "on_django:wsgi", asgi: "on_django:asgi" },
    handler: `handlers.${framework}`,
  };
  await project.deploy((stack) => {
    const environment = new Environment(stack, "python", { runtime: Runtime[runtime], poolSize: 1, builderEnv });
    const code = new Package(stack, "code", { environment, code: Code.fromDirectory(folder(PYTHON)) });
    for (const [name, entrypoint] of Object.entries(entrypoints)) {
      const executor = Executor.pool({ concurrency: 1, requestsPerPod: 5 });
      new Function(stack, name, { package: code, entrypoint, executor }).addRoute({
        prefix: `/${project.id}/${name}`,
        methods,
      });
    }
  });
  const { host } = new URL(fixture.cluster.routerUrl);
  for (const prefix of ["flask", "fastapi"].map((name) => `/${project.id}/${name}`)) {
    const redirect = await fixture.fetch(`${prefix}/things`, BEHIND_TLS);
    expect([
      await fixture.text(`${prefix}/static/a.txt`),
      redirect.headers.get("location"),
      await fixture.text(`${prefix}/body`, chunked()),
      await fixture.text(`${prefix}/raw/a%2Fb%20c`),
    ]).toEqual(["static", `https://${host}${prefix}/things/`, "one two", `${prefix}/raw/a%2Fb%20c`]);
    await eventually(async () => expect(await fixture.text(`${prefix}/closed`)).toMatch(/^[1-9]/));
  }
  for (const prefix of ["wsgi", "asgi"].map((name) => `/${project.id}/${name}`))
    expect(await fixture.text(`${prefix}/link`)).toBe(`${prefix}/static/a.css`);
  const handler = `/${project.id}/handler`;
  expect([await fixture.text(handler), await fixture.status(`${handler}?fail=1`)]).toEqual([
    `${version} 1.0.0 1.0.0 static`,
    418,
  ]);
});

const NODE = `import express from "express";
  import { Hono } from "hono";
  import { parse } from "jsonc-parser";

  export default express().use(express.static("public")).get("/scheme", (request, response) => response.send(request.protocol));

  let done = 0;
  export const hono = new Hono()
    .get("/scheme", (c) => c.text(new URL(c.req.url).protocol.replace(":", "")))
    .get("/later", (c) => (c.executionCtx.waitUntil(Promise.resolve().then(() => done++)), c.text(String(done))));

  export const lambda = async () => ({ statusCode: 200, body: "lost" });
  export const umd = async () => ({ status: 200, body: parse("[1, /* two */ 2]") });`;

test("Express, Hono, a handler with no status and a UMD dependency on Node (rows 44 and 48)", async () => {
  const root = folderWithDependencies({ "app.ts": NODE, "public/a.txt": "static" });
  const project = fixture.project("server");
  await project.deploy((stack) => {
    const environment = new Environment(stack, "node", { runtime: Runtime.NODE, poolSize: 1 });
    const bundle = Code.bundle(path.join(root, "app.ts"), { add: { public: path.join(root, "public") } });
    const code = new Package(stack, "code", { environment, code: bundle });
    for (const name of ["default", "hono", "lambda", "umd"])
      new Function(stack, name, { package: code, entrypoint: `main.${name}` }).addRoute({
        prefix: `/${project.id}/${name}`,
      });
  });
  const text = (route: string, init?: RequestInit) => fixture.text(`/${project.id}/${route}`, init);
  expect([await text("default/a.txt"), await text("umd")]).toEqual(["static", "[1,2]"]);
  for (const name of ["default", "hono"])
    expect([await text(`${name}/scheme`, BEHIND_TLS), await text(`${name}/scheme`)]).toEqual(["https", "http"]);
  await eventually(async () => expect(await text("hono/later")).toMatch(/^[1-9]/));
  const lost = await fixture.fetch(`/${project.id}/lambda`);
  expect([lost.status, await lost.text()]).toEqual([500, expect.stringMatching(/statusCode.*Return \{ status, body/)]);
});
