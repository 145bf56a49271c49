import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import * as fission from "../../constructs";
import type { Kind } from "../../src/fission/kinds";
import { Release } from "../../src/fission/releases";
import { answering, ref } from "../local/fixture";
import { CliProject } from "../support/cli-project";
import { documentedDeployer } from "../support/deployer";
import { saying, uids } from "../support/objects";
import type { Definition } from "../support/project";
import { useFission } from "../support/scenario";
import { succeed } from "../support/terraform";
import { answersDuring } from "../support/traffic";

const fixture = useFission();
const image = fission.Runtime.NODE.image;
const specOf = async (kind: Kind, name: string): Promise<any> => (await fixture.api.get(kind, ref(name)))!.spec;

test("an adopted object keeps what is not declared, a version that cannot change stops the plan, and it can be let go", async () => {
  const project = fixture.project("keeping");
  const [name, id] = [`${project.id}-legacy`, `default/${project.id}-legacy`];
  await fixture.serve(name, {
    files: answering('"old"'),
    entrypoint: "main",
    environment: { version: 2, runtime: { image } },
    fn: { functionTimeout: 300, idletimeout: 900 },
    route: { methods: ["POST", "PUT"] },
  });
  const before = await uids(fixture, name);
  const adopting =
    (props: { version?: 3; idleTimeoutSeconds?: number; isLetGo?: boolean }): Definition =>
    (stack) => {
      const { version, idleTimeoutSeconds, isLetGo } = props;
      const environment = isLetGo
        ? fission.Environment.fromName(stack, "node", name)
        : new fission.Environment(stack, "node", { runtime: fission.Runtime.NODE, version }).adopt(id);
      const executor = fission.Executor.pool({ idleTimeoutSeconds });
      const fn = new fission.Function(stack, "fn", { environment, code: saying('"new"'), executor }).adopt(id);
      fn.addRoute(`/${name}`, { methods: ["POST"] }).adopt(id);
      if (isLetGo) fn.letGo();
    };

  if (Release.of(fixture.version).has("fixedVersions")) {
    const refusal = await project.failToDeploy(adopting({ version: 3 }));
    expect(refusal).toContain("has version 2, which cannot change from Fission 1.25 on. Set version: 2");
    expect(fs.existsSync(project.statePath) ? project.state.resources : []).toEqual([]);
  }
  await project.deploy(adopting({ idleTimeoutSeconds: 600 }));
  await project.deploy(adopting({}));
  await project.expectEmptyPlan();
  expect(await specOf("Function", name)).toMatchObject({ functionTimeout: 300, idletimeout: 600 });
  expect(await specOf("Environment", name)).toMatchObject({ version: 2, poolsize: 1, terminationGracePeriod: 60 });
  expect((await specOf("HTTPTrigger", name)).methods).toEqual(["POST"]);

  await project.deploy(adopting({ isLetGo: true }));
  expect(project.state.resources.filter(({ type }: any) => type.endsWith("_manifest"))).toEqual([]);
  expect(await uids(fixture, name)).toEqual(before);
  await fixture.restartPodsOf(name);
  expect(await fixture.text(`/${name}`, { method: "POST" })).toBe("new");
  await fixture.api.delete("Package", (await specOf("Function", name)).package.packageref);
});

test("an Environment of version 1 serves one file, and then its next release", async () => {
  const project = fixture.project("first");
  const releasing =
    (text: string): Definition =>
    (stack) => {
      const environment = new fission.Environment(stack, "python", { runtime: fission.Runtime.PYTHON, version: 1 });
      const code = fission.Code.fromInline(`def main():\n    return "${text}"\n`, "main.py");
      new fission.Function(stack, "fn", { environment, code }).addRoute(`/${project.id}`);
    };
  for (const text of ["one", "two"]) {
    await project.deploy(releasing(text));
    expect(await fixture.text(`/${project.id}`)).toBe(text);
  }
  await project.expectEmptyPlan();
});

