import { TerraformVariable } from "cdktf";
import fc from "fast-check";
import { expect, test } from "vitest";
import * as fission from "../../constructs";
import { cronProblem, nextFiring } from "../../src/fission/events/cron";
import { earlierCron } from "../../src/fission/events/earlier-cron";
import { functionIn, manifests, newStack, warnings } from "../support/synth";

test.each([
  ["*/15 * * * *", 30, "30 14,29,44,59 * * * *"],
  ["CRON_TZ=Europe/Paris 0 9 * * 1-5", 90, "CRON_TZ=Europe/Paris 30 58 8 * * 1-5"],
  ["@weekly", 10, "50 59 23 * * 6"],
  ["@yearly", 10, "50 59 23 28,29,30,31 12 *"],
  ["@every 5m", 10, undefined],
])("%s, %i s earlier, is %s", (cron, seconds, earlier) => {
  expect(earlierCron(cron, seconds)).toBe(earlier);
});

test("whatever the schedule, the earlier one fires that long before each tick", () => {
  const field = (min: number, max: number) => {
    const value = fc.oneof(fc.constantFrom(min, max), fc.integer({ min, max }));
    const list = fc.uniqueArray(value, { minLength: 1, maxLength: 3 }).map((values) => values.join(","));
    return fc.oneof(fc.constantFrom("*", "*/2", `${min}-${max}`), list, list);
  };
  const cron = fc
    .tuple(field(0, 59), field(0, 59), field(0, 23), field(1, 28), field(1, 12), field(0, 6))
    .map((fields) => fields.join(" "));
  const from = fc.date({ min: new Date("2027-01-01"), max: new Date("2030-01-01"), noInvalidDate: true });
  const seconds = fc.oneof(fc.integer({ min: 1, max: 119 }), fc.integer({ min: 1, max: 86_399 }));
  fc.assert(
    fc.property(cron, seconds, from, (cron, seconds, from) => {
      const earlier = earlierCron(cron, seconds)!;
      expect(cronProblem(earlier)).toBeUndefined();
      const wanted = nextFiring(cron, from).getTime() - 1000 * seconds;
      expect(nextFiring(earlier, new Date(wanted - 1000)).getTime()).toBe(wanted);
    }),
    { numRuns: Number(process.env.CDKTF_FISSION_TEST_STEPS ?? 100), seed: 1 },
  );
});

test("a warm-up is a second trigger, which asks for a path that the runtime keeps from the handler", () => {
  const stack = newStack();
  functionIn(stack).addSchedule("0 * * * *", { warmUpSeconds: 20, subpath: "/report", name: "hourly" });
  expect(
    manifests(stack, "TimeTrigger").map(({ metadata, spec }) => [metadata.name, spec.cron, spec.method, spec.subpath]),
  ).toEqual([
    ["hourly", "0 * * * *", "POST", "/report"],
    ["hourly-warm-up", "40 59 * * * *", "GET", "/healthz"],
  ]);
  expect(warnings(stack)).toEqual([]);
});

test("what could never be warmed up is refused", () => {
  const stack = newStack();
  const warm =
    (fn: fission.IFunction, cron = "@daily", warmUpSeconds = 20) =>
    () =>
      fn.addSchedule(cron, { warmUpSeconds });
  expect(warm(functionIn(stack, "every"), "@every 1h")).toThrow(/cannot know when "@every" fires/);
  expect(warm(functionIn(stack, "idle"), "@daily", 120)).toThrow(/after 120 idle seconds/);
  expect(warm(functionIn(stack, "once", { executor: fission.Executor.pool({ onceOnly: true }) }))).toThrow(/onceOnly/);
  expect(warm(functionIn(stack, "token"), new TerraformVariable(stack, "cron", {}).stringValue)).toThrow(
    /known at synth/,
  );
  expect(warm(fission.Function.fromName(stack, "named", { name: "named" }))).toThrow(
    /could take the warm-up for a call/,
  );
  expect(warm(new fission.ContainerFunction(stack, "box", { image: "box", port: 80 }))).toThrow(/Python, Node or Go/);
});
