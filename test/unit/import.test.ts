import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { transformSync } from "esbuild";
import { dump } from "js-yaml";
import { describe, expect, test } from "vitest";
import { packageFile } from "../../src/base/package-file";
import { Notes } from "../../src/import/found";
import { readSpecs } from "../../src/import/sources/from-specs";
import { importProject } from "../../src/import/importer";
import { writeProject } from "../../src/import/starter";
import { literal } from "../local/fixture";
import { folder, type Tree } from "../support/files";
import { typeErrors } from "../support/typecheck";

const object = (kind: string, name: string, spec: object, metadata = {}) => ({
  apiVersion: "fission.io/v1",
  kind,
  metadata: { name, namespace: "default", ...metadata },
  spec,
});
const here = (name: string) => ({ name, namespace: "default" });
const environment = (spec = {}) =>
  object("Environment", "python", {
    version: 3,
    poolsize: 3,
    terminationGracePeriod: 360,
    runtime: { image: "ghcr.io/fission/python-env:1.35.0" },
    ...spec,
  });
const fn = (name: string, spec = {}) =>
  object("Function", name, {
    environment: here("python"),
    package: { packageref: here("code"), functionName: "main.main" },
    ...spec,
  });
const code = (archive: object = { type: "url", url: "archive://src" }) =>
  object("Package", "code", { environment: here("python"), deployment: archive });
const upload = (rules: object = { include: ["src/*"] }) => ({ kind: "ArchiveUploadSpec", name: "src", ...rules });
const route = (name: string, spec = {}) =>
  object("HTTPTrigger", name, {
    functionref: { type: "name", name },
    relativeurl: `/${name}`,
    methods: ["GET"],
    ...spec,
  });
const yaml = (...documents: object[]) => documents.map((each) => dump(each)).join("---\n");
const PLAIN = [environment(), upload(), code(), fn("hello"), route("hello")];

async function imported(specs: Tree | object[], tree: Tree = {}, fissionVersion = "1.27") {
  const root = folder({
    "src/main.py": "def main(): ...",
    "src/util.py": "",
    ...tree,
    ...(Array.isArray(specs) ? { "specs/all.yaml": yaml(...specs) } : specs),
  });
  const options = { directory: path.join(root, "shop"), fissionVersion, fissionNamespace: "fission" };
  const { files, report } = await importProject(readSpecs(path.join(root, "specs"), "default", new Notes()), options);
  const program = files.get("main.ts")!.content as string;
  return { ...options, files, report, program, flat: program.replace(/\s+/g, " ").replaceAll(" .", ".") };
}

test("a plain function becomes the lines that a person would write", async () => {
  const { flat, report } = await imported(PLAIN);
  expect(flat).toContain(
    'const python = new fission.Environment(this, "python", { runtime: fission.Runtime.PYTHON }).adopt("default/python"); ' +
      'const hello = new fission.Function(this, "hello", { environment: python, code: fission.Code.fromDirectory(here("../src")), })' +
      '.adopt("default/hello").adoptPackage("default/code"); hello.addRoute("/hello").adopt("default/hello"); }',
  );
  expect([report, flat.includes("kubectl")]).toEqual(["", false]);
});

test("specs as people save them import like clean ones", async () => {
  const bare = (each: any) =>
    each.metadata ? { ...each, metadata: { name: each.metadata.name, namespace: "", creationTimestamp: null } } : each;
  const old = [
    environment({
      runtime: {
        image: "ghcr.io/fission/python-env:1.35.0",
        podspec: { containers: [{ name: "python", resources: {} }] },
      },
      builder: {},
      resources: {},
      imagepullsecret: "",
    }),
    fn("hello", {
      secrets: null,
      FunctionTimeout: 60,
      InvokeStrategy: { ExecutionStrategy: { ExecutorType: "poolmgr", MaxScale: 0 } },
    }),
    route("hello", {
      methods: undefined,
      method: "GET",
      relativeurl: "hello",
      ingressconfig: { host: "*", path: "/hello", annotations: null },
    }),
  ];
  const messy = await imported({
    "specs/a.yml": `\uFEFF# Café\n---\n${yaml(...old.map(bare))}---\n`.replaceAll("\n", "\r\n"),
    "specs/deep er/b.yaml": yaml(upload(), { kind: "List", items: [{ ...code(), status: { buildstatus: "none" } }] }),
    "specs/notes.yaml": "{{ not YAML",
    "specs/.specignore": "notes.yaml\r\n",
  });
  expect([messy.program, messy.report]).toEqual([(await imported(PLAIN)).program, ""]);
});

