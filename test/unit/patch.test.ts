import { TerraformVariable, type TerraformStack } from "cdktf";
import { describe, expect, test } from "vitest";
import * as fission from "../../constructs";
import { APPLIERS } from "../support/project";
import { environmentIn, functionIn, manifests, newStack, PYTHON_CODE, synth, warnings } from "../support/synth";

test("a patch sets, replaces and removes, and later ones win", () => {
  const stack = newStack();
  functionIn(stack)
    .patch("spec.functionTimeout", 1)
    .patch("spec.functionTimeout", 2)
    .patch("spec.idletimeout", undefined)
    .patch("spec.streaming.protocol", undefined)
    .patch("spec.resources.limits.cpu", "1")
    .patch(["metadata", "annotations", "example.com/note"], "${text}")
    .addRoute("/a", { methods: ["GET", "PUT", "HEAD"] })
    .patch("spec.methods.0", undefined)
    .patch("spec.methods[1]", "POST");
  const [{ metadata, spec }] = manifests(stack, "Function");
  expect([spec.functionTimeout, "idletimeout" in spec, "streaming" in spec, spec.resources]).toEqual([
    2,
    false,
    false,
    { limits: { cpu: "1" } },
  ]);
  expect(metadata.annotations["example.com/note"]).toBe('${"\\u0024{text}"}');
  expect(manifests(stack, "HTTPTrigger")[0].spec.methods).toEqual(["PUT", "POST"]);
  expect(warnings(stack)).toEqual([]);
});

test("addOverride replaces a list, reaches into one by index, and keeps Terraform's syntax live", () => {
  const stack = newStack();
  const fn = functionIn(stack, "fn", { secrets: ["a", "b"] });
  fn.resource.addOverride("manifest.spec.secrets.1.name", "${var.name}");
  fn.addRoute("/a").resource.addOverride("manifest.spec.methods", ["POST"]);
  expect(manifests(stack, "Function")[0].spec.secrets).toEqual([
    { name: "a", namespace: "default" },
    { name: "${var.name}", namespace: "default" },
  ]);
  expect(manifests(stack, "HTTPTrigger")[0].spec.methods).toEqual(["POST"]);
});

test("an override of the stack reaches into an object, and removes from it", () => {
  const stack = newStack();
  const { resource } = functionIn(stack).addRoute("/a");
  const spec = `resource.${resource.terraformResourceType}.${resource.friendlyUniqueId}.manifest.spec`;
  stack.addOverride(`${spec}.relativeurl`, "/b");
  stack.addOverride(`${spec}.methods`, undefined);
  const [route] = manifests(stack, "HTTPTrigger");
  expect([route.spec.relativeurl, "methods" in route.spec]).toEqual(["/b", false]);
});

test("a function's private Environment has the shared one's patches, under its own settings", () => {
  const stack = newStack();
  functionIn(stack, "fn", { env: { B: "own" } });
  environmentIn(stack)
    .patch("spec.allowAccessToExternalNetwork", true)
    .patch("spec.poolsize", 9)
    .patch("spec.runtime.container", { name: "app-env", workingDir: "/w", env: [{ name: "A" }, { name: "B" }] });
  const copy = manifests(stack, "Environment").find(({ metadata }) => metadata.name !== "app-env");
  expect(copy.spec).toMatchObject({
    allowAccessToExternalNetwork: true,
    poolsize: 1,
    runtime: {
      container: { name: copy.metadata.name, workingDir: "/w", env: [{ name: "A" }, { name: "B", value: "own" }] },
    },
  });
});

test("a function cannot add to variables that are patched as one token", () => {
  const stack = newStack();
  functionIn(stack, "fn", { env: { B: "own" } });
  environmentIn(stack).patch("spec.runtime.container.env", new TerraformVariable(stack, "variables", {}).value);
  expect(() => synth(stack)).toThrow(/app\/fn: .*copy of its Environment.*Patch each variable/);
});

