/** `cdktf-fission types`, judged by the real compiler. */
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import path from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { packageFile } from "../../src/base/package-file";
import { Project } from "../cli/project";

const FILE = "fission-types.d.ts";
const ODD = 'a"; *\\ ${x} `\u2028*';

const APP = `
  for (const name of ["shop", "staging"]) {
    const stack = new cdktf.TerraformStack(app, name);
    new KubernetesProvider(stack, "k8s", { configPath: "/nonexistent/kubeconfig" });
    fission.configure(stack, { fissionVersion: "1.28" });
    const environment = new fission.Environment(stack, "node", {
      runtime: fission.Runtime.NODE,
      env: { REGION: "value-1" },
      secretEnv: { LICENCE: "value-2" },
    });
    const common = { environment, code: fission.Code.fromInline("module.exports = () => {};", "main.js") };
    const worker = new fission.Function(stack, "worker", common);
    new fission.Function(stack, "api", {
      ...common,
      env: { "log.level": "value-3", ...(name === "staging" && { DEBUG: "value-4" }) },
      secretEnv: { KEY: "value-5", DATABASE: { secret: "value-6", key: "value-7" } },
      calls: { WORKER_URL: worker },
      sends: { LATER_URL: worker },
      state: true,
    });
    if (name === "staging") continue;
    const odd = new fission.Function(new (require("constructs").Construct)(stack, ${JSON.stringify(ODD)}), "fn", common);
    new fission.Job(stack, "migrate", { ...common, calls: { ODD_URL: odd } });
    new fission.Workflow(stack, "flow", { steps: [fission.Step.call(worker)] }).addRoute("/flow");
    new fission.Function(stack, "report", {
      environment: new fission.Environment(stack, "python", { runtime: fission.Runtime.PYTHON }),
      code: fission.Code.fromInline("def main(): pass", "main.py"),
    });
  }`;

function run(program: string, { directory }: Project, ...args: string[]) {
  const env = { PATH: process.env.PATH, NO_COLOR: "1" };
  return spawnSync(process.execPath, [packageFile(program), ...args], { cwd: directory, env, encoding: "utf8" });
}
const types = (where: Project, ...args: string[]) => run("dist/src/cli/main.js", where, "types", ...args);
const written = ({ directory }: Project): string => readFileSync(path.join(directory, FILE), "utf8");

const project = new Project();

beforeAll(() => {
  project.writeApp(APP);
  expect(types(project)).toMatchObject({ status: 0, stdout: `${FILE}\n` });
});
afterAll(() => project.remove());

test("tsc takes what a function has, and refuses what it lacks", () => {
  const handler = (name: string, body: string): string =>
    `export const handler: Handler<${JSON.stringify(name)}, { id: number }> = async (context) => ({ status: 200, body: ${body} });`;
  const strings = (...names: string[]): string =>
    `[${names.map((name) => `context.env["${name}"]`).join()}] satisfies string[]`;
  const sources = {
    own: handler("api", strings("log.level", "KEY", "DATABASE", "WORKER_URL", "LATER_URL", "REGION", "LICENCE")),
    rest: handler("api", "[await context.state.keys(), context.request.body.id, context.request.auth?.sub?.length]"),
    staging: handler("staging/api", strings("DEBUG")),
    job: handler("migrate", strings("ODD_URL")),
    odd: handler(`${ODD}/fn`, strings("REGION")),
    application: 'export const url: string = (process.env as Env<"api">).WORKER_URL;',
    typo: handler("api", "context.env.WORKR_URL"),
    typoInApplication: 'export const url = (process.env as Env<"api">).WORKR_URL;',
    ofAnother: handler("worker", "context.env.KEY"),
    ofOneStack: handler("api", "context.env.DEBUG.length"),
    stateless: handler("worker", "context.state"),
    python: handler("report", "1"),
  };
  const compilerOptions = { strict: true, noEmit: true, skipLibCheck: true, module: "node20", types: ["node"] };
  project.write({ "tsconfig.json": JSON.stringify({ compilerOptions, include: ["src"] }) });
  for (const [name, source] of Object.entries(sources))
    project.write({ [`src/${name}.ts`]: `import type { Env, Handler } from "../fission-types";\n${source}` });
  // With skipLibCheck, only a copy that is no declaration file is checked itself.
  project.write({ "src/copy.ts": written(project) });
  symlinkSync(packageFile("node_modules/@types"), path.join(project.directory, "node_modules/@types"));

  const { stdout } = run("node_modules/typescript/bin/tsc", project);
  expect(stdout.match(/^\S.*/gm)).toEqual([
    expect.stringMatching(/^src\/ofAnother\.ts.*'KEY' does not exist/),
    expect.stringMatching(/^src\/ofOneStack\.ts.*possibly 'undefined'/),
    expect.stringMatching(/^src\/python\.ts.*"report"' does not satisfy/),
    expect.stringMatching(/^src\/stateless\.ts.*'state' does not exist/),
    expect.stringMatching(/^src\/typo\.ts.*'WORKR_URL' does not exist.*Did you mean 'WORKER_URL'/),
    expect.stringMatching(/^src\/typoInApplication\.ts.*'WORKR_URL' does not exist/),
  ]);
});

test("no value is written, and none of the library's own functions", () => {
  const description = readFileSync(path.join(project.directory, "cdktf.out/stacks/shop/fission.json"), "utf8");
  const { handlers, owners } = JSON.parse(description);
  expect(owners).toContainEqual(
    expect.objectContaining({ kind: "Function", construct: expect.stringMatching("flow") }),
  );
  expect(written(project) + JSON.stringify(handlers)).not.toMatch(/value-\d|flow/);
});

test("--check fails for a file that is missing or out of date, and a file of the user's is kept", () => {
  const small = new Project();
  onTestFinished(() => small.remove());
  small.write({
    "cdktf.json": JSON.stringify({ app: "cp manifest.json cdktf.out" }),
    "manifest.json": JSON.stringify({ stacks: {} }),
  });
  const stale = { status: 1, stderr: expect.stringMatching(/^error: .*Run `cdktf-fission types`/m) };
  expect(types(small, "--check")).toMatchObject(stale);
  expect(existsSync(path.join(small.directory, FILE))).toBe(false);
  small.write({ [FILE]: written(project) });
  expect(types(small, "--check")).toMatchObject(stale);
  expect([types(small).status, types(small, "--check").status]).toEqual([0, 0]);

  small.write({ [FILE]: "// Mine" });
  expect(types(small)).toMatchObject({ status: 1, stderr: expect.stringContaining("Move it away") });
  expect(written(small)).toBe("// Mine");
});