test("settings become props, what has no prop a patch, names and values stay text, and all of it type-checks", async () => {
  const text = 'a"; process.exit(1); // ${b} `c` */\n';
  const container = {
    name: "",
    env: [
      { name: "TEXT", value: text },
      { name: "URL", valueFrom: { secretKeyRef: { name: "db", key: "url" } } },
    ],
  };
  const weights = { type: "function-weights", name: "", functionweights: { class: 90, "2nd": 10 } };
  const { program, flat, report } = await imported([
    environment({
      version: 2,
      runtime: { image: "fission/python-env:latest", container },
      resources: { limits: { cpu: "0.5", memory: "1024Mi" }, requests: { cpu: "100m" } },
      allowAccessToExternalNetwork: true,
    }),
    upload(),
    code(),
    fn("class", {
      functionTimeout: 300,
      InvokeStrategy: { ExecutionStrategy: { ExecutorType: "newdeploy", MaxScale: 4, TargetCPUPercent: 80 } },
    }),
    fn("2nd", { InvokeStrategy: { ExecutionStrategy: { SpecializationTimeout: 10 } } }),
    route("split", { functionref: weights }),
    object("TimeTrigger", "nightly", { cron: "@daily", functionref: { type: "name", name: "elsewhere" } }),
    object("MessageQueueTrigger", "orders", {
      messageQueueType: "kafka",
      topic: "orders",
      functionref: { type: "name", name: "2nd" },
    }),
  ]);
  for (const part of [
    'fission.Runtime.custom({ image: "fission/python-env:latest", basedOn: fission.Runtime.PYTHON }), version: 2, memoryMb: 1024, cpu: 0.5, requests: { cpu: 0.1 }',
    "TEXT: 'a\"; process.exit(1); // ${b} `c` */\\n'",
    'secretEnv: { URL: { secret: "db", key: "url" } }',
    '.patch("spec.allowAccessToExternalNetwork", true)',
    "package: code, executor: fission.Executor.deployment({ minScale: 0, maxScale: 4 }), timeoutSeconds: 300",
    '.patch("spec.InvokeStrategy.ExecutionStrategy.SpecializationTimeout", 10)',
    "{ function: classFunction, weight: 90 }",
    'fission.Function.fromName(this, "elsewhere", "elsewhere"); elsewhere.addSchedule("@daily").adopt("default/nightly")',
    "keda: false",
  ])
    expect(flat).toContain(part);
  expect(report).toMatch(
    /A patch stands in for a prop, since executor.specializationTimeoutSeconds is 10.*\n +Function default\/2nd\n +With leaveFailuresToBroker it keeps.*\n +MessageQueueTrigger default\/orders$/,
  );
  expect(typeErrors({ program })).toEqual([]);
});

