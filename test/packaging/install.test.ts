import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { packageFile } from "../../src/base/package-file";
import { useCluster } from "../local/fixture";
import { casesOf } from "../support/extra";
import { folder, type Tree, writeTree } from "../support/files";
import { cleanEnv, start, succeed } from "../support/terraform";

vi.setConfig({ testTimeout: 900_000, hookTimeout: 900_000 });

const fixture = useCluster();
const ROOT = packageFile(".");
const tool = (name: string): string => path.join(ROOT, "node_modules/.bin", name);
const run = (cwd: string, command: string, ...args: string[]) =>
  succeed(start(command, args, cwd, cleanEnv({ ...fixture.cluster.env, CI: "1" })).done);

let packed: { filename: string; files: { path: string }[] };
let tarball: string;

beforeAll(async () => {
  const destination = folder();
  const { output } = await run(
    ROOT,
    "npm",
    "pack",
    "--ignore-scripts",
    "--json",
    "--silent",
    "--pack-destination",
    destination,
  );
  [packed] = Object.values<any>(JSON.parse(output));
  tarball = path.join(destination, packed.filename);
});

async function outsideApp(...packages: string[]): Promise<string> {
  const directory = folder({ "package.json": '{ "private": true }' });
  await run(
    directory,
    "npm",
    "install",
    "--prefer-offline",
    "--no-audit",
    "--no-fund",
    "constructs@~10.7",
    ...packages,
  );
  return directory;
}

/** Zips, bundles, uploads and runs a Job, so that every file that the library looks for at run time is used. */
function stack(id: string, framework: string, provider: string): string {
  return `import { randomBytes } from "node:crypto";
    import { App, TerraformOutput, TerraformStack } from "${framework}";
    import * as fission from "cdktf-fission";
    ${provider}
    const app = new App();
    const stack = new TerraformStack(app, "${id}");
    new KubernetesProvider(stack, "k8s", { configPath: process.env.KUBE_CONFIG_PATH });
    const environment = new fission.Environment(stack, "node", { runtime: fission.Runtime.NODE });
    const large = 'module.exports = async () => ({ status: 200, body: "${id}" }); // ' + randomBytes(400_000).toString("base64");
    const job = new fission.Job(stack, "job", { environment, code: fission.Code.fromInline(large, "main.js") });
    const api = new fission.Function(stack, "api", { environment, code: fission.Code.bundle("handler.ts"), env: { WORD: job.result } });
    new TerraformOutput(stack, "url", { value: api.addRoute("/${id}").url });
    app.synth();`;
}

const HANDLER =
  'import type { Handler } from "cdktf-fission";\nexport const handler: Handler = () => ({ status: 200, body: process.env.WORD });';

test("the tarball holds only what users need", () => {
  const paths = packed.files.map((file) => file.path);
  const needed =
    /^(package\.json|README\.md|LICENSE|dist\/.*\.(js|d\.ts)|examples\/hello(-node|-go)?\/.*|src\/adapters\/(python\/.*\.py|builders\/.*)|src\/terraform\/steps\/run-step\.sh|src\/console\/static\/.*|src\/local\/hosts\/(builders|go|python)\/.*)$/;
  expect(paths.filter((file) => !needed.test(file) || /node_modules|tfstate|\.pyc$/.test(file))).toEqual([]);
  expect(paths.filter((file) => /^dist\/src\/(cli|console|local|cluster|provision)\/.*\.d\.ts$/.test(file))).toEqual(
    [],
  );
  expect(paths).toEqual(expect.arrayContaining(["README.md", "LICENSE", "dist/job-driver.js"]));
});

test("its types pass publint and attw", async () => {
  expect((await run(ROOT, tool("publint"), "run", "--strict", tarball)).text).toContain("All good");
  expect((await run(ROOT, tool("attw"), "--no-definitely-typed", tarball)).text).toContain("No problems found");
});

const COMMONJS = ["commonjs", "npx ts-node main.ts"] as const;
const MODULE = ["module", "npx tsx main.ts"] as const;

// Git's copy is built by npm and then packed like the tarball, so one kind of app shows that the build has run.
describe.each(casesOf({ slow: [["tarball", [COMMONJS, MODULE]]], extra: [["git", [MODULE]]] }))(
  "installed from a %s",
  (origin, apps) => {
    let directory: string;
    beforeAll(async () => {
      const library = origin === "git" ? `git+${pathToFileURL(ROOT).href}` : tarball;
      directory = await outsideApp(
        library,
        "cdktf@0.21",
        "@cdktf/provider-kubernetes@12",
        "typescript@5.9",
        "@types/node@20",
        "ts-node@10",
        "tsx@4",
      );
    });

    test.each(apps)("a %s app type-checks and deploys with %s", async (type, command) => {
      const id = `${origin}-${type}`;
      const project = writeTree(path.join(directory, type), {
        "package.json": JSON.stringify({ type }),
        "tsconfig.json": JSON.stringify({
          compilerOptions: { strict: true, noEmit: true, target: "es2022", module: "node16", types: ["node"] },
        }),
        "cdktf.json": JSON.stringify({
          language: "typescript",
          app: command,
          projectId: id,
          sendCrashReports: "false",
        }),
        "main.ts": stack(
          id,
          "cdktf",
          'import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider/index.js";',
        ),
        "handler.ts": HANDLER,
      });
      // Without skipLibCheck, so the library's declarations are checked too.
      await run(project, path.join(directory, "node_modules/.bin/tsc"));
      await run(project, tool("cdktf"), "deploy", "--auto-approve", "--skip-provider-lock");
      expect(await fixture.text(`/${id}`)).toBe(id);
    });
  },
);

