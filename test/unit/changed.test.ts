import { Fn, TerraformDataSource, TerraformOutput, TerraformResource, type TerraformStack } from "cdktf";
import { expect, test } from "vitest";
import * as fission from "../../constructs";
import { changedFiles, listingOf } from "../../src/contracts/file-listing";
import { entriesOf, type TerraformConfig } from "../../src/contracts/terraform-config";
import { ChangeFinder } from "../../src/deploy/changed";
import { ensureTool } from "../../src/local/tools";
import { folder } from "../support/files";
import { environmentIn, functionIn, synthesized } from "../support/synth";
import { cleanEnv, start } from "../support/terraform";

type Define = (stack: TerraformStack, release: number) => unknown;

function scopeOf(define: Define, inputs = ["same", "same"]) {
  const [before, after] = [0, 1].map(
    (release) =>
      new ChangeFinder(
        synthesized({ applier: "kubectl" }, (stack) => void [environmentIn(stack), define(stack, release)]),
        inputs[release],
      ),
  );
  const scope = after.since(before.fingerprint) as any;
  const excerpt = () => after.excerptFor(scope.targets, before.fingerprint, {}).config;
  return Object.defineProperty(scope, "excerpt", { get: excerpt });
}

const addressesIn = ({ resource }: TerraformConfig) =>
  entriesOf(resource)
    .map(({ type, name }) => `${type}.${name}`)
    .sort();

const code = (release: number) => fission.Code.fromInline(`def main(): return ${release}`, "main.py");
const own = (stack: TerraformStack, id: string, input: unknown) => {
  const resource = new TerraformResource(stack, id, { terraformResourceType: "terraform_data" });
  resource.addOverride("input", input);
  return resource;
};

test("new code targets its own function, and neither its route nor a neighbour", () => {
  const { targets } = scopeOf((stack, release) => {
    functionIn(stack, "a", { code: code(release) }).addRoute("/a");
    functionIn(stack, "b");
  });
  expect(targets.sort()).toEqual([
    "kubectl_manifest.function_default_app-a",
    "kubectl_manifest.package_default_app-a",
    "kubernetes_secret_v1.receipt-fission",
    "terraform_data.check-fission",
    "terraform_data.finish-fission",
    "terraform_data.package_default_app-a_Files",
    "terraform_data.serve-fission",
  ]);
});

test("no edit has no target, whatever the library's own blocks read", () => {
  const define: Define = (stack) => {
    functionIn(stack, "a", { calls: { B: functionIn(stack, "b") } });
    new fission.Job(stack, "job", { function: functionIn(stack, "c", { build: true }) });
  };
  expect(scopeOf(define)).toEqual({ type: "changed", targets: [] });
});

test("what reads a file or a data source is always planned, with its readers", () => {
  const { targets } = scopeOf((stack) => {
    own(stack, "reader", own(stack, "file", Fn.file("a")).getStringAttribute("output"));
    own(
      stack,
      "told",
      new TerraformDataSource(stack, "news", { terraformResourceType: "http" }).getStringAttribute("body"),
    );
    own(stack, "steady", "a");
  });
  expect(targets.sort()).toEqual([
    "data.http.news",
    "terraform_data.file",
    "terraform_data.reader",
    "terraform_data.told",
  ]);
});

test("other variables or a removed output make a full plan", () => {
  expect(scopeOf(() => {}, ["a", "b"])).toEqual({ type: "full", reason: expect.stringContaining("variables") });
  const define: Define = (stack, release) => release === 0 && new TerraformOutput(stack, "url", { value: "a" });
  expect(scopeOf(define)).toEqual({ type: "full", reason: "an output has been removed" });
});

test("a listing names each file of the user's, an installed package as one, and in a large tree its folders", () => {
  const listing = (files: Record<string, string>) =>
    listingOf(Object.entries(files).map(([name, hash]) => ({ name, hash })));
  const before = { "a.py": "1", "gone.py": "1", "node_modules/@a/b/c.js": "1" };
  expect(
    changedFiles(listing(before), listing({ "a.py": "2", "new é.py": "1", "node_modules/@a/b/d.js": "1" })),
  ).toEqual([
    { name: "a.py", change: "changed" },
    { name: "new é.py", change: "added" },
    { name: "node_modules/@a/b/", change: "changed" },
    { name: "gone.py", change: "removed" },
  ]);
  const large = Object.fromEntries(Array.from({ length: 400 }, (_, index) => [`data/${index}.json`, "1"]));
  expect(changedFiles(listing(large), listing({ ...large, "data/7.json": "2" }))).toEqual([
    { name: "data/", change: "changed" },
  ]);
});

test("a plan of targets gets only the blocks that it needs", () => {
  const { excerpt } = scopeOf((stack, release) => {
    functionIn(stack, "a", { code: code(release) }).addRoute("/a");
    functionIn(stack, "b").addRoute("/b");
    const url = own(stack, "url", "https://example.com/code.zip").getStringAttribute("output");
    functionIn(stack, "late", { code: fission.Code.fromUrl(url), entrypoint: "main.main" });
  });
  const kept = addressesIn(excerpt);
  expect(kept).toEqual(
    expect.arrayContaining(["kubectl_manifest.package_default_app-a", "kubectl_manifest.environment_default_app-env"]),
  );
  expect(kept.filter((address) => /app-b|late|url/.test(address))).toEqual([]);
});

test("Terraform refuses to apply an excerpt by itself", async () => {
  const { excerpt } = scopeOf((stack, release) => {
    const [first, second] = [own(stack, "first", release), own(stack, "second", "2")];
    own(stack, "unrelated", "3");
    own(stack, "overlapping", "4").addOverride("depends_on", [`terraform_data.${first.friendlyUniqueId}`]);
    (stack.node.findChild("overlapping") as TerraformResource).addOverride("lifecycle.create_before_destroy", true);
    new TerraformOutput(stack, "shown", { value: second.getStringAttribute("id") });
  });
  expect(addressesIn(excerpt).filter((address) => !address.endsWith("-fission"))).toEqual(
    ["first", "overlapping", "second"].map((name) => `terraform_data.${name}`),
  );

  const { variable } = excerpt;
  const resource = { terraform_data: { first: excerpt.resource.terraform_data.first } };
  const directory = folder({ "cdk.tf.json": JSON.stringify({ resource, variable }) });
  const { code, text } = await start(
    await ensureTool("terraform"),
    ["apply", "-auto-approve", "-input=false", "-no-color"],
    directory,
    cleanEnv(),
  ).done;
  expect([code, text]).toEqual([1, expect.stringContaining('"cdktf_fission_excerpt" is not set')]);
});
