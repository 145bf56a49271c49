/** `installAtSynth` for other platforms than this one, and what it refuses. */
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { Code, type Platform, Runtime } from "../../constructs";
import { readerFor } from "../../constructs/packaging/package-code";
import { ensureTool } from "../../src/local/tools";
import { PYTHON, treeOf } from "../support/code";
import { folder, pathOf, type Tree, writeTree } from "../support/files";
import { uvFolder } from "../support/package-tools";
import { useRegistry } from "../support/registry";
import { built, readWith, run } from "./building";
import { backend, project } from "./python-projects";

const registry = useRegistry();

async function setUp(tree: Tree, runtime = Runtime.PYTHON) {
  const [view, root, cache] = [registry.newView(), folder(tree), folder()];
  const PATH = [await uvFolder(), process.env.PATH].join(path.delimiter);
  const env = { ...view.env, PATH, UV_PYTHON: await ensureTool("python3"), NPM_CONFIG_CACHE: folder() };
  const synth = (installAtSynth: true | Platform = true, more = {}) => {
    const reader = readerFor({ runtime, definition: { props: {} } } as any, { installAtSynth });
    return readWith({ ...env, CDKTF_FISSION_CACHE: cache, ...more }, Code.fromDirectory(root), reader);
  };
  return { view, root, cache, env, synth };
}

const python = (requirements: string): Tree => ({ "main.py": "", "requirements.txt": requirements });
const node = (name: string): Tree => ({
  "main.js": "",
  "package.json": JSON.stringify({ dependencies: { [name]: "1.0.0" } }),
});

test.each<[true | Platform, string]>([
  [true, "musllinux_1_2_x86_64"],
  [{ architecture: "arm64" }, "musllinux_1_2_aarch64"],
  [{ libc: "glibc" }, "manylinux_2_17_x86_64"],
])("with %o, Python gets the wheel for %s", async (platform, tag) => {
  const code = (await setUp(python("native==1.0.0"))).synth(platform);
  expect([treeOf(code)["native.py"], code.needsBuild, code.notices]).toEqual([expect.stringContaining(tag), false, []]);
});

test.each<[true | Platform, string]>([
  [true, "native-linux-x64-musl"],
  [{ architecture: "arm64" }, "native-linux-arm64-musl"],
])("with %o, Node gets %s", async (platform, name) => {
  const { files } = (await setUp(node("native"), Runtime.NODE)).synth(platform);
  expect([...new Set(files.flatMap((file) => /^node_modules\/([^/]+)/.exec(file.path)?.[1] ?? []))].sort()).toEqual([
    "native",
    name,
  ]);
});

test("a second synth installs nothing, and another machine gets the same bytes", async () => {
  const { view, root, synth } = await setUp(python("tiny==1.0.0\ntinier==1.0.0\nfrom-source==1.0.0"));
  const first = synth();
  const requests = await view.requests();
  expect(synth(true, { PATH: pathOf() }).shippedHash).toBe(first.shippedHash);
  writeTree(root, { "main.py": "edited" });
  const edited = synth(true, { PATH: pathOf() });
  expect([await view.requests(), edited.shippedHash === first.shippedHash]).toEqual([requests, false]);
  expect(treeOf(synth(true, { CDKTF_FISSION_CACHE: folder() }))).toEqual(treeOf(edited));
});

test("an install that fails halfway leaves nothing that the next one would take", async () => {
  const { cache, synth } = await setUp(python("tiny==1.0.0\ntinier==1.0.0"));
  const broken = folder({
    uv: '#!/bin/sh\ntouch "$5/tiny.py"\necho "https://me:hunter2@index.example is down" >&2\nexit 1',
  });
  fs.chmodSync(path.join(broken, "uv"), 0o755);
  expect(() => synth(true, { PATH: `${broken}:${process.env.PATH}` })).toThrow(
    /uv could not install.*https:\/\/index\.example is down/s,
  );
  expect(fs.readdirSync(path.join(cache, "installed"))).toEqual([]);
  expect(treeOf(synth())["tiny.py"]).toContain("1.0.0");
});

const COMPILED = {
  ...python("./ext"),
  "ext/pyproject.toml": project(
    "ext",
    [],
    `${backend("setuptools")}[tool.setuptools]\next-modules = [{ name = "ext", sources = ["ext.c"] }]`,
  ),
  "ext/ext.c": "int nothing;",
};

test.each<[string, Tree, Runtime, RegExp]>([
  ["a wheel for glibc only", python("glibc-only==1.0.0"), Runtime.PYTHON, /x86_64-unknown-linux-musl.*glibc-only/s],
  ["C that this machine would compile", COMPILED, Runtime.PYTHON, /ext.*(no build for|not compatible)/s],
  [
    "an addon that its script builds",
    node("addon"),
    Runtime.NODE,
    /addon 1\.0\.0 has no build for linux-x64 with musl/,
  ],
  [
    "an image of one's own",
    python("tiny"),
    Runtime.custom({ image: "own", basedOn: Runtime.PYTHON }),
    /the libc of this image is unknown/,
  ],
  ["Go", { "main.go": "" }, Runtime.GO, /for Python and Node.*go mod vendor/],
])("%s is refused by name", async (_, tree, runtime, message) => {
  const { synth } = await setUp(tree, runtime);
  expect(() => synth(true, { CC: "cc", LDSHARED: "cc -shared" })).toThrow(message);
});

test("a machine with no uv is told so, and what nothing pins is named", async () => {
  const { synth } = await setUp(python("tiny==1.0.0"));
  expect(() => synth(true, { PATH: pathOf() })).toThrow(/uv is needed to install the dependencies/);
  expect(synth().notices).toEqual([expect.stringMatching(/^no-lock-file: Nothing pins tinier==4\.0\.0,/)]);
});

test("the builder refuses a file that the lock's hash does not match", async () => {
  const { view, root, env } = await setUp({ "main.py": "", "pyproject.toml": project("fn", ["bonus"]) });
  await run(["uv", "lock"], root, env);
  const lock = fs.readFileSync(path.join(root, "uv.lock"), "utf8");
  writeTree(root, { "uv.lock": lock.replace(/sha256:\w{8}/, "sha256:00000000") });
  const code = readWith({ PATH: pathOf() }, Code.fromDirectory(root), PYTHON);
  await expect(built(code, Runtime.PYTHON, view.env)).rejects.toThrow(/DO NOT MATCH THE HASHES/);
});

test.each(["-e ./libs/hi", "--editable libs/hi  # ours\r\n"])(
  "%j inside the package is installed (row 49)",
  async (line) => {
    const { view, root, synth } = await setUp({
      ...python(line),
      "libs/hi/pyproject.toml": project("hi", [], backend("flit-core")),
      "libs/hi/hi.py": "WORD = 'hi'",
    });
    const deployed = await built(readWith({}, Code.fromDirectory(root), PYTHON), Runtime.PYTHON, view.env);
    expect([fs.readFileSync(path.join(deployed, "hi.py"), "utf8"), treeOf(synth())["hi.py"]]).toEqual([
      "WORD = 'hi'",
      "WORD = 'hi'",
    ]);
  },
);