test("what Fission 1.28 adds becomes props, patches or notes", async () => {
  const named = (name: string) => ({ type: "name", name });
  const task = (rest: object) => ({ type: "Task", function: named("hello"), ...rest });
  const topic = { messageQueueType: "statestore", topic: "done" };
  const states = {
    check: {
      type: "Choice",
      choices: [
        { variable: "$.n", numericLessThan: "1k", next: "work" },
        { or: [{ variable: "$.a", isNull: true }], next: "all" },
      ],
      default: "stop",
    },
    work: task({ retry: { maxAttempts: 4 }, catch: [{ errorType: "Fission.All", next: "stop" }], end: true }),
    all: {
      type: "Map",
      itemsPath: "$.items",
      branches: [{ startAt: "one", states: { one: task({ end: true }) } }],
      next: "work",
    },
    stop: { type: "Fail" },
  };
  const specs = [
    environment({ terminationGracePeriod: null }),
    ...PLAIN.slice(1),
    fn("worker", {
      invocation: {
        retry: { maxAttempts: 2, jitter: false },
        maxAge: "1h0m0s",
        onSuccess: { topic },
        onFailure: { function: named("hello") },
      },
      state: {},
      provisionedConcurrency: {
        target: 2,
        windows: [{ name: "night", start: "0 22 * * *", duration: "8h", target: 0 }],
      },
      versioning: { mode: "auto" },
      secrets: [{ ...here("keys"), mountPath: "k" }],
    }),
    route("worker", { invocationMode: "async", functionref: { ...named("worker"), alias: "live" } }),
    object("FunctionAlias", "live", { functionName: "worker", version: "worker-v1" }),
    object("MessageQueueTrigger", "audit", {
      ...topic,
      mqtkind: "fission",
      functionref: named("hello"),
      contentType: "application/json",
    }),
    object("Workflow", "flow", { startAt: "check", states }),
  ];
  const { flat, report, program } = await imported(specs, {}, "1.28");
  for (const part of [
    "terminationGraceSeconds: 90",
    'state: { keyspace: "worker" }',
    "async: { attempts: 2, maxAgeSeconds: 3600, onSuccess: doneTopic, onFailure: hello }",
    'warmWindows: [{ start: "0 22 * * *", durationMinutes: 480, pods: 0 }]',
    '.patch("spec.versioning", { mode: "auto" })',
    '.patch("spec.secrets.0.mountPath", "k")',
    '.patch("spec.invocation.retry.jitter", false)',
    '.patch("spec.functionref.alias", "live")',
    "async: true",
    "doneTopic.subscribe(hello,",
    '{ when: { path: "$.n", lessThan: 1000 }, steps: [fission.Step.goTo("work")] }',
    '.patch("spec.states.check.choices.1.or"',
    'fission.Step.map("$.items"',
  ])
    expect(flat).toContain(part);
  expect(report).toMatch(/`fission alias` moves it.*\n +FunctionAlias default\/live/);
  expect(report).not.toContain("no such field");
  expect(typeErrors({ program })).toEqual([]);
});

test("what cannot be carried is listed by object and field, and a Secret's value is written nowhere", async () => {
  const { files, report, flat } = await imported([
    ...PLAIN,
    fn("odd", { colour: "red", package: { packageref: here("code"), functionName: "absent.main" } }),
    route("odd"),
    object("CanaryConfig", "rollout", { trigger: "hello" }),
    { kind: "Secret", metadata: { name: "db" }, stringData: { password: "hunter2" } },
  ]);
  expect(report).toMatch(/no such field.\n +Function default\/odd: spec.colour\n/);
  expect(report).toMatch(/needs absent.py.*\n +Function default\/odd$/m);
  for (const part of ["CanaryConfig default/rollout", "Secret db ("]) expect(report).toContain(part);
  expect(flat).toContain('fission.Function.fromName(this, "odd", "odd")');
  expect([...files.values()].map(({ content }) => content).join()).not.toContain("hunter2");
});

test("include and exclude choose the files where they are, and an archive in the spec is unpacked", async () => {
  const rules = upload({ include: ["src/*.py", "src/.env", "shared/lib"], exclude: ["src/skip.py"] });
  const chosen = await imported([environment(), rules, code(), fn("hello")], {
    "src/skip.py": "",
    "src/.env": "A=1",
    "shared/lib/a.py": "",
  });
  expect(chosen.flat).toContain(
    'here("../src"), { include: ["./*.py", ".env"], exclude: ["!/.env", "/skip.py"], add: { lib: here("../shared/lib") }',
  );
  expect(chosen.report).toContain("The package goes without skip.py.");

  const archive = await literal({
    "main.py": "def main(): ...",
    "requirements.txt": "six",
    "bin/run": { script: "true" },
  });
  const { files, flat } = await imported([environment(), code(archive), fn("hello")]);
  expect(flat).toContain('here("functions/hello")), build: false');
  expect(files.get("functions/hello/bin/run")).toEqual({ content: Buffer.from("true"), isExecutable: true });
});

test("a lone file keeps its handler, whatever module the entrypoint named", async () => {
  const lone = await imported([environment(), upload({ include: ["one/*"] }), code(), fn("hello")], {
    "one/greet.py": "def main(): ...",
  });
  expect(lone.flat).toContain('fission.Code.fromDirectory(here("../one")) })');
  expect(lone.report).toContain("Function default/hello: spec.package.functionName");
});

test("ten functions get the kubectl applier", async () => {
  const functions = Array.from({ length: 10 }, (_, index) => fn(`fn-${index}`));
  expect((await imported([environment(), upload(), code(), ...functions])).flat).toContain('applier: "kubectl"');
});

