/** A green deploy means that the new code answers, and a red one that the old code still does. */
import { describe, expect, test } from "vitest";
import * as fission from "../../constructs";
import { NOTICE } from "../../src/contracts/step-inputs";
import { LABELS } from "../../src/fission/labels";
import { CHECKS_AT_ONCE } from "../../src/shipping/check/candidate";
import { eventually } from "../local/fixture";
import { useCounter } from "../support/counter";
import { leastDeployer } from "../support/deployer";
import { folder, pathOf } from "../support/files";
import { saying } from "../support/objects";
import type { Definition } from "../support/project";
import { REAL, useFission } from "../support/scenario";
import { answersDuring } from "../support/traffic";

const fixture = useFission();
const counter = useCounter();
const POST = { method: "POST" };

interface Language {
  readonly runtime: fission.Runtime;
  /** Answers `word` and the variable COLOUR with `status`. `start` runs while the code loads. */
  files(word: string, status: number, start: string): Record<string, string>;
  readonly broken: string;
  readonly cause: string[];
}

const LANGUAGES: Record<string, Language> = {
  Python: {
    runtime: fission.Runtime.PYTHON,
    files: (word, status, start) => ({
      "main.py": `import os\n${start}\ndef main():\n    return "${word} " + os.environ["COLOUR"], ${status}\n`,
    }),
    broken: "import no_such_module",
    cause: ['main.py", line 2', "No module named 'no_such_module'"],
  },
  Node: {
    runtime: fission.Runtime.NODE,
    files: (word, status, start) => ({
      "main.js": `\n${start}\nmodule.exports = async () => ({ status: ${status}, body: "${word} " + process.env.COLOUR });`,
    }),
    broken: 'throw new RangeError("no " + "database");',
    cause: ["main.js:2", "RangeError: no database"],
  },
  Go: {
    runtime: fission.Runtime.GO,
    files: (word, status, start) => ({
      "go.mod": "module example.com/api\n\ngo 1.21\n",
      "main.go": `package main
import ("net/http"; "os")
func init() { ${start} }
func Handler(w http.ResponseWriter, r *http.Request) {
  w.WriteHeader(${status})
  w.Write([]byte("${word} " + os.Getenv("COLOUR")))
}`,
    }),
    broken: 'panic("no " + "database")',
    cause: ["no database"],
  },
};

const EXECUTORS = { pool: fission.Executor.pool(), deployment: fission.Executor.deployment() };

// Each language ends its connections in its own way, which only a real router shows.
test.for(REAL ? Object.keys(LANGUAGES) : ["Python", "Node"])(
  "%s loses no call to good code, a changed variable, code that cannot load, a failed healthCheck or a revert",
  { timeout: 900_000 },
  async (name) => {
    const { runtime, files, broken, cause } = LANGUAGES[name];
    const project = fixture.project(name.toLowerCase());
    const release =
      (word: string, COLOUR: string, status = 200, start = ""): Definition =>
      (stack) => {
        const environment = new fission.Environment(stack, "runtime", { runtime, poolSize: 0 });
        const code = fission.Code.fromDirectory(folder(files(word, status, start)));
        const shared = new fission.Package(stack, "code", { environment, code });
        for (const [id, executor] of Object.entries(EXECUTORS)) {
          const api = new fission.Function(stack, id, { package: shared, executor, env: { COLOUR }, healthCheck: {} });
          api.addRoute(`/${project.id}/${id}`, { methods: ["POST"] });
        }
      };
    const routes = Object.keys(EXECUTORS).map((id) => `/${project.id}/${id}`);
    const expectAnswer = async (answer: string) =>
      expect(await Promise.all(routes.map((route) => fixture.text(route, POST)))).toEqual([answer, answer]);

    await project.deploy(release("one", "red"));
    await eventually(() => expectAnswer("one red"));
    const urls = routes.map((route) => fixture.cluster.routerUrl + route);
    const answers = await answersDuring(urls, async () => {
      await project.deploy(release("two", "red"));
      await expectAnswer("two red");
      await project.deploy(release("two", "blue"));
      await expectAnswer("two blue");

      const unloadable = await project.failToDeploy(release("three", "blue", 200, broken));
      for (const id of Object.keys(EXECUTORS)) expect(unloadable).toContain(`/${id}: the new code does not load`);
      for (const part of cause) expect(unloadable).toContain(part);
      const unhealthy = await project.failToDeploy(release("four", "green", 503));
      expect(unhealthy).toContain("failed its healthCheck");
      expect(unhealthy).toContain("answered 503, and not 2xx: four green");

      await project.deploy(release("two", "blue"));
      await expectAnswer("two blue");
    });
    expect(answers).toEqual(["200 one red", "200 two blue", "200 two red"]);
    await project.expectEmptyPlan();
    const packages = await fixture.api.list("Package", { namespace: "default" });
    expect(packages.filter(({ metadata }) => metadata.name.startsWith(project.id))).toHaveLength(1);
  },
);

