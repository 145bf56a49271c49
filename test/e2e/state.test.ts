/** Keyed state. */
import { expect, test } from "vitest";
import * as fission from "../../constructs";
import { eventually } from "../local/fixture";
import { cli, handling, LACKS_BACKGROUND_WORK, NEWEST, posting } from "../support/background";
import { inventory } from "../support/inventory";
import type { Definition } from "../support/project";
import { useFission } from "../support/scenario";

const fixture = useFission(NEWEST);
const scenario = test.skipIf(LACKS_BACKGROUND_WORK);

const PYTHON = `from flask import jsonify, request
def main(state):
    action, key, value = (request.get_json().get(name) for name in ("action", "key", "value"))
    if action == "count":
        return jsonify(result=state.update(key, lambda old: (old or 0) + 1))
    if action == "set":
        return jsonify(result=state.set(key, value, request.get_json().get("ttl")))
    return jsonify(result=getattr(state, action)(key))`;

const NODE = `const { action, key, value, ttl } = request.body;
  const result = await (action === "count" ? state.update(key, (old = 0) => old + 1) : state[action](key, value, { ttlSeconds: ttl }));
  return { status: 200, body: { result: result ?? null } };`;

const ask = async (path: string, action: string, key: string, more = {}): Promise<unknown> =>
  JSON.parse(await fixture.text(path, posting({ action, key, ...more }))).result;

const POST = { methods: ["POST"] } as const;

scenario("Node and Python share a keyspace, and 50 updates at once count to 50", async () => {
  const project = fixture.project("state");
  const { id } = project;
  const state = { keyspace: id, ttlSeconds: 5400, deleteWithFunction: true };
  await project.deploy((stack) => {
    handling(stack, "js", NODE, { state }).addRoute(`/${id}/js`, POST);
    const environment = new fission.Environment(stack, "python", { runtime: fission.Runtime.PYTHON, poolSize: 2 });
    const executor = fission.Executor.deployment({ minScale: 3 });
    new fission.Function(stack, "py", {
      environment,
      code: fission.Code.fromInline(PYTHON, "main.py"),
      executor,
      state,
    }).addRoute(`/${id}/py`, POST);
  });
  await project.expectEmptyPlan();
  const [js, py] = [`/${id}/js`, `/${id}/py`];
  for (const [key, paths] of Object.entries({ js: [js], py: [py], both: [js, py] })) {
    const counts = await Promise.all(
      Array.from({ length: 50 }, (_, index) => ask(paths[index % paths.length], "count", key)),
    );
    expect(new Set(counts), key).toEqual(new Set(Array.from({ length: 50 }, (_, index) => index + 1)));
    expect((await cli(fixture, "state", `${id}-js`, key)).stdout).toBe("50\n");
  }
  for (const [writer, reader] of [
    [js, py],
    [py, js],
  ]) {
    const [key, value] = ["a/é ?#%/../b", { text: "naïve \u2603", list: [1, null] }];
    await ask(writer, "set", key, { value });
    expect([await ask(reader, "get", key), await ask(reader, "keys", "a/")]).toEqual([value, [key]]);
    await ask(reader, "delete", key);
    await ask(reader, "delete", key);
    expect([await ask(writer, "get", key), await ask(writer, "keys", "a/")]).toEqual([null, []]);
    await ask(writer, "set", "brief", { value: 1, ttl: 1 });
    await eventually(async () => expect(await ask(reader, "get", "brief")).toBeNull());
    expect(await fixture.status(writer, posting({ action: "set", key: "large", value: "x".repeat(300_000) }))).toBe(
      500,
    );
  }
  expect((await cli(fixture, "state", `${id}-py`)).stdout).toBe("both\njs\npy\n");
});

scenario(
  "a check, a failed deploy, a rename and a destroy keep the data, unless it is to go with the function",
  async () => {
    const project = fixture.project("kept");
    const { id } = project;
    const healthCheck = { body: { action: "set", key: "k", value: "from the check" } };
    const app =
      (name: string, state: true | fission.StateOptions, code = NODE): Definition =>
      (stack) => {
        handling(stack, "other", "return { status: 200 };");
        if (name) handling(stack, name, code, { state, healthCheck }).addRoute(`/${id}`, POST);
      };
    const value = () => ask(`/${id}`, "get", "k");
    await project.deploy(app("old", true));
    expect(await value()).toBeNull();
    await ask(`/${id}`, "set", "k", { value: "kept" });
    await project.failToDeploy(app("old", true, 'await state.delete("k"); return { status: 500 };'));
    expect(await value()).toBe("kept");

    for (const attempt of ["first", "second"])
      expect(await project.failToDeploy(app("new", true)), attempt).toContain(`set state: { keyspace: "${id}-old" }`);
    expect(await value()).toBe("kept");
    const keyspace = `${id}-old`;
    await project.deploy(app("new", { keyspace }));
    expect(await value()).toBe("kept");
    await project.destroy();
    await project.deploy(app("new", { keyspace, deleteWithFunction: true }));
    await project.deploy(app("newer", { keyspace, deleteWithFunction: true }));
    expect(await value()).toBe("kept");
    await project.expectEmptyPlan();

    await project.deploy(app("", true));
    await eventually(async () =>
      expect((await inventory(fixture.api, id)).filter((name) => name.startsWith("functions/"))).toHaveLength(1),
    );
    await project.deploy(app("newer", { keyspace }));
    expect(await value()).toBeNull();
  },
);
