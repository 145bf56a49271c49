import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { type App, TerraformStack, TerraformVariable, Testing } from "cdktf";
import { Construct } from "constructs";
import { expect, test } from "vitest";
import * as fission from "../../constructs";
import { zipOf } from "../local/fixture";
import { folder, type Tree } from "../support/files";
import { environmentIn, functionIn, newStack, PYTHON_CODE, synth } from "../support/synth";

const { Code, Executor, Runtime } = fission;
type Case = [what: string, define: (stack: TerraformStack) => unknown, message: RegExp];

const fn = (props: any) => (stack: TerraformStack) => functionIn(stack, "fn", props);
const nodeFn = (props: any) => (stack: TerraformStack) =>
  functionIn(stack, "fn", { environment: environmentIn(stack, Runtime.NODE), ...props });
const env = (props: any) => (stack: TerraformStack) =>
  new fission.Environment(stack, "env", { runtime: Runtime.PYTHON, ...props });
const route = (props: any) => (stack: TerraformStack) =>
  new fission.HttpTrigger(stack, "route", { function: functionIn(stack), path: "/a", ...props });
const job = (props: any) => (stack: TerraformStack) =>
  new fission.Job(stack, "job", { environment: environmentIn(stack), code: PYTHON_CODE, ...props });
const queue = (props: any) => (stack: TerraformStack) =>
  new fission.MessageQueueTrigger(stack, "queue", {
    function: functionIn(stack),
    type: "kafka",
    topic: "orders",
    ...props,
  });
const weighted = (stack: TerraformStack, ...shares: number[]) => {
  const weights = shares.map((weight, index) => ({ function: functionIn(stack, `fn${index}`), weight }));
  return {
    from: weights[0].function,
    to: weights[1].function,
    trigger: new fission.HttpTrigger(stack, "route", { path: "/a", weights }),
  };
};
const directory = (tree: Tree) => Code.fromDirectory(folder(tree));
const file = (name: string, content: Tree[string]) => Code.fromFile(path.join(folder({ [name]: content }), name));
const token = (stack: TerraformStack) => new TerraformVariable(stack, "variable", {}).stringValue;
const linkedZip = await zipOf({ "main.py": "x", alias: { link: "main.py" } });

