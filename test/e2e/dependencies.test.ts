/** Dependencies reach a pod, through Fission's builders or without one. test/dependencies/ has each form of project. */
import path from "node:path";
import { expect, test, vi } from "vitest";
import { Code, Environment, Function, Runtime } from "../../constructs";
import { ensureTool } from "../../src/local/tools";
import { run } from "../dependencies/building";
import { backend, project as pyproject } from "../dependencies/python-projects";
import { folder, pathOf } from "../support/files";
import { uvFolder } from "../support/package-tools";
import type { Definition } from "../support/project";
import { useRegistry } from "../support/registry";
import { REAL, useFission } from "../support/scenario";

const fixture = useFission();
const registry = useRegistry();

const withUv = async () => ({
  PATH: [await uvFolder(), process.env.PATH].join(path.delimiter),
  UV_PYTHON: await ensureTool("python3"),
});

test("a member of a workspace gets its lock, with an override, its library and an added file", async () => {
  const root = folder({
    "pyproject.toml":
      '[tool.uv]\noverride-dependencies = ["tinier==1.0.0"]\n[tool.uv.workspace]\nmembers = ["worker", "money"]',
    "money/pyproject.toml": pyproject("money", ["tiny", "strict"], backend("flit-core")),
    "money/src/money/__init__.py": "import tiny, tinier\nVERSIONS = [tiny.VERSION, tinier.VERSION]",
    "worker/pyproject.toml": pyproject("worker", ["money"], "[tool.uv.sources]\nmoney = { workspace = true }"),
    "worker/main.py": 'import money\ndef main():\n    return [*money.VERSIONS, open("rates.csv").read()]',
    "rates.csv": "1;2",
  });
  const view = registry.newView();
  await run(["uv", "lock"], root, { ...view.env, ...(await withUv()) });
  await view.release();
  const project = fixture.project("locked");
  await project.deploy((stack) => {
    const environment = new Environment(stack, "python", {
      runtime: Runtime.PYTHON,
      poolSize: 1,
      builderEnv: view.env,
    });
    const code = Code.fromDirectory(path.join(root, "worker"), { add: { "rates.csv": path.join(root, "rates.csv") } });
    new Function(stack, "fn", { environment, code }).addRoute(`/${project.id}`);
  });
  expect(JSON.parse(await fixture.text(`/${project.id}`))).toEqual(["1.0.0", "1.0.0", "1;2"]);
});

test("with installAtSynth a compiled dependency answers with no builder, and a second synth installs nothing", async () => {
  const root = folder({
    "pyproject.toml": pyproject("fn", ["ujson"]),
    "main.py": 'import ujson\ndef main():\n    return ujson.dumps([ujson.__file__.endswith(".so")])',
  });
  const view = registry.newView();
  const env = { ...view.env, ...(await withUv()), CDKTF_FISSION_CACHE: folder() };
  await run(["uv", "lock"], root, env);
  const project = fixture.project("at-synth");
  const app =
    (variables: Record<string, string>): Definition =>
    (stack) => {
      const environment = new Environment(stack, "python", { runtime: Runtime.PYTHON, poolSize: 1 });
      for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
      // The local cluster runs code on this machine, and a test cluster says what its images are made of.
      if (!REAL) vi.stubEnv("CDKTF_FISSION_RUNS_HERE", "1");
      const installAtSynth = { libc: (process.env.FISSION_TEST_LIBC ?? "musl") as "musl" };
      new Function(stack, "fn", { environment, code: Code.fromDirectory(root), installAtSynth }).addRoute(
        `/${project.id}`,
      );
      vi.unstubAllEnvs();
    };
  await project.deploy(app(env));
  expect(await fixture.text(`/${project.id}`)).toBe("[true]");
  const [environments, pods] = await Promise.all([
    fixture.api.list("Environment", "default"),
    fixture.api.list("Pod", "default"),
  ]);
  expect(
    environments.filter(({ metadata }) => metadata.name.startsWith(project.id)).map(({ spec }) => spec.builder?.image),
  ).toEqual([undefined]);
  expect(pods.filter(({ metadata }) => metadata.labels?.envName?.startsWith(project.id))).toEqual([]);

  const requests = await view.requests();
  await project.expectEmptyPlan(app({ ...env, PATH: pathOf() }));
  expect(await view.requests()).toBe(requests);
});

test("a Go module builds with the sibling that it replaces (row 46)", async () => {
  const root = folder({
    "common/go.mod": "module example.com/common\ngo 1.24",
    "common/c.go": 'package common\nconst Word = "shared"',
    "fn/go.mod":
      "module example.com/fn\ngo 1.24\nrequire example.com/common v0.0.0\nreplace example.com/common => ../common",
    "fn/internal/sub/s.go": 'package sub\nconst S = "+sub"',
    "fn/main.go": `package main
import ("net/http"; "example.com/common"; "example.com/fn/internal/sub")
func Handler(w http.ResponseWriter, r *http.Request) { w.Write([]byte(common.Word + sub.S)) }`,
  });
  const project = fixture.project("sibling");
  await project.deploy((stack) => {
    const environment = new Environment(stack, "go", { runtime: Runtime.GO, poolSize: 1 });
    new Function(stack, "fn", { environment, code: Code.fromDirectory(path.join(root, "fn")) }).addRoute(
      `/${project.id}`,
    );
  });
  expect(await fixture.text(`/${project.id}`)).toBe("shared+sub");
});
