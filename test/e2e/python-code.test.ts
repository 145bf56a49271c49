/** Python code as people write and package it. */
import { expect, test } from "vitest";
import { Code, Environment, Function, Package, Runtime } from "../../constructs";
import { folder } from "../support/files";
import type { Definition } from "../support/project";
import { useFission } from "../support/scenario";

const fixture = useFission();

const FLASK = `from flask import Flask, request, url_for
def create():
    app = Flask(__name__)
    @app.patch("/orders/<id>")
    def order(id):
        return [id, request.get_data(as_text=True), request.args["q"], url_for("order", id=1, _external=True)]
    return app`;

const FASTAPI = `from contextlib import asynccontextmanager
from fastapi import FastAPI, Request
@asynccontextmanager
async def lifespan(app):
    yield {"started": True}
app = FastAPI(lifespan=lifespan)
@app.patch("/orders/{id}")
async def order(id: str, q: str, request: Request):
    assert request.state.started
    return [id, (await request.body()).decode(), q, str(request.url_for("order", id=1))]`;

/** Each of these suits the other runtime, whose image has no framework for it. */
const BARE = `import json
from urllib.parse import parse_qs
def answer(path, body, query, link):
    return json.dumps([path.split("/")[-1], body.decode(), parse_qs(query)["q"][0], f"http://{link}/orders/1"]).encode()
def wsgi(environ, start):
    start("200 OK", [])
    path = environ["PATH_INFO"].encode("latin-1").decode()
    return [answer(path, environ["wsgi.input"].read(), environ["QUERY_STRING"], environ["HTTP_HOST"] + environ["SCRIPT_NAME"])]
async def asgi(scope, receive, send):
    assert scope["type"] == "http"
    link = dict(scope["headers"])[b"host"].decode() + scope["root_path"]
    body = answer(scope["path"], (await receive())["body"], scope["query_string"].decode(), link)
    await send({"type": "http.response.start", "status": 200})
    await send({"type": "http.response.body", "body": body[:5], "more_body": True})
    await send({"type": "http.response.body", "body": body[5:]})
async def failing(scope, receive, send):
    await receive()
    await send({"type": "lifespan.startup.failed", "message": "no database"})`;

test("WSGI and ASGI applications answer under a prefix on both runtimes, and one that cannot start stops the deploy", async () => {
  const root = folder({ "shop/on_flask.py": FLASK, "shop/on_fastapi.py": FASTAPI, "bare.py": BARE });
  const project = fixture.project("apps");
  const app =
    (asgi: string): Definition =>
    (stack) => {
      const runtimes = {
        a: [Runtime.PYTHON, "shop.on_flask:create()", asgi],
        b: [Runtime.PYTHON_FASTAPI, "shop.on_fastapi:app", "bare:wsgi"],
      } as const;
      for (const [name, [runtime, ...entrypoints]] of Object.entries(runtimes)) {
        const environment = new Environment(stack, name, { runtime, poolSize: 1 });
        const code = new Package(stack, `${name}-code`, { environment, code: Code.fromDirectory(root) });
        for (const [index, entrypoint] of entrypoints.entries())
          new Function(stack, name + index, { package: code, entrypoint }).addRoute({
            prefix: `/${project.id}/${name}${index}`,
            methods: ["PATCH"],
          });
      }
    };
  await project.deploy(app("bare:asgi"));
  for (const name of ["a0", "a1", "b0", "b1"]) {
    const orders = `/${project.id}/${name}/orders`;
    const answer = await fixture.text(`${orders}/a%20%C3%A9?q=1`, { method: "PATCH", body: "héllo" });
    expect(JSON.parse(answer), name).toEqual(["a é", "héllo", "1", `${fixture.cluster.routerUrl}${orders}/1`]);
  }
  expect(await project.failToDeploy(app("bare:failing"))).toContain("no database");
});