const CASES: Case[] = [
  ["an unknown prop", fn({ timeout: 5 }), /^app\/fn: it has no prop "timeout"\. Did you mean timeoutSeconds\?/],
  [
    "an unknown nested prop",
    route({ cors: { allowOrigins: ["*"], zzz: 1 } }),
    /^app\/route: cors has no prop "zzz"\. The props are allowOrigins, /,
  ],
  [
    "a mistyped prop",
    fn({ timeoutSeconds: "5" }),
    /^app\/fn: timeoutSeconds is "5", but it must be a whole number of 1 or more\.$/,
  ],
  [
    "a missing prop",
    env({ runtime: undefined }),
    /^app\/env: runtime is missing\. It must be a Runtime, as in Runtime\.PYTHON/,
  ],
  [
    "no props",
    (stack) => new (fission.Function as any)(stack, "fn"),
    /^app\/fn: props is missing\. It must be an object/,
  ],
  [
    "a name for an object",
    fn({ environment: "python" }),
    /^app\/fn: environment is "python", but it must be a fission\.Environment object/,
  ],
  ["a null", fn({ entrypoint: null }), /^app\/fn: entrypoint is null, but it must be a string/],
  [
    "an option of the other executor",
    fn({ executor: Executor.pool({ minScale: 1 } as any) }),
    /^app\/fn: executor has no prop "minScale"/,
  ],
  [
    "an upside-down range",
    fn({ executor: Executor.deployment({ minScale: 3, maxScale: 2 }) }),
    /^app\/fn: minScale is 3 and maxScale is 2\. Raise/,
  ],
  [
    "a bad option of Code",
    fn({ code: Code.fromDirectory(".", { exclude: "*.md" } as any) }),
    /^app\/fn\/Package: code\.options\.exclude is "\*\.md", but it must be an array/,
  ],
  ["a bad custom runtime", env({ runtime: Runtime.custom({} as any) }), /^app\/env: runtime\.image is missing/],
  ["a bad amount of CPU", fn({ cpu: "lots" }), /^app\/fn: cpu is "lots", but it must be a number of cores/],
  ["a bad variable name", fn({ env: { "A B": "" } }), /^app\/fn: the key of env\["A B"\] must be a variable name/],
  [
    "a bad secret, without showing it",
    fn({ secretEnv: { PIN: 123456 } }),
    /^app\/fn: secretEnv\.PIN must be a string without NUL\D+007F/,
  ],
  ["a character that YAML would change", fn({ env: { A: "\u0085" } }), /^app\/fn: env\.A is .* Encode it/],
  ["a Secret with no key", fn({ secretEnv: { A: { secret: "db" } } }), /^app\/fn: secretEnv\.A\.key is missing/],
  [
    "a Secret's bad name",
    env({ secretEnv: { A: { secret: "My DB", key: "a" } } }),
    /^app\/env: secretEnv\.A\.secret .*must be a Secret's name/,
  ],
  [
    "a call to a URL",
    fn({ calls: { WORKER: "http://worker" } }),
    /^app\/fn: calls\.WORKER .*must be a fission\.Function/,
  ],
  [
    "a call under a variable's name",
    (stack) => functionIn(stack, "fn", { env: { A: "" }, calls: { A: functionIn(stack, "other") } }),
    /^app\/fn: A is in both env and calls/,
  ],
  ["a body limit in Python", fn({ bodyLimitMb: 2 }), /^app\/fn: only Node's runtime limits the body/],
  [
    "a body limit set twice",
    env({ runtime: Runtime.NODE, bodyLimitMb: 2, env: { BODY_PARSER_LIMIT: "3mb" } }),
    /^app\/env: bodyLimitMb sets BODY_PARSER_LIMIT/,
  ],
  ["a variable set twice", fn({ env: { A: "" }, secretEnv: { A: "" } }), /^app\/fn: A is in both env and secretEnv/],
  [
    "a bad label",
    fn({ labels: { team: "a b" } }),
    /^app\/fn: labels\.team is "a b", but it must be at most 63 letters/,
  ],
  [
    "a Secret with a dot",
    fn({ secrets: ["db.password"] }),
    /^app\/fn: secrets\[0\] is "db\.password", .*Fission allows no dots/,
  ],
  [
    "a dependency that is no resource",
    (stack) => fn({ dependsOn: [new Construct(stack, "plain")] })(stack),
    /^app\/fn: dependsOn\[0\] is the construct app\/plain, but/,
  ],

  [
    "a missing directory",
    fn({ code: Code.fromDirectory("no/such") }),
    /^app\/fn\/Package: The directory .*no\/such does not exist\. Relative paths start/,
  ],
  [
    "an empty directory",
    fn({ code: directory({ ".env": "A=1" }) }),
    /^app\/fn\/Package: .* has no files to deploy\. Add some/,
  ],
  ["a missing file", fn({ code: Code.fromFile("no.py") }), /^app\/fn\/Package: The file .*no\.py does not exist/],
  [
    "a token in a path",
    (stack) => fn({ code: Code.fromDirectory(token(stack)) })(stack),
    /^app\/fn\/Package: code\.path is .* must be known at synth/,
  ],
  [
    "a token in inline code",
    (stack) => fn({ code: Code.fromInline(token(stack), "main.py") })(stack),
    /code\.text is .* must be known at synth/,
  ],
  [
    "an inline file outside the package",
    fn({ code: Code.fromInline("x", "../main.py") }),
    /code\.fileName is "\.\.\/main\.py", but it must be a relative path/,
  ],
  ["a tar", fn({ code: file("code.tar.gz", "x") }), /^app\/fn\/Package: Fission unpacks only zips/],
  ["a broken zip", fn({ code: file("code.zip", "PK\x03\x04 cut short") }), /code\.zip is not a sound zip/],
  ["a zip with a link", fn({ code: file("code.zip", linkedZip) }), /code\.zip holds the symbolic link alias/],
  [
    "a broken package.json",
    nodeFn({ code: directory({ "main.js": "x", "package.json": "{" }) }),
    /package\.json is not valid JSON/,
  ],
  [
    "a bundling error",
    nodeFn({ code: Code.bundle(path.join(folder({ "a.ts": '\nimport "./b";', "b.ts": "\n\nlet x = ;" }), "a.ts")) }),
    /^app\/fn\/Package: Bundling failed\.\n.*b\.ts:3:9: Unexpected/,
  ],
  [
    "a bundle with no handler",
    nodeFn({ code: Code.bundle(path.join(folder({ "a.ts": "export const a = 1, b = 2;" }), "a.ts")) }),
    /^app\/fn: the bundle has no export "default"\. It exports a, b/,
  ],
  [
    "a bundle for Python",
    fn({ code: Code.bundle(path.join(folder({ "a.ts": "export default 1" }), "a.ts")) }),
    /Use Runtime\.NODE/,
  ],
  [
    "a shell in buildCommand",
    fn({ buildCommand: "make && make install" }),
    /buildCommand is .* with no shell syntax\. Put the steps in a script/,
  ],
  [
    "a build with no builder",
    (stack) => fn({ environment: environmentIn(stack, Runtime.NODE_DEBIAN), build: true })(stack),
    /needs a builder, and .*node-env-debian.* has none/,
  ],

  [
    "an entrypoint whose file is missing",
    fn({ entrypoint: "api.handle" }),
    /^app\/fn: entrypoint "api\.handle" needs api\.py or api\/__init__\.py, which is not in the package\. It has main\.py/,
  ],
  [
    "a bare Python entrypoint with no main.py",
    fn({ code: directory({ "a.py": "x" }), entrypoint: "handle" }),
    /needs main\.py/,
  ],
  [
    "a Python file name as entrypoint",
    fn({ entrypoint: "main.py" }),
    /^app\/fn: entrypoint "main\.py" is not in the runtime's form/,
  ],
  [
    "a Node file name as entrypoint",
    nodeFn({ code: directory({ "app.js": "x" }), entrypoint: "app.js" }),
    /with no extension/,
  ],
  [
    "no default entrypoint",
    fn({ code: directory({ "a.py": "x", "b.py": "x" }) }),
    /^app\/fn: the code has no main\.py at its root, only a\.py, b\.py\. Add one/,
  ],
  ["nothing to run", fn({ code: undefined }), /^app\/fn: it has nothing to run\. Set package, or/],
  [
    "code beside a package",
    (stack) => fn({ package: functionIn(stack, "a").package })(stack),
    /^app\/fn: code has no effect beside package/,
  ],
  ["a pool of none", (stack) => [env({ poolSize: 0 })(stack), fn({})(stack)], /^app\/fn: app\/env has poolSize 0/],
  [
    "a banned pod setting",
    env({ podSpec: { serviceAccountName: "admin" } }),
    /^app\/env: podSpec asks for serviceAccountName/,
  ],

  [
    "an invalid name",
    fn({ name: "My_Function" }),
    /^app\/fn: name is "My_Function", but it must be at most 63 lower-case letters/,
  ],
  [
    "an Environment's name that its builder cannot have",
    env({ name: "3-python" }),
    /^app\/env: name is "3-python", .* starts with a letter/,
  ],
  [
    "a duplicate name",
    (stack) => [functionIn(stack, "a", { name: "x" }), fn({ name: "x" })(stack)],
    /^app\/fn: the Function name "default\/x" is taken by app\/a\. Give one/,
  ],
  [
    "two ids with one default name",
    (stack) => [functionIn(stack, "myFn"), functionIn(stack, "my-fn")],
    /^app\/my-fn: the Function name "default\/app-my-fn" is taken/,
  ],
  [
    "two routes for one request",
    (stack) => [functionIn(stack, "a").addRoute("/{x}"), route({})(stack)],
    /^app\/route: GET \/a claims the same requests as GET \/\{x\} of app\/a\/route-x.* Change a path/,
  ],
  [
    "a reference across namespaces",
    route({ namespace: "shop" }),
    /^app\/route: function is in namespace "default" and this construct is in "shop".* Give both the same/,
  ],
  ["an Environment in another namespace", fn({ namespace: "shop" }), /^app\/fn: environment is in namespace "default"/],
  [
    "adoption from another namespace",
    (stack) => functionIn(stack).adopt("shop/old"),
    /^app\/fn: adopt names the namespace "shop".* Set namespace: "shop"/,
  ],
  [
    "adoption with no namespace",
    (stack) => functionIn(stack).adopt("old"),
    /^app\/fn: adopt was given "old"\. Pass "namespace\/name"/,
  ],
  [
    "configure after a construct",
    (stack) => [functionIn(stack), fission.configure(stack, { namespace: "shop" })],
    /^app: configure came after app\/env/,
  ],
  [
    "an unsupported release",
    (stack) => fission.configure(stack, { fissionVersion: "1.20" }),
    /^app: fissionVersion is "1\.20", but it must be .* 1\.22 or later/,
  ],

  [
    "a route to a Job",
    (stack) => route({ function: job({})(stack) })(stack),
    /^app\/route: function is the construct app\/job, but it must be a fission\.Function/,
  ],
  [
    "a construct for a path",
    (stack) => fn({ code: Code.fromFile(stack as any) })(stack),
    /code\.path is the construct app, but it must be a string/,
  ],
  ["a path with no slash", route({ path: "a" }), /^app\/route: path "a" must start with a slash, as in "\/a"/],
  ["a path and a prefix", route({ prefix: "/a" }), /^app\/route: set exactly one of path and prefix/],
  [
    "a lower-case method",
    route({ methods: ["get"] }),
    /^app\/route: methods\[0\] is "get", but it must be one of "GET"/,
  ],
  ["no method", route({ methods: [] }), /^app\/route: methods is \[\], but it must be an array of one item or more/],
  [
    "credentials for any origin",
    route({ cors: { allowOrigins: ["*"], allowCredentials: true } }),
    /^app\/route: cors allows credentials .* List the origins/,
  ],
  [
    "weights that miss 100",
    (stack) => weighted(stack, 50, 40),
    /^app\/route: the weights 50 \+ 40 add up to 90\. Make them add up to 100/,
  ],
  [
    "a negative weight",
    (stack) => weighted(stack, 100, -1),
    /^app\/route: weights\[1\]\.weight is -1, but it must be a whole number from 0 to 100/,
  ],
  [
    "a Canary on other functions",
    (stack) => new fission.Canary(stack, "canary", { ...weighted(stack, 100, 0), to: functionIn(stack) }),
    /^app\/canary: the weights of app\/route must list from and to/,
  ],
  [
    "a wrong cron",
    (stack) => functionIn(stack).addSchedule("0 0 * * 7"),
    /^app\/fn\/schedule: cron "0 0 \* \* 7" would never fire: .*Sunday as 0/,
  ],
  [
    "a wrong topic",
    queue({ topic: "new orders" }),
    /^app\/queue: topic is "new orders", but for kafka it must be 1 to 249 letters/,
  ],
  ["a topic that feeds itself", queue({ responseTopic: "orders" }), /^app\/queue: responseTopic is the topic itself/],
  ["a wrong run id", job({ runId: -1 }), /^app\/job: runId is -1, but it must be a whole number of 0 or more/],
  [
    "a payload over the limit",
    job({ payload: "x".repeat(200_000) }),
    /^app\/job: payload has 200000 bytes, and the limit is 102400/,
  ],
  ["a payload that is not JSON", job({ payload: { at: new Date() } }), /^app\/job: payload must be plain JSON/],
  [
    "a payload that holds itself",
    job({ payload: ((loop: any[]) => (loop.push(loop), loop))([]) }),
    /nested at most 32 deep/,
  ],
  [
    "code beside a Job's function",
    (stack) => job({ function: functionIn(stack) })(stack),
    /^app\/job: \w+ has no effect beside function/,
  ],
];

test.each(CASES)("%s stops the synth", (_what, define, message) => {
  const stack = newStack();
  expect(() => [define(stack), synth(stack)]).toThrow(message);
});

test.each<[string, string, Case[1]]>([
  ["networkPolicy", "1.23", job({ networkPolicy: true })],
  ["cors", "1.24", route({ cors: { allowOrigins: ["*"] } })],
  ["Canary", "1.25", (stack) => new fission.Canary(stack, "canary", weighted(stack, 100, 0))],
  ["gateway", "1.26", route({ gateway: { name: "edge" } })],
  ["streaming", "1.26", fn({ streaming: true })],
  ["tool", "1.26", fn({ tool: { description: "x" } })],
  ["Code.fromOci", "1.26", fn({ code: Code.fromOci("example.com/code:1") })],
])("%s needs Fission %s", (feature, version, define) => {
  const before = `1.${Number(version.slice(2)) - 1}`;
  expect(() => define(newStack({ fissionVersion: before }))).toThrow(
    new RegExp(
      `^app/[\\w/]+: ${feature} needs Fission ${version} or later, and fissionVersion is ${before}\\. Remove it, or upgrade`,
    ),
  );
  expect(define(newStack({ fissionVersion: version }))).toBeInstanceOf(Construct);
});

test("a stack with no kubernetes provider, or only aliased ones, stops the synth", () => {
  const stack = new TerraformStack(Testing.app(), "app");
  environmentIn(stack);
  expect(() => synth(stack)).toThrow(/^app\/env: the stack has no kubernetes provider\. Add new KubernetesProvider/);
  new KubernetesProvider(stack, "other", { alias: "other" });
  expect(() => synth(stack)).toThrow(/^app\/env: every kubernetes provider .* configure\(scope, \{ provider \}\)/);
});

test("the kubectl applier refuses a provider that does not say where its cluster is", () => {
  const stack = new TerraformStack(Testing.app(), "app");
  new KubernetesProvider(stack, "k8s");
  fission.configure(stack, { applier: "kubectl" });
  environmentIn(stack);
  expect(() => synth(stack)).toThrow(/^app\/k8s: with applier "kubectl", .* Set its configPath or host/);
});

test("a Package from another stack stops the synth", () => {
  const first = newStack();
  const second = newStack({}, "second", first.node.root as App);
  expect(() => new fission.Function(second, "fn", { package: functionIn(first).package })).toThrow(
    /^second\/fn: package is in another stack/,
  );
});

test("HCL output is refused", () => {
  const stack = newStack();
  functionIn(stack);
  expect(() => Testing.synthHcl(stack)).toThrow(/cannot be synthesized as HCL.* without --hcl/);
});

test("an archive over 256 MiB stops the synth, and names its largest files and the ways out", () => {
  const source = folder({ "main.py": "x", "a.bin": randomBytes(33 * 1024 ** 2) });
  for (const name of "bcdefgh") fs.linkSync(path.join(source, "a.bin"), path.join(source, `${name}.bin`));
  const app = Testing.app({ outdir: folder() });
  functionIn(newStack({}, "app", app), "fn", { code: Code.fromDirectory(source) });
  expect(() => app.synth()).toThrow(
    /^app\/fn\/Package: the archive is over the 256 MiB .* a\.bin \(33\.0 MiB\), .* Code\.fromUrl or Code\.fromOci/,
  );
});