/** Not every registry mirror has the fork's prebuilt provider. It is generated as CDKTF's is, which stands in for it. */
function forkProvider(): Tree {
  const read = (file: string): string => fs.readFileSync(path.join(ROOT, "node_modules/@cdktf", file), "utf8");
  const ported = (file: string): string => read(`provider-kubernetes/${file}`).replace(/(["'])cdktf\1/g, '"cdktn"');
  const peerDependencies = { cdktn: "^0.24.0", constructs: ">=10.6.0 <10.8.0" };
  return {
    "package.json": JSON.stringify({ name: "@cdktn/provider-kubernetes", version: "17.1.0", peerDependencies }),
    ...Object.fromEntries(["lib/provider/index.js", "lib/provider/index.d.ts"].map((file) => [file, ported(file)])),
  };
}

describe("a starter on CDK Terrain", () => {
  let project: string;
  const inProject = (file: string): string => path.join(project, file);
  const own = (...args: string[]) => run(project, inProject("node_modules/.bin/cdktf-fission"), ...args);

  beforeAll(async () => {
    project = folder();
    await run(project, process.execPath, packageFile("dist/src/cli/main.js"), "init", ".", "--framework", "cdktn");
    writeTree(inProject("provider"), forkProvider());
    await run(project, "npm", "pkg", "set", "dependencies.@cdktn/provider-kubernetes=file:provider");
    for (const command of ["install", "ci"]) await run(project, "npm", command, "--prefer-offline", "--no-audit");
  });

  test("has no cdktf, and gets the fork's types from the library", async () => {
    expect(fs.readFileSync(inProject("package-lock.json"), "utf8")).not.toMatch(/node_modules\/@?cdktf["/]/);
    writeTree(project, {
      "types.ts": `import type { TerraformResource } from "cdktn";
        import type * as fission from "cdktf-fission";
        declare const fn: fission.Function;
        export const resource: TerraformResource = fn.resource;
        // @ts-expect-error: any would pass.
        export const text: string = fn.resource;`,
    });
    await run(project, inProject("node_modules/.bin/tsc"), "--skipLibCheck", "false");
  });

  test("passes its test and deploys", async () => {
    await run(project, "npm", "test");
    writeTree(project, {
      "main.ts": stack(
        "terrain",
        "cdktn",
        'import { KubernetesProvider } from "@cdktn/provider-kubernetes/lib/provider";',
      ),
      "handler.ts": HANDLER,
    });
    await own("deploy", "--auto-approve");
    expect(await fixture.text("/terrain")).toBe("terrain");
  });

  test("imports a spec folder into another project on the fork", async () => {
    const spec = { version: 3, runtime: { image: "example.com/runtime" } };
    const environment = { apiVersion: "fission.io/v1", kind: "Environment", metadata: { name: "old" }, spec };
    const specs = folder({ "environment.yaml": JSON.stringify(environment) });
    await own("import", "imported", "--specs", specs, "--framework", "cdktn");
    expect((await run(inProject("imported"), "npm", "test")).text).toMatch(/pass 1\b/);
  });

  /** Makes an Environment on `framework`, which it loads after the library, in a project that depends on `declared`. */
  async function construct(framework: string, ...declared: string[]): Promise<string> {
    const directory = writeTree(inProject("beside"), {
      "package.json": JSON.stringify({ dependencies: Object.fromEntries(declared.map((name) => [name, "*"])) }),
      "main.js": `const fission = require("cdktf-fission");
        const { App, TerraformStack } = require("${framework}");
        const stack = new TerraformStack(new App(), "stack");
        const { resource } = new fission.Environment(stack, "node", { runtime: fission.Runtime.NODE });
        console.log("own", "copy:", String(resource instanceof require("${framework}").TerraformResource));`,
    });
    return (await start(process.execPath, ["main.js"], directory, cleanEnv({})).done).text;
  }

  function installAsCdktf(source: string): void {
    fs.cpSync(source, inProject("node_modules/cdktf"), { recursive: true });
    onTestFinished(() => fs.rmSync(inProject("node_modules/cdktf"), { recursive: true }));
  }

  test("with CDKTF installed too, follows package.json, and refuses a stack of the other framework", async () => {
    installAsCdktf(path.join(ROOT, "node_modules/cdktf"));
    expect(await construct("cdktn", "cdktn")).toContain("own copy: true");
    expect(await construct("cdktf", "cdktf")).toContain("own copy: true");
    expect(await construct("cdktn", "cdktf", "cdktn")).toContain(
      "stack/node: the stack is made with cdktn 0.24, but cdktf-fission has loaded cdktf 0.21",
    );
  });

  test("with cdktf aliased to the fork, takes a stack of either name", async () => {
    installAsCdktf(inProject("node_modules/cdktn"));
    for (const name of ["cdktf", "cdktn"]) expect(await construct(name, "cdktf", "cdktn")).toContain("own copy:");
  });

  test("with no framework, says what to install", async () => {
    fs.renameSync(inProject("node_modules/cdktn"), inProject("away"));
    onTestFinished(() => fs.renameSync(inProject("away"), inProject("node_modules/cdktn")));
    expect(await construct("cdktn", "cdktn")).toContain("Run `npm install cdktf` or `npm install cdktn`");
  });
});
