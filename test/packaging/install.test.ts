import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { packageFile } from "../../src/base/package-file";
import { useCluster } from "../local/fixture";
import { folder, writeTree } from "../support/files";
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
    /^(package\.json|README\.md|LICENSE|dist\/.*\.(js|d\.ts)|examples\/hello\/.*|src\/adapters\/python\/.*\.py|src\/console\/static\/.*|src\/local\/hosts\/(builders|go|python)\/.*)$/;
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
describe.each([
  ["tarball", [COMMONJS, MODULE]],
  ["git", [MODULE]],
])("installed from a %s", (origin, apps) => {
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
      "cdktf.json": JSON.stringify({ language: "typescript", app: command, projectId: id, sendCrashReports: "false" }),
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
});

test("an app on CDK Terrain deploys, with cdktf aliased to cdktn", async () => {
  const directory = await outsideApp(tarball, "cdktn@0.24", "cdktf@npm:cdktn@0.24", "tsx@4");
  // What `cdktn get` would generate, less the other arguments. That command needs Node 22.
  const provider = `import { TerraformProvider } from "cdktn";
    class KubernetesProvider extends TerraformProvider {
      constructor(scope, id, private config) {
        const terraformGeneratorMetadata = { providerName: "kubernetes", providerVersion: "3.1.0" };
        super(scope, id, { terraformResourceType: "kubernetes", terraformProviderSource: "hashicorp/kubernetes", terraformGeneratorMetadata });
      }
      synthesizeAttributes() { return { config_path: this.config.configPath }; }
    }`;
  writeTree(directory, { "main.ts": stack("terrain", "cdktn", provider), "handler.ts": HANDLER });
  expect(JSON.parse(fs.readFileSync(path.join(directory, "node_modules/cdktf/package.json"), "utf8")).name).toBe(
    "cdktn",
  );
  await run(directory, "npx", "tsx", "main.ts");
  const output = path.join(directory, "cdktf.out/stacks/terrain");
  for (const args of [["init"], ["apply", "-auto-approve"]])
    await run(output, fixture.cluster.env.TERRAFORM_BINARY_NAME, ...args);
  expect(await fixture.text("/terrain")).toBe("terrain");
});
