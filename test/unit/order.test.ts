/** What waits for what in a deploy. */
import { TerraformResource, type TerraformStack } from "cdktf";
import { expect, test } from "vitest";
import * as fission from "../../constructs";
import { closure } from "../../src/contracts/config-graph";
import { withPackages } from "../../src/provision/check/packages";
import { Needs } from "../../src/terraform/deploy/needs";
import { environmentIn, functionIn, synthesized } from "../support/synth";
import { clusterAt, serve } from "./mock-cluster";

function orderOf(define: (stack: TerraformStack) => unknown) {
  const needs = new Needs(
    synthesized({ applier: "kubectl" }, (stack) => void [environmentIn(stack), define(stack)]).config,
  );
  const addressOf = (name: string) =>
    [...needs.blocks.keys()].find((address) => address.replace(/(-fission)-[0-9a-f]{6}/, "$1").endsWith(name))!;
  const before = (name: string) => closure(needs.of(addressOf(name)), needs.of);
  // Terraform would refuse a cycle.
  expect([...needs.blocks.keys()].filter((address) => closure(needs.of(address), needs.of).has(address))).toEqual([]);
  return {
    waits: (name: string, other: string) => before(name).has(addressOf(other)),
    isCreatedFirst: (name: string) => needs.createdFirst().has(addressOf(name)),
  };
}

const database = (stack: TerraformStack) =>
  new TerraformResource(stack, "database", { terraformResourceType: "terraform_data" });

test("no function or Environment moves before all code is built and checked, and none is created before it is deleted", () => {
  const { waits, isCreatedFirst } = orderOf((stack) => {
    functionIn(stack, "plain", { dependsOn: [database(stack)] });
    functionIn(stack, "built", { build: true });
    functionIn(stack, "own", { env: { A: "1" }, executor: fission.Executor.deployment() });
  });
  for (const move of ["function_default_app-plain", "environment_default_app-env", "app-own_Environment"]) {
    expect([move, waits(move, "check-fission"), waits(move, "package_default_app-built_Built")]).toEqual([
      move,
      true,
      true,
    ]);
    expect([move, isCreatedFirst(move)]).toEqual([move, false]);
  }
  expect(isCreatedFirst("database")).toBe(false);
});

test("pooled functions and Jobs wait for their Environment's new pool, and a Deployment does not", () => {
  const { waits } = orderOf((stack) => {
    functionIn(stack, "pooled");
    const own = functionIn(stack, "own", { executor: fission.Executor.deployment() });
    const code = fission.Code.fromInline("def main(): pass", "main.py");
    new fission.Job(stack, "job", { environment: environmentIn(stack), code, dependsOn: [own] });
  });
  expect(waits("pool-fission", "environment_default_app-env")).toBe(true);
  const functions = ["function_default_app-pooled", "app-job_Function", "function_default_app-own"];
  expect(functions.map((name) => waits(name, "pool-fission"))).toEqual([true, true, false]);
});

test("a caller is checked before its callee moves, unless it depends on it", () => {
  const orderWith = (dependsOnCallee: boolean) =>
    orderOf((stack) => {
      const callee = functionIn(stack, "callee");
      functionIn(stack, "caller", { calls: { URL: callee }, dependsOn: dependsOnCallee ? [callee] : [] });
    });
  expect(orderWith(false).waits("function_default_app-callee", "package_default_app-caller")).toBe(true);
  expect(orderWith(true).waits("function_default_app-callee", "package_default_app-caller")).toBe(false);
  expect(orderWith(true).waits("check-fission-2", "serve-fission")).toBe(true);
});

test("a Job's result in a variable forces create_before_destroy on no resource of another function's", () => {
  const { isCreatedFirst, waits } = orderOf((stack) => {
    const job = new fission.Job(stack, "job", { function: functionIn(stack, "first") });
    functionIn(stack, "second", { env: { RESULT: job.result } });
    functionIn(stack, "third", { dependsOn: [database(stack)] });
  });
  expect([isCreatedFirst("function_default_app-first"), isCreatedFirst("database")]).toEqual([true, false]);
  expect(waits("function_default_app-second", "database")).toBe(true);
});

test("a Job that nothing waits for comes after every check, and before every move that it does not need", () => {
  const { waits, isCreatedFirst } = orderOf((stack) => {
    const [first, schema] = [functionIn(stack, "first"), functionIn(stack, "schema")];
    new fission.HttpTrigger(stack, "early", { function: first, path: "/first" });
    new fission.HttpTrigger(stack, "late", {
      function: functionIn(stack, "apart", { dependsOn: [schema] }),
      path: "/b",
    });
    new fission.Job(stack, "job", { function: first, dependsOn: [database(stack)] });
  });
  const moves = ["function_default_app-apart", "httptrigger_default_app-late", "httptrigger_default_app-early"];
  expect(moves.map((move) => waits(move, "_Outcome"))).toEqual([true, true, false]);
  expect([waits("_Outcome", "httptrigger_default_app-early"), isCreatedFirst("database")]).toEqual([true, false]);
  expect(waits("function_default_app-first", "check-fission-2")).toBe(true);
});

test("a schedule is written only after the step that waits for a quiet moment, which comes after its function", () => {
  const { waits } = orderOf(
    (stack) => new fission.TimeTrigger(stack, "tick", { function: functionIn(stack, "api"), cron: "@daily" }),
  );
  expect([
    waits("timetrigger_default_app-tick", "lull-fission"),
    waits("lull-fission", "function_default_app-api"),
    waits("handover-fission", "lull-fission"),
    waits("handover-fission", "timetrigger_default_app-tick"),
  ]).toEqual([true, true, true, false]);
});

test("in a large stack a function does not come after its neighbours' Packages, and its check waits for its own", async () => {
  const { waits } = orderOf((stack) => {
    for (let index = 0; index <= 20; index++) functionIn(stack, `f${index}`);
    functionIn(stack, "built", { build: true });
  });
  const packages = ["package_default_app-f1", "package_default_app-f2", "package_default_app-built_Built"];
  expect(packages.map((each) => waits("function_default_app-f1", each))).toEqual([true, false, true]);

  const stored = (name: string, buildstatus: string) => ({ metadata: { name }, status: { buildstatus } });
  const answers = [[], [stored("f1-new-0000", "")], [stored("f1-new-0000", "")]];
  const { url } = await serve((_, response) => {
    const items = [stored("f1-old-0000", "none"), ...(answers.shift() ?? [stored("f1-new-0000", "none")])];
    response.end(JSON.stringify({ metadata: {}, items }));
  });
  const item = (name: string): any => ({
    path: "app/f1",
    namespace: "default",
    hasPrefix: true,
    spec: { package: { packageref: { name } } },
  });
  const [found] = await withPackages(clusterAt(url), [item("f1-new-")]);
  expect([found.spec.package.packageref!.name, answers]).toEqual(["f1-new-0000", []]);
  await expect(withPackages(clusterAt(url), [item("f1-never-")], 0.2)).rejects.toThrow(
    "app/f1: Terraform has not created its Package",
  );
}, 60_000);
