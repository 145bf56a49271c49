import type { TerraformStack } from "cdktf";
import { expect, test } from "vitest";
import * as fission from "../../constructs";
import { functionIn, newStack, warnings } from "../support/synth";

function expectAdvice(declare: (stack: TerraformStack) => unknown, advice: string | undefined): void {
  const stack = newStack();
  declare(stack);
  expect(warnings(stack)).toEqual(advice ? [expect.stringContaining(advice)] : []);
}

test.each<[string, string?]>([
  ["/star/*", '{ prefix: "/star" }'],
  ["/a/:id/**", '{ prefix: "/a/{id}" }'],
  ["/*", '"/{rest:.+}"'],
  ["/a/*/b", '"/a/{any}/b"'],
  ["/colon/:id", '"/colon/{id}"'],
  ["/<id>/<int:n>/<path:p>", '"/{id}/{n:[0-9]+}/{p:.+}"'],
  ["/[id]/[...rest]", '"/{id}/{rest:.+}"'],
  ["/{id:int}/{p:path}", '"/{id:[0-9]+}/{p:.+}"'],
  ["/{id:[a-z]*}/{rest:.*}"],
  ["/v1/things:batch"],
])("the route %s", (path, advice) =>
  expectAdvice((stack) => functionIn(stack).addRoute(path), advice && `Write ${advice}.`),
);

test.each<[string, string?]>([
  ["0 12 * * ? *", '"0 12 * * *"'],
  ["CRON_TZ=Europe/Paris 0 0 9 ? * 2-6", '"CRON_TZ=Europe/Paris 0 0 9 * * 1-5"'],
  ["0 0 9 ? * MON-FRI"],
  ["0 0 12 * * ?"],
  ["0 9 * * 1-5"],
])("the schedule %s", (cron, advice) =>
  expectAdvice((stack) => functionIn(stack).addSchedule(cron), advice && `write ${advice}`),
);

test("a schedule of AWS's that cannot fire is refused with its translation", () => {
  expect(() => functionIn(newStack()).addSchedule("cron(0 8 ? * MON-FRI *)")).toThrow('write "0 8 * * MON-FRI"');
});

test.each<[Record<string, unknown>, string?]>([
  [
    { node_selector: { a_b: "c" }, container: [{ volume_mount: [] }] },
    "nodeSelector for node_selector, containers for container, volumeMounts for volume_mount.",
  ],
  [{ spec: { nodeSelector: {} } }, 'has "spec"'],
  [{ containers: [{ name: "app", workingDir: "/" }] }, "leave the name out"],
  [{ nodeSelector: { a_b: "c" }, containers: [{ workingDir: "/" }, { name: "proxy", image: "proxy" }] }],
])("the pod spec %j", (podSpec, advice) =>
  expectAdvice((stack) => new fission.Environment(stack, "env", { runtime: fission.Runtime.NODE, podSpec }), advice),
);