const node = (stack: Parameters<Definition>[0], props: Partial<fission.EnvironmentProps> = {}, id = "node") =>
  new fission.Environment(stack, id, { runtime: fission.Runtime.NODE, poolSize: 1, ...props });
const script = (source: string) => fission.Code.fromInline(source, "main.js");
const report = (word: string) =>
  `require("child_process").execFileSync(process.execPath, ["-e", 'fetch("${counter.url}", { method: "POST", body: "${word}" })']);`;

test("checks load a few functions at a time, call no handler and leave no pods, and a second deploy makes none", async () => {
  const project = fixture.project("many");
  const count = CHECKS_AT_ONCE + 3;
  const source = `${report("load")} ${report("loaded")} module.exports = async () => { ${report("call")} };`;
  const app: Definition = (stack) => {
    const code = new fission.Package(stack, "code", {
      environment: node(stack, { poolSize: count }),
      code: script(source),
    });
    for (let index = 0; index < count; index++) new fission.Function(stack, `f${index}`, { package: code });
  };
  await project.deploy(app, "-parallelism=20");
  const reports = counter.take();
  expect(reports.toSorted()).toEqual([...Array(count).fill("load"), ...Array(count).fill("loaded")]);
  let loading = 0;
  expect(Math.max(...reports.map((word) => (loading += word === "load" ? 1 : -1)))).toBeLessThanOrEqual(CHECKS_AT_ONCE);
  expect(await fixture.podsOf(project.id)).toEqual([]);

  await project.deploy();
  expect(counter.take()).toEqual([]);
});

// Under FastAPI's runtime code is loaded inside the event loop, and under Flask's it is not.
test.for([
  ["Flask", fission.Runtime.PYTHON, "import sys; sys.exit(0)"],
  ["FastAPI", fission.Runtime.PYTHON_FASTAPI, "import asyncio; asyncio.run(asyncio.sleep(0))"],
] as const)("many functions of %s share a pod for their checks, and see nothing of each other", async (row) => {
  const [name, runtime, flaw] = row;
  const project = fixture.project(`forks-${name.toLowerCase()}`);
  const sourceOf = (index: number, start = "") => `import builtins, os, socket, urllib.request, helper
assert helper.index == ${index} and not hasattr(builtins, "mark")
builtins.mark = True
${start}
urllib.request.urlopen("${counter.url}", f"{socket.gethostname()} {os.getcwd()}".encode())
def main(*_): return "hi"`;
  const app =
    (start?: string): Definition =>
    (stack) => {
      const environment = new fission.Environment(stack, "python", { runtime });
      for (let index = 0; index < 7; index++) {
        const files = { "main.py": sourceOf(index, index === 3 ? start : ""), "helper.py": `index = ${index}` };
        new fission.Function(stack, `f${index}`, { environment, code: fission.Code.fromDirectory(folder(files)) });
      }
    };

  const output = await project.failToDeploy(app(flaw));
  expect([...new Set(output.match(/\w+(?=: the new code does not load)/g))]).toEqual(["f3"]);
  const reports = counter.take();
  expect(reports).toEqual(Array(6).fill(reports[0]));

  await project.deploy(app());
  expect(counter.take()).toHaveLength(7);
  expect(await fixture.podsOf(project.id)).toEqual([]);
  const packages = await fixture.api.listMetadata("Package", { namespace: "default" });
  expect(packages.filter(({ name }) => name.startsWith(project.id))).toHaveLength(7);
});

