import { createHash, generateKeyPairSync, randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { type App, DataResource, type TerraformStack } from "cdktf";
import { Construct } from "constructs";
import { afterEach, describe, expect, test, vi } from "vitest";
import * as fission from "../../constructs";
import { entrypointOf } from "../../src/fission/code/adapted-entrypoints";
import { zipOf } from "../local/fixture";
import { read, treeOf } from "../support/code";
import { folder, type Tree } from "../support/files";
import { environmentIn, functionIn, manifests, newStack, PYTHON_CODE, synth, warnings } from "../support/synth";

const { Code, Runtime } = fission;
afterEach(() => void vi.unstubAllEnvs());

function deploying(
  runtime: fission.Runtime,
  code: Tree | fission.Code,
  props: Partial<fission.FunctionProps> = {},
): TerraformStack {
  const stack = newStack();
  functionIn(stack, "fn", {
    environment: environmentIn(stack, runtime),
    code: code instanceof Code ? code : Code.fromDirectory(folder(code)),
    ...props,
  });
  return stack;
}

function literalOf(stack: TerraformStack): Buffer {
  const { source, deployment } = manifests(stack, "Package")[0].spec;
  return Buffer.from(/"(.*)"/.exec((source ?? deployment).literal)![1], "base64");
}

test("the defaults that only Fission's CLI supplies are sent", () => {
  const stack = newStack();
  functionIn(stack).addRoute("/a");
  expect(manifests(stack, "Environment")[0].spec).toEqual({
    version: 3,
    poolsize: 3,
    terminationGracePeriod: 360,
    keeparchive: false,
    runtime: { image: "ghcr.io/fission/python-env:1.35.0" },
  });
  expect(manifests(stack, "Function")[0].spec).toMatchObject({
    InvokeStrategy: {
      StrategyType: "execution",
      ExecutionStrategy: { ExecutorType: "poolmgr", SpecializationTimeout: 120 },
    },
    environment: { name: "app-env", namespace: "default" },
    functionTimeout: 60,
  });
  expect(manifests(stack, "HTTPTrigger")[0].spec).toMatchObject({
    methods: ["GET"],
    functionref: { type: "name", name: "app-fn" },
  });
});

test.each<[string, fission.Runtime, Tree, string | undefined, boolean]>([
  ["main.py", Runtime.PYTHON, { "main.py": "x", "util.py": "x" }, "main.main", false],
  ["the only script", Runtime.PYTHON_FASTAPI, { "migrate.py": "x" }, "migrate.main", false],
  ["requirements.txt", Runtime.PYTHON, { "main.py": "x", "requirements.txt": "six" }, "main.main", true],
  ["main.js", Runtime.NODE, { "main.js": "x", "a.js": "x", "package.json": '{"type":"module"}' }, "main", false],
  [
    "npm dependencies, saved with a BOM",
    Runtime.NODE,
    { "index.mjs": "x", "package.json": '\uFEFF{"dependencies":{"ms":"2"}}\r\n' },
    "index",
    true,
  ],
  ["main.go", Runtime.GO, { "main.go": "x" }, "Handler", true],
  [
    "a custom runtime",
    Runtime.custom({ image: "mine", builderImage: "builder" }),
    { "main.py": "x", "requirements.txt": "" },
    "main.main",
    true,
  ],
  ["a Gemfile", Runtime.RUBY, { "a.rb": "x", Gemfile: "" }, "handler", true],
])("%s gives the entrypoint, and a builder only if it needs one", (_what, runtime, tree, entrypoint, isBuilt) => {
  const stack = deploying(runtime, tree);
  expect(entrypointOf(manifests(stack, "Function")[0].spec.package.functionName ?? "") || undefined).toBe(entrypoint);
  expect(Object.keys(manifests(stack, "Package")[0].spec)).toContain(isBuilt ? "source" : "deployment");
  const { builder } = manifests(stack, "Environment")[0].spec;
  expect([builder?.image, builder?.command]).toEqual(
    isBuilt ? [runtime.builderImage, "build"] : [undefined, undefined],
  );
});

test("node_modules is left to the builder, and shipped when there is no build", () => {
  const tree = { "main.js": "x", "package.json": '{"dependencies":{"ms":"2"}}', "node_modules/ms/index.js": "x" };
  expect(literalOf(deploying(Runtime.NODE, tree)).includes("node_modules/ms")).toBe(false);
  expect(literalOf(deploying(Runtime.NODE, tree, { build: false })).includes("node_modules/ms")).toBe(true);
});

test("an archive goes in unchanged, and so does the one file of a version 1 runtime", async () => {
  const jar = await zipOf({ "META-INF/MANIFEST.MF": "x" });
  const java = deploying(Runtime.JVM, Code.fromFile(path.join(folder({ "app.jar": jar }), "app.jar")), {
    entrypoint: "io.example.Hello",
  });
  expect([literalOf(java), manifests(java, "Environment")[0].spec.keeparchive]).toEqual([jar, true]);
  const perl = deploying(Runtime.PERL, Code.fromInline("sub {}", "hello.pm"));
  expect([literalOf(perl).toString(), manifests(perl, "Environment")[0].spec.version]).toEqual(["sub {}", 1]);
});

test.each([
  [262_144, "literal"],
  [262_145, "url"],
])("an archive of %i bytes is sent as a %s", (size, type) => {
  const code = Code.fromFile(path.join(folder({ "model.tar": randomBytes(size) }), "model.tar"));
  const stack = deploying(Runtime.BINARY, code);
  expect(manifests(stack, "Package")[0].spec.deployment.type).toBe(type);
  expect(JSON.stringify(synth(stack)).includes('"command":"upload"')).toBe(type === "url");
});

test("the content hash follows the code and its build, and nothing else", () => {
  const hash = (props: Partial<fission.PackageProps>, stack = newStack()) =>
    new fission.Package(stack, "code", { environment: environmentIn(stack), code: PYTHON_CODE, ...props }).contentHash;
  const changes = [
    {},
    { code: Code.fromInline("other", "main.py") },
    { build: true },
    { buildCommand: "make" },
    { buildId: 1 },
  ];
  expect(new Set(changes.map((change) => hash(change))).size).toBe(changes.length);
  expect(
    hash({
      labels: { a: "b" },
      buildTimeoutSeconds: 5,
      code: Code.fromDirectory(folder({ "main.py": "def main():\n    return 'ok'\n" })),
    }),
  ).toBe(hash({}));
});

describe("Code.bundle", () => {
  const tree = {
    "src/handler.ts":
      'import shout from "shout";\nimport type { Handler } from "cdktf-fission";\nexport const handler: Handler = (context) => ({ status: 200, body: shout("hi") });',
    "node_modules/shout/index.js":
      'const { format } = require("util");\nmodule.exports = (text) => format("%s!", text);',
  };
  const bundled = (root: string): string =>
    treeOf(read(Code.bundle(path.join(root, "src/handler.ts"), { sourceMap: false })))["main.mjs"];

  test("gives a module that loads, with its CommonJS dependencies", async () => {
    const file = path.join(folder({ "main.mjs": bundled(folder(tree)) }), "main.mjs");
    const { handler } = await import(/* @vite-ignore */ pathToFileURL(file).href);
    expect([handler.length, handler({})]).toEqual([1, { status: 200, body: "hi!" }]);
    const stack = deploying(Runtime.NODE, Code.bundle(path.join(folder(tree), "src/handler.ts")));
    expect(entrypointOf(manifests(stack, "Function")[0].spec.package.functionName)).toBe("main.handler");
  });

  test("is the same wherever the project and its dependencies are, and names no path", () => {
    const linked = folder({ "src/handler.ts": tree["src/handler.ts"] });
    fs.symlinkSync(path.join(folder(tree), "node_modules"), path.join(linked, "node_modules"));
    expect(bundled(linked)).toBe(bundled(folder(tree)));
    expect(bundled(linked)).not.toMatch(/node_modules|handler\.ts/);
  });
});

test.each<[fission.ConfigureOptions, fission.RouteOptions, string]>([
  [{}, { path: "/a" }, "http://router.fission/a"],
  [{ routerUrl: "https://fn.example.com/" }, { prefix: "/café ${x}" }, "https://fn.example.com/caf%C3%A9%20%24{x}"],
  [
    { routerUrl: "https://fn.example.com" },
    { path: "/n/{id:[0-9]{2}}", host: "a.example" },
    "https://a.example/n/{id}",
  ],
  [{ routerUrl: "http://10.0.0.1:8080" }, { path: "/a", host: "a.example" }, "http://a.example:8080/a"],
  [{ routerUrl: "http://10.0.0.1:8080" }, { path: "/a", host: "a.example", ingress: true }, "http://a.example/a"],
  [{}, { path: "/a", ingress: { host: "b.example", tlsSecret: "tls" } }, "https://b.example/a"],
])("with %j the route %j is at %s", (settings, options, url) => {
  expect(functionIn(newStack(settings)).addRoute(options).url).toBe(url);
});

test("a disabled route claims nothing, and routes on one path differ by method", () => {
  const stack = newStack();
  const target = functionIn(stack);
  const routes = [
    target.addRoute("/a"),
    target.addRoute("/a", { methods: ["POST"] }),
    target.addRoute("/a", { enabled: false }),
  ];
  expect(new Set(routes.map(({ name }) => name)).size).toBe(3);
  expect(synth(stack).resource.kubernetes_manifest[routes[2].resource.friendlyUniqueId].count).toBe(0);
});

test("configure's nearest scope wins", () => {
  const stack = newStack({ namespace: "outer", routerUrl: "http://router.example" });
  const inner = new Construct(stack, "inner");
  fission.configure(inner, { namespace: "inner" });
  const route = fission.Function.fromName(inner, "theirs", "legacy").addRoute("/a");
  expect([route.namespace, route.url, environmentIn(stack).namespace]).toEqual([
    "inner",
    "http://router.example/a",
    "outer",
  ]);
  expect(manifests(stack, "Function")).toEqual([]);
});

test("dependsOn writes depends_on in both directions, and orders stacks", () => {
  const stack = newStack();
  const database = new DataResource(stack, "database", {});
  const job = new fission.Job(stack, "job", {
    environment: environmentIn(stack),
    code: PYTHON_CODE,
    dependsOn: [database],
  });
  new DataResource(stack, "after", { dependsOn: [job] });
  const { resource } = synth(stack);
  expect(resource.kubernetes_job_v1[job.resource.friendlyUniqueId].depends_on).toContain("terraform_data.database");
  expect(resource.terraform_data.after.depends_on).toEqual(["terraform_data.job_default_app-job_Run_Outcome"]);

  const later = newStack({}, "later", stack.node.root as App);
  functionIn(later, "fn", { dependsOn: [job] });
  expect(JSON.stringify(synth(later))).not.toContain("_Run_");
  expect(later.dependencies).toEqual([stack]);
});

test("the escape hatch adds to what the library sets", () => {
  const stack = newStack();
  const { resource } = functionIn(stack);
  resource.addOverride("manifest.spec.functionTimeout", 5);
  resource.lifecycle = { preventDestroy: true };
  resource.dependsOn = ["terraform_data.other"];
  const block = synth(stack).resource.kubernetes_manifest[resource.friendlyUniqueId];
  expect(block).toMatchObject({
    manifest: { spec: { functionTimeout: 5, idletimeout: 120 } },
    lifecycle: { prevent_destroy: true },
  });
  expect(block.depends_on).toEqual(expect.arrayContaining(["terraform_data.other", "terraform_data.check-fission"]));
});

describe("warnings", () => {
  const key = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }) as string;
  const python = (tree: Tree, props = {}) => deploying(Runtime.PYTHON, { "main.py": "x", ...tree }, props);

  test.each<[string, Tree, RegExp]>([
    ["a private key", { "certs/server.pem": key }, /credentials: certs\/server\.pem/],
    ["a key in a service account's JSON", { "sa.json": JSON.stringify({ private_key: key }) }, /credentials: sa\.json/],
    ["a credentials file", { ".aws/credentials": "" }, /credentials: \.aws\/credentials/],
    ["a standard module's name", { "email.py": "" }, /has its own email, which Python loads instead/],
    ["an image package's name", { "redis/__init__.py": "", "server.py": "" }, /has its own redis, server/],
  ])("%s is named, and can be silenced", (_what, tree, message) => {
    const [warning, ...others] = warnings(python(tree));
    expect([warning, others]).toEqual([expect.stringMatching(message), []]);
    const silenceWarnings = JSON.parse(/silenceWarnings: (\[.*\])/.exec(warning)![1]);
    expect(warnings(python(tree, { silenceWarnings }))).toEqual([]);
  });

  test("certificates, key parsers and nested modules are no cause for one", () => {
    const tree = {
      "ca.pem": key.replaceAll("PRIVATE KEY", "CERTIFICATE"),
      "pem.py": 'HEADER = "-----BEGIN PRIVATE KEY-----"',
      "lib/email.py": "",
    };
    expect(warnings(python(tree))).toEqual([]);
  });

  test("a method that the runtime does not route is named, unless configure silences it", () => {
    const [loud, quiet] = [newStack(), newStack({ silenceWarnings: ["unrouted-method"] })];
    for (const stack of [loud, quiet]) functionIn(stack).addRoute("/a", { methods: ["PUT", "PATCH"] });
    expect([warnings(loud), warnings(quiet)]).toEqual([
      [expect.stringMatching(/^app\/fn\/route-a: .* answers PATCH with 405/)],
      [],
    ]);
  });

  test("a variable that would split the stack over two clusters is named once", () => {
    vi.stubEnv("KUBE_CONFIG_PATH", "/nonexistent/other");
    expect(warnings(python({}))).toEqual([expect.stringContaining("may be two clusters. Unset KUBE_CONFIG_PATH")]);
  });
});

describe("Tenant.nameFromToken", () => {
  const jwt = (claims: object) => `e30.${Buffer.from(JSON.stringify(claims)).toString("base64url")}.c2ln`;

  test("is the prefix and 16 hex digits of the subject's SHA-256, whatever else the token holds", () => {
    const digits = createHash("sha256").update("zoë@example.com").digest("hex").slice(0, 16);
    expect(fission.Tenant.nameFromToken(jwt({ sub: "zoë@example.com", exp: 1 }))).toBe(`tenant-${digits}`);
    expect(fission.Tenant.nameFromToken(`${jwt({ sub: "zoë@example.com", exp: 2 })}\r\n`, "u-")).toBe(`u-${digits}`);
  });

  test.each([
    [
      "opaque-secret",
      /^Tenant\.nameFromToken: the token is not a JWT\. Pass its three dot-separated parts, with no prefix\.$/,
    ],
    [jwt({ name: "x" }), /has no sub claim/],
  ])("refuses %s without quoting it", (token, message) =>
    expect(() => fission.Tenant.nameFromToken(token)).toThrow(message),
  );
});
