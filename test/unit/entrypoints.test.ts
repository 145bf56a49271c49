import type { TerraformStack } from "cdktf";
import { expect, test } from "vitest";
import { Code, type FunctionProps, Function, Package, Runtime, zipDirectory } from "../../constructs";
import { folder, type Tree } from "../support/files";
import { environmentIn, manifests, newStack, warnings } from "../support/synth";

type Name = "RUBY" | "PHP" | "BINARY" | "JVM" | "JVM_JERSEY" | "TENSORFLOW_SERVING" | "RUST" | "DOTNET_8";
const REMOTE = Code.fromUrl("https://code.invalid/code");
const ready = (tree: Tree): Code => Code.fromFile(`${folder({ "a.zip": zipDirectory(folder(tree)).bytes })}/a.zip`);

function deploying(name: Name, source: Tree | Code, props: Partial<FunctionProps> = {}): TerraformStack {
  const stack = newStack();
  const code = source instanceof Code ? source : Code.fromDirectory(folder(source));
  new Function(stack, "fn", { environment: environmentIn(stack, Runtime[name]), code, ...props });
  return stack;
}
const sent = (stack: TerraformStack): unknown => manifests(stack, "Function")[0].spec.package.functionName;

test.each<[Name, string | undefined, Tree | Code]>([
  ["RUBY", "handler", { "lib/a.rb": "def handler\nend" }],
  ["RUBY", "handler", REMOTE],
  ["RUBY", "handler", ready({ "a.rb": "def handler\nend" })],
  ["PHP", "hello.php::handler", { "hello.php": "<?php\nfunction handler($context) {}" }],
  ["PHP", "index.php", { "index.php": "<?php echo 1;", "util.php": "" }],
  ["BINARY", "hello.sh", { "hello.sh": "echo", "data.txt": "" }],
  ["BINARY", "main.sh", { "main.sh": "echo", "util.sh": "" }],
  ["BINARY", "run", { run: "echo" }],
  ["JVM", "io.shop.Hello", { "pom.xml": "", "src/main/java/io/shop/Hello.java": "", "src/test/java/T.java": "" }],
  ["JVM_JERSEY", "io.shop.Hello", ready({ "io/shop/Hello.class": "", "io/shop/Hello$1.class": "" })],
  ["TENSORFLOW_SERVING", "half", { "half/1/saved_model.pb": "", "half/2/saved_model.pb": "" }],
  // These load without one, so their manifests stay as they are.
  ["BINARY", undefined, REMOTE],
  ["TENSORFLOW_SERVING", undefined, { "1/saved_model.pb": "" }],
  ["TENSORFLOW_SERVING", undefined, REMOTE],
  ["DOTNET_8", undefined, { "MyFunction.cs": "" }],
  ["RUST", undefined, { "Cargo.toml": "", "Cargo.lock": "" }],
  ["RUST", undefined, { handler: "", data: "" }],
])("%s defaults to %s", (name, entrypoint, source) => {
  expect(sent(deploying(name, source))).toBe(entrypoint);
});

test.each<[Name, string, Tree | Code]>([
  ["RUBY", '"handler"', { "a.rb": "def main\nend" }],
  ["PHP", '"index.php::handler"', { "a.php": "", "b.php": "" }],
  ["PHP", '"index.php::handler"', { "a.php": "<?php function greet($context) {}" }],
  ["PHP", '"index.php::handler"', REMOTE],
  ["BINARY", '"main.sh"', { "a.sh": "", "b.sh": "" }],
  ["JVM", '"com.example.Hello"', ready({ "A.class": "", "B.class": "" })],
  ["JVM_JERSEY", '"com.example.Hello"', REMOTE],
  ["TENSORFLOW_SERVING", '"model:classify"', { "a/1/saved_model.pb": "", "b/1/saved_model.pb": "" }],
  ["RUST", '"server"', { one: "", two: "" }],
])("%s asks for an entrypoint such as %s", (name, example, source) => {
  expect(() => deploying(name, source)).toThrow(new RegExp(`^app/fn: .*needs an entrypoint.*${example}`));
});

test.each<[Name, string, Tree, RegExp]>([
  ["RUBY", "a.handler", { "a.rb": "" }, /not in the runtime's form/],
  ["JVM", "io.Hello::call", { "pom.xml": "" }, /not in the runtime's form/],
  ["PHP", "a::handler", { "a.php": "" }, /needs a, which is not in the package/],
  ["BINARY", "b.sh", { "a.sh": "" }, /needs b.sh, which is not/],
  ["TENSORFLOW_SERVING", "b:predict", { "a/1/saved_model.pb": "" }, /needs b, which is not/],
])("%s refuses %s", (name, entrypoint, tree, message) => {
  expect(() => deploying(name, tree, { entrypoint })).toThrow(message);
});

test.each<[Name, string, Tree, object?]>([
  ["RUBY", "ready?", { "a.rb": "" }],
  ["JVM", "io.Outer$Inner", { "pom.xml": "" }],
  ["PHP", "./src/a.php::Shop\\handle", { "src/a.php": "" }],
  ["PHP", "vendor/a.php", { "composer.json": "{}" }],
  ["BINARY", "/a.sh", { "a.sh": "" }],
  ["BINARY", "made.sh", { "build.sh": "" }, { build: true }],
  ["TENSORFLOW_SERVING", "a/:regress", { "a/1/saved_model.pb": "" }],
  ["TENSORFLOW_SERVING", ":classify", { "1/saved_model.pb": "" }],
])("%s takes %s", (name, entrypoint, tree, props) => {
  expect(sent(deploying(name, tree, { entrypoint, ...props }))).toBe(entrypoint);
});

test("a Gemfile without its lock warns, once for a Package", () => {
  const tree = { "a.rb": "def handler\nend", Gemfile: "" };
  const stack = newStack();
  const environment = environmentIn(stack, Runtime.RUBY);
  const shared = new Package(stack, "code", { environment, code: Code.fromDirectory(folder(tree)) });
  for (const id of ["a", "b"]) new Function(stack, id, { package: shared });
  expect(warnings(stack)).toEqual([expect.stringMatching(/^app\/code: .*Gemfile\.lock.*bundle lock/)]);
  expect(warnings(deploying("RUBY", { ...tree, "Gemfile.lock": "" }))).toEqual([]);
  expect(warnings(deploying("RUBY", tree, { build: false }))).toEqual([]);
});
