/** Real Fission and its stand-in must judge the same schedules alike. */
import { expect, test } from "vitest";
import { cronProblem } from "../../src/fission/events/cron";
import { eventually, ref } from "../local/fixture";
import { useFission } from "../support/scenario";

const fixture = useFission();

/** None is due while the test runs, but by chance. */
const TAKEN = [
  "0 0 1 1 *",
  "0 0 0 1 JAN-MAR mon,FRI",
  "0-10,5 0 1 1 ?",
  "5/20 0 1 1 *",
  "@every 90h",
  "TZ=UTC @yearly",
];
const NEVER_DUE = ["0 0 31 2 *"];
const REFUSED = [
  "* * * *",
  "0 0 * * 7",
  "0 0 L * *",
  "5-1 * * * *",
  "*/0 * * * *",
  "0 0 0 * *",
  "@every 1d",
  "TZ=Mars/Base @daily",
];

test("the library accepts only schedules that Fission takes", async () => {
  const [all, { id }] = [[...TAKEN, ...NEVER_DUE, ...REFUSED], fixture.project("schedules")];
  const isTaken = async (cron: string, index: number) => {
    const [metadata, functionref] = [ref(`${id}-${index}`), { type: "name", name: "none" } as const];
    const made = await fixture.api.create("TimeTrigger", { metadata, spec: { functionref, cron } }).catch(() => {});
    if (!made) return false;
    let ready;
    await eventually(async () => {
      ready = (await fixture.api.get("TimeTrigger", metadata))?.status?.conditions?.find(
        ({ type }) => type === "Ready",
      );
      expect(ready).toBeDefined();
    });
    await fixture.api.delete("TimeTrigger", metadata);
    return ready!.status === "True";
  };
  const verdicts = await Promise.all(all.map(isTaken));
  expect(all.filter((_, index) => verdicts[index])).toEqual([...TAKEN, ...NEVER_DUE]);
  expect(all.filter((cron) => !cronProblem(cron))).toEqual(TAKEN);
});