test("an Environment's new settings are tried on its functions before they get them", async () => {
  const project = fixture.project("shared");
  const app =
    (env: Record<string, string>, id = "node"): Definition =>
    (stack) => {
      const environments = { node: node(stack, { env }), other: node(stack, { env: { WORD: "other" } }, "other") };
      const source =
        "const word = process.env.WORD.trim(); module.exports = async () => ({ status: 200, body: word });";
      const environment = environments[id as "node"];
      new fission.Function(stack, "api", { environment, code: script(source) }).addRoute(`/${project.id}`, {
        methods: ["POST"],
      });
    };
  await project.deploy(app({ WORD: "one" }));
  await eventually(async () => expect(await fixture.text(`/${project.id}`, POST)).toBe("one"));
  const answers = await answersDuring([`${fixture.cluster.routerUrl}/${project.id}`], async () => {
    const failure = await project.failToDeploy(app({ OTHER: "x" }));
    expect(failure).toContain(`the function "${project.id}-api" would stop working`);
    expect(failure).toContain("reading 'trim'");
    await project.deploy(app({ WORD: "two" }));
    expect(await fixture.text(`/${project.id}`, POST)).toBe("two");
    await project.deploy(app({ WORD: "two" }, "other"));
    expect(await fixture.text(`/${project.id}`, POST)).toBe("other");
  });
  expect(answers).toEqual(["200 one", "200 other", "200 two"]);
  const environments = await fixture.api.list("Environment", { namespace: "default" });
  expect(environments.filter(({ metadata }) => metadata.labels?.[LABELS.candidate]?.startsWith(project.id))).toEqual(
    [],
  );
});

test("a container is started before it gets traffic", async () => {
  const project = fixture.project("container");
  const app =
    (word: string, start = "", status = 200): Definition =>
    (stack) => {
      const server = `${start}; http.createServer((_, r) => r.writeHead(${status}).end("${word}")).listen(8888)`;
      const props = { image: fission.Runtime.NODE.image, command: ["node", "-e", server], healthCheck: {} };
      new fission.ContainerFunction(stack, "api", props).addRoute(`/${project.id}`, { methods: ["POST"] });
    };
  await project.deploy(app("one"));
  await eventually(async () => expect(await fixture.text(`/${project.id}`, POST)).toBe("one"));
  const answers = await answersDuring([`${fixture.cluster.routerUrl}/${project.id}`], async () => {
    expect(await project.failToDeploy(app("two", 'throw new Error("no " + "database")'))).toContain(
      "Error: no database",
    );
    expect(await project.failToDeploy(app("three", "", 500))).toContain("answered 500, and not 2xx: three");
    await project.deploy(app("four"));
    expect(await fixture.text(`/${project.id}`, POST)).toBe("four");
  });
  expect(answers).toEqual(["200 four", "200 one"]);
  const functions = await fixture.api.list("Function", { namespace: "default" });
  expect(functions.filter(({ metadata }) => metadata.name.startsWith(project.id))).toHaveLength(1);
  await project.expectEmptyPlan();
});

describe("a deployer who cannot verify", () => {
  const app =
    (word: string): Definition =>
    (stack) => {
      const environment = node(stack);
      for (const id of ["a", "b"]) {
        new fission.Function(stack, id, { environment, code: saying(`"${word}"`) }).addRoute(`/${stack.node.id}/${id}`);
      }
    };

  test.for(["permission", "Node"])("for lack of %s is told so once, and with verify: true is stopped", async (lack) => {
    const project = fixture.project("unable");
    const means =
      lack === "Node"
        ? { env: { PATH: pathOf("mkdir") } }
        : { kubeconfigPath: await leastDeployer(fixture, project.id) };
    project.options = { ...project.options, ...means };
    const { text } = await project.deploy(app("one"));
    expect(text.split(NOTICE)).toHaveLength(2);

    project.options = { ...project.options, verify: true };
    expect(await project.failToDeploy(app("two"))).toMatch(
      lack === "Node" ? /"node": executable file not found/ : /list pods/,
    );
    await eventually(async () => expect(await fixture.text(`/${project.id}/a`)).toBe("one"));

    project.options = { ...project.options, verify: false };
    expect((await project.deploy(app("two"))).text).not.toContain(NOTICE);
  });
});
