/** A schedule and its copy must not both exist when they are due. */
import { expect, test } from "vitest";
import { nextFiring } from "../../src/fission/events/cron";
import { lullIn, withPause } from "../../src/fission/events/lull";
import { succeeds } from "../../src/provision/bridge/events";
import { awaitLull } from "../../src/provision/bridge/schedules";
import { clusterAt, serve } from "./mock-cluster";

const at = (second: number) => new Date(Date.UTC(2030, 0, 1, 0, 0, second));

test.each([[["* * * * *"]], [["@hourly"]], [["CRON_TZ=Asia/Kolkata * * * * *"]], [["15 * * * * *", "* * * * *"]]])(
  "from any second, the lull of %j has no run in it, or just before it",
  (crons) => {
    for (let second = -60; second < 0; second++) {
      const start = second + lullIn(crons, 20, at(second));
      for (const cron of crons) expect(+nextFiring(cron, at(start - 2))).toBeGreaterThan(+at(start + 20));
    }
  },
);

test("there is no wait where no run is near, and with no lull the wait is for the longest pause", () => {
  expect(lullIn(["@daily", "@every 5s"], 20, at(10))).toBe(0);
  expect(lullIn(["*/5 * * * * *"], 20, at(59))).toBe(3);
  expect(lullIn(["0 * * * * *", "10,25 * * * * *", "45-50/5 * * * * *"], 20, at(59))).toBe(28);
  expect(lullIn(["@daily", "* * * * * *"], 20, at(59))).toBe(3);
});

test.each(["* * * * * *", "?/7 * * * * *", "TZ=UTC 3/20 * * * * *", "5-50/9,1 * * * * *", "* * * * *", "@every 2s"])(
  "%s with a pause is not due in it",
  (cron) => {
    for (let second = 0; second < 60; second++)
      expect(+nextFiring(withPause(cron, 20, at(second)), at(second))).toBeGreaterThanOrEqual(+at(second + 20));
  },
);

test("a pause keeps every other run", () => {
  expect(withPause("TZ=UTC */15 1 2 * * *", 20, at(50))).toBe("TZ=UTC 15,30,45 1 2 * * *");
  for (const cron of ["0 3 * * *", "@hourly", "@every 1m"]) expect(withPause(cron, 20, at(5))).toBe(cron);
});

test("the step ends only after a run that a copy is about to make", async () => {
  const due = 1000 * Math.ceil(Date.now() / 1000 + 1);
  const metadata = {
    name: "copy",
    namespace: "default",
    labels: { "cdktf-fission/bridge": "old" },
    annotations: { "cdktf-fission/state": "own" },
  };
  const items = [{ metadata, spec: { cron: `${new Date(due).getUTCSeconds()} * * * * *` } }];
  const { url } = await serve((_, response) => response.end(JSON.stringify({ metadata: {}, items })));
  const schedules = [{ kind: "TimeTrigger", name: "new", namespace: "default" }] as const;
  await awaitLull(clusterAt(url), { state: "own", schedules });
  expect(Date.now()).toBeGreaterThan(due);
});

test.each([
  ["has the original's name", "old", 1, "@hourly", "other", true],
  ["is newer and has its times", "new", 3, "@daily", "other", true],
  ["is newer and has its function", "new", 3, "@hourly", "api", true],
  ["is newer and has neither", "new", 3, "@hourly", "other", false],
  ["was there before", "sibling", 1, "@daily", "api", false],
])("whether a schedule that %s ends a copy", (_, name, second, cron, fn, expected) => {
  const schedule = (name: string, second: number, cron: string, fn: string, labels = {}): any => ({
    kind: "TimeTrigger",
    object: {
      metadata: { name, labels, creationTimestamp: at(second).toISOString() },
      spec: { cron, functionref: { name: fn } },
    },
  });
  const copy = schedule("old-bridge", 2, "@daily", "api", { "cdktf-fission/bridge": "old" });
  expect(succeeds(schedule(name, second, cron, fn), copy)).toBe(expected);
});