test("a function may have a name that the stack uses as an id, such as backend", async () => {
  const idsAfterSynth = async (names: string[]): Promise<string[]> => {
    const { program, directory } = await imported([environment(), upload(), code(), ...names.map((name) => fn(name))]);
    const [require, module] = [createRequire(packageFile("package.json")), { exports: {} as any }];
    const { code: script } = transformSync(program, { loader: "ts", format: "cjs" });
    new Function("require", "module", "__dirname", script)(require, module, directory);
    const app = new (require("cdktf").App)({ outdir: folder() });
    const stack = new module.exports.ShopStack(app, "shop");
    app.synth();
    return stack.node.children.map(({ node }: any) => node.id);
  };
  const plain = Array.from({ length: 10 }, (_, index) => `fn-${index}`);
  const used = (await idsAfterSynth(plain)).filter((id) => !/^(fn-|live-|python$|code$)/.test(id));
  expect(used).toContain("backend");
  const names = [...used, "constructor"];
  expect(await idsAfterSynth([...plain, ...names])).toEqual(
    expect.arrayContaining(names.map((name) => `${name}-function`)),
  );
});

describe("bad input is named by file and line", () => {
  const aliases = Array.from(
    { length: 9 },
    (_, level) => `l${level + 1}: &l${level + 1} [${Array(9).fill(`*l${level}`)}]`,
  );
  test.each([
    ["broken YAML", "kind: A\n---\nkind: B\nspec: [\n  a: b: c\n", /all.yaml:5 is not valid YAML/],
    [
      "a missing archive",
      `\n${yaml(upload({ include: ["gone.zip"] }), code())}`,
      /all.yaml:2: the archive src includes gone.zip/,
    ],
    ["a missing ArchiveUploadSpec", `# one\n---\n${yaml(code())}`, /all.yaml:3: the Package needs archive:\/\/src/],
    [
      "a wrong type",
      yaml(fn("a", { functionTimeout: "60s" })),
      /all.yaml:1: in this Function, spec.functionTimeout must be of type integer/,
    ],
    ["aliases that explode", `l0: &l0 a\n${aliases.join("\n")}`, /all.yaml:1 has more than 100000 values/],
    ["no object", "# nothing\n", /nothing to import/],
  ])("%s", (_, text, message) => expect(imported({ "specs/all.yaml": text })).rejects.toThrow(message));
});

test("a project that would overwrite a file is not written at all", async () => {
  const directory = folder({ "README.md": "mine" });
  await expect(writeProject(directory, (await imported(PLAIN)).files)).rejects.toThrow("already has README.md");
  expect(fs.readdirSync(directory)).toEqual(["README.md"]);
});

test("scalars are read as Fission's CLI reads them", async () => {
  const specs = `kind: Environment
metadata:
  name: python
  labels: { day: 2024-01-15, on: yes, release: 1.10, mode: 0755 }
  annotations:
    empty:
spec:
  version: 3
  keeparchive: no
  runtime:
    image: ghcr.io/fission/python-env:1.35.0
    container: { name: python, env: [{ name: SINCE, value: 2024-01-15 }, { name: PORT, value: 8080 }, { name: AT, value: 12:30 }] }`;
  const { flat } = await imported({ "specs/all.yaml": specs });
  for (const part of ['day: "2024-01-15"', 'true: "true"', 'release: "1.1"', 'mode: "493"', 'empty: ""'])
    expect(flat).toContain(part);
  for (const value of [/SINCE.{2,12}"2024-01-15"/, /PORT.{2,12}"8080"/, /AT.{2,12}"12:30"/])
    expect(flat).toMatch(value);
  expect(flat).not.toContain("keepArchive");
});

test.each([
  ["hello.py", "hello.main"],
  ["hello.js", "hello"],
])("%s alone, in an Environment from elsewhere, gets the entrypoint %s (row 47)", async (file, entrypoint) => {
  const bare = fn("hello", { package: { packageref: here("code") } });
  const { flat } = await imported([upload({ include: [file] }), code(), bare], { [file]: "x" });
  expect(flat).toContain(`entrypoint: "${entrypoint}"`);
});

test("a function's private Environment, which names only its state, is left to its stack", async () => {
  const own = object("Environment", "shop-web-4e5cb680", environment().spec, {
    annotations: { "cdktf-fission/state": "1a2b" },
  });
  expect((await imported([...PLAIN, own])).report).toMatch(/It belongs to a stack of this library.*shop-web-4e5cb680/s);
});
