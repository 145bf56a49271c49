/** What a function sees, against what its project's own tool installs. */
import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { Code, Runtime } from "../../constructs";
import { ensureTool } from "../../src/local/tools";
import { PUBLIC, pythonFiles } from "../support/catalogue";
import { PYTHON } from "../support/code";
import { folder } from "../support/files";
import { pythonTool, uvFolder } from "../support/package-tools";
import { useRegistry } from "../support/registry";
import { built, lastLineOf, onThisMachine, readWith, repository, run } from "./building";
import { backend, PIPENV, POETRY, project, type PythonCase, UV } from "./python-projects";

const registry = useRegistry();

const handler = (imports: string[]) => `import ${imports.join(", ")}
import importlib.metadata as metadata, json, re
found = {re.sub(r"[-_.]+", "-", each.name).lower(): each.version for each in metadata.distributions()}
found.pop("pip", None)
print(json.dumps({
    "distributions": found,
    "modules": [[each.ORIGIN, getattr(each, "VERSION", None)] for each in [${imports.join(", ")}]],
    "plugins": [each.load() for each in metadata.entry_points(group="demo")],
}))`;

const TOOLS: Record<string, { cases: Record<string, PythonCase>; lock: string; install: () => Promise<string[]> }> = {
  uv: {
    cases: UV,
    lock: "uv.lock",
    install: async () => [path.join(await uvFolder(), "uv"), "sync", "--no-dev", "--inexact"],
  },
  Poetry: {
    cases: POETRY,
    lock: "poetry.lock",
    install: async () => [...(await pythonTool("poetry")), "install", "--only=main"],
  },
  Pipenv: { cases: PIPENV, lock: "Pipfile.lock", install: async () => [...(await pythonTool("pipenv")), "install"] },
};

const inRepository = (origin: string) => ({
  "pyproject.toml": project("gitlib", ["tinier"], backend("flit-core")),
  "gitlib.py": `ORIGIN = "${origin}"`,
  "parts/inner/pyproject.toml": project("inner", [], backend("flit-core")),
  "parts/inner/inner.py": `ORIGIN = "${origin}"`,
});

describe.each(Object.entries(TOOLS))("%s", (_, { cases, lock, install }) => {
  test.each(Object.entries(cases))("%s", async (_, { tree, imports, code = "fn", project = code, isUnlockedAlike }) => {
    const [view, python, git] = [
      registry.newView(),
      await ensureTool("python3"),
      await repository(inRepository("locked")),
    ];
    const [[, wheel]] = await pythonFiles(
      PUBLIC.find(({ name }) => name === "tinier")!,
      "disk",
    );
    const files = { ...tree({ url: view.url, git: git.url, wheel }), [`${code}/main.py`]: handler(imports) };
    const [root, unlocked, venv] = [folder(files), folder(files), path.join(folder({}, "fission-venv-"), "venv")];
    const env = { ...view.env, UV_PYTHON: python, PATH: [await uvFolder(), process.env.PATH].join(path.delimiter) };

    await run([python, "-m", "venv", "--without-pip", venv], root, {});
    await run(await install(), path.join(root, project), {
      ...{ ...env, HOME: folder(), VIRTUAL_ENV: venv, UV_PROJECT_ENVIRONMENT: venv },
      ...{ POETRY_KEYRING_ENABLED: "false", PIPENV_VERBOSITY: "-1" },
    });
    expect(fs.readdirSync(root, { recursive: true }).some((file) => String(file).endsWith(lock))).toBe(true);
    const expected = lastLineOf(await run([path.join(venv, "bin/python"), "-B", "main.py"], path.join(root, code), {}));

    const seenIn = async (from: string, reader = PYTHON) => {
      const local = readWith(env, Code.fromDirectory(path.join(from, code)), reader);
      const deployed = await built(local, Runtime.PYTHON, view.env);
      return [lastLineOf(await run([python, "-SB", "main.py"], deployed, {})), local.notices];
    };
    if (isUnlockedAlike) expect((await seenIn(unlocked))[0], "without its lock").toEqual(expected);
    await view.release();
    await git.commit(inRepository("later"));
    expect(await seenIn(root), "by the builder").toEqual([expected, []]);
    expect(await seenIn(root, onThisMachine(Runtime.PYTHON)), "with installAtSynth").toEqual([expected, []]);
  });
});