test("a function gets variables of its own on an Environment that is only named, from a deployer with the manual's roles", async () => {
  const id = `named-${randomBytes(2).toString("hex")}`;
  const project = fixture.project("named", { kubeconfigPath: await documentedDeployer(fixture, id), verify: true }, id);
  const env = [
    { name: "SHARED", value: '{"a":null,"b":{}}' },
    { name: "OWN", value: "theirs" },
  ];
  const podspec = { containers: [{ name: id }], nodeSelector: { "kubernetes.io/os": "linux" } };
  await fixture.api.create("Environment", {
    metadata: ref(id),
    spec: {
      version: 3,
      poolsize: 0,
      runtime: { image, container: { name: id, env }, podspec },
      resources: { limits: { memory: "1Gi" } },
    },
  });
  await project.deploy((stack) => {
    new fission.Function(stack, "fn", {
      environment: fission.Environment.fromName(stack, "node", { name: id, runtime: fission.Runtime.NODE }),
      code: saying("process.env.SHARED + process.env.OWN + process.env.KEY"),
      env: { OWN: " mine" },
      secretEnv: { KEY: " key" },
      requests: { memoryMb: 64 },
    }).addRoute(`/${id}`);
  });
  expect(await fixture.text(`/${id}`)).toBe('{"a":null,"b":{}} mine key');
  const copy = (await specOf("Function", `${id}-fn`)).environment.name;
  expect(await specOf("Environment", copy)).toMatchObject({
    runtime: { podspec: { ...podspec, containers: [{ name: copy }] } },
    resources: { limits: { memory: "1Gi" }, requests: { memory: "64Mi" } },
  });
  await project.expectEmptyPlan();
  await project.destroy();
});

test("import writes a project from a live namespace, whose deploy fails no call, changes no setting and leaves an empty plan", async () => {
  const project = new CliProject(fixture, `import-${randomBytes(2).toString("hex")}`);
  const name = `${project.id}-report`;
  await fixture.serve(name, {
    files: { ...answering('require("./lib/word.js")'), "lib/word.js": 'module.exports = "kept";' },
    entrypoint: "main",
    environment: { runtime: { image }, allowAccessToExternalNetwork: true },
    fn: { functionTimeout: 300 },
    route: { methods: ["POST"] },
  });
  const before = await uids(fixture, name);
  await project.output("import", ".");
  // The cluster has other tests' objects too.
  const file = path.join(project.directory, "main.ts");
  const statements = fs.readFileSync(file, "utf8").split(/(?<=;\n)/);
  fs.writeFileSync(
    file,
    statements.filter((text) => !/\.adopt\(|\.fromName\(/.test(text) || text.includes(name)).join(""),
  );

  const answers = await answersDuring([`${fixture.cluster.routerUrl}/${name}`], async () => {
    const [diff] = (await project.output("deploy", "--auto-approve")).split(/^(?=[\w-]+: \w+ing$)/m);
    expect(diff.split("\n").slice(1, -1)).toEqual([
      `= ${name}-env: adopted`,
      `= ${name}: adopted`,
      `= POST /${name}: adopted`,
    ]);
  });
  expect(answers).toEqual(["200 kept"]);
  expect(await uids(fixture, name)).toEqual(before);
  expect(await specOf("Environment", name)).toMatchObject({ poolsize: 1, allowAccessToExternalNetwork: true });
  expect((await specOf("Function", name)).functionTimeout).toBe(300);
  expect((await project.terraform("plan", "-detailed-exitcode")).code).toBe(0);

  const [, code] = /fromDirectory\([^;]*?"([^"]+)"/.exec(fs.readFileSync(file, "utf8"))!;
  project.write({ [`${code}/lib/word.js`]: 'module.exports = "edited";' });
  expect(await project.output("deploy", "--changed", "--auto-approve")).toContain("Only what changed");
  expect(await fixture.text(`/${name}`, { method: "POST" })).toBe("edited");
  expect((await project.terraform("plan", "-detailed-exitcode")).code).toBe(0);

  await fixture.api.delete("Environment", ref(name));
  await succeed(project.terraform("destroy", "-auto-approve"));
  expect(await fixture.api.get("Function", ref(name))).toBeUndefined();
});