describe.each(APPLIERS)("with the %s applier, a patch makes a new", (applier) => {
  const identities = (
    define: (stack: TerraformStack) => fission.OwnedObject,
    path: string,
    read: (resource: any) => unknown,
  ) =>
    [[], ["a"], ["b"], [undefined]].map((values) => {
      const stack = newStack({ applier });
      const construct = define(stack);
      for (const value of values) construct.patch(path, value);
      return read(synth(stack).resource);
    });

  test("Package, since none is ever edited", () => {
    const define = (stack: TerraformStack) =>
      new fission.Package(stack, "code", { environment: environmentIn(stack), code: PYTHON_CODE });
    const keys = identities(
      define,
      "spec.buildcmd",
      (resource) => resource[`${applier}_manifest`]["package_default_app-code"].for_each,
    );
    expect(new Set(keys).size).toBe(4);
  });

  test("Function for a Job", () => {
    const define = (stack: TerraformStack) =>
      new fission.Job(stack, "job", { environment: environmentIn(stack), code: PYTHON_CODE });
    const triggers = identities(define, "spec.package.functionName", ({ terraform_data }) => {
      const watch = "job_default_app-job_Function_Watch";
      const { lifecycle } = terraform_data["job_default_app-job_Function_Revision"];
      expect(lifecycle.replace_triggered_by).toEqual([`terraform_data.${watch}`]);
      return terraform_data[watch].input;
    });
    expect(new Set(triggers).size).toBe(4);
  });
});

test.each<[string, unknown, unknown, RegExp]>([
  ["the name", "metadata.name", "x", /^app\/fn: patch cannot set metadata\.name/],
  ["addOverride's path", "manifest.spec.functionTimeout", 1, /Give a field under spec/],
  ["an empty key", "spec..a", 1, /needs a path such as/],
  ["no path", undefined, 1, /needs a path such as/],
  ["too deep a path", `spec${".a".repeat(40)}`, 1, /at most 32 keys/],
  ["a dotted key", "metadata.labels.example.com/a", "x", /as \["metadata","labels","example.com\/a"\]/],
  ["what is not JSON", "spec.functionTimeout", new Date(), /must be plain JSON/],
  [
    "an index past the end",
    "spec.secrets.2.name",
    "x",
    /^app\/fn: .*spec\.secrets is a list of 1\. Use an index from 0 to 1/,
  ],
  ["an index of no list", "spec.configmaps.0.name", "x", /spec\.configmaps is not set\. Patch the whole list/],
  ["a field of a number", "spec.functionTimeout.a", 1, /spec\.functionTimeout is no object/],
])("patch refuses %s", (_what, path, value, message) => {
  const stack = newStack();
  expect(() => {
    functionIn(stack, "fn", { secrets: ["a"] }).patch(path as string, value);
    synth(stack);
  }).toThrow(message);
});

test("patch refuses a construct with no Fission object, and a path that is a token", () => {
  const stack = newStack({ fissionVersion: "1.22" });
  expect(() => new fission.Tenant(stack, "tenant").patch("spec.a", 1)).toThrow("deploys no Fission object");
  const token = new TerraformVariable(stack, "key", {}).stringValue;
  expect(() => functionIn(stack).patch(`spec.${token}`, 1)).toThrow("known at synth");
});

test.each<[string, string, unknown, string | undefined]>([
  ["1.27", "spec.functiontimeout", 1, "spec.functiontimeout"],
  [
    "1.27",
    "spec.InvokeStrategy",
    { ExecutionStrategy: { minScale: 1 } },
    "spec.InvokeStrategy.ExecutionStrategy.minScale",
  ],
  ["1.22", "spec.streaming.protocol", "sse", "spec.streaming"],
  ["1.27", "spec.streaming.protocol", "sse", undefined],
  ["1.27", "spec.podspec.enableServiceLinks", false, undefined],
])("on Fission %s, a patch of %s is checked against the schema", (fissionVersion, path, value, unknown) => {
  const stack = newStack({ fissionVersion });
  functionIn(stack).patch(path, value);
  expect(warnings(stack)).toEqual(unknown ? [expect.stringContaining(`patch sets ${unknown}, which a Function`)] : []);
});
