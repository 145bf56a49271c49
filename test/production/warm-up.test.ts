import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import * as fission from "../../constructs";
import { eventually } from "../local/fixture";
import { useCounter } from "../support/counter";
import type { Definition } from "../support/project";
import { useFission } from "../support/scenario";
import { tool } from "../support/tools";

const fixture = useFission();
const runs = useCounter();

const WARM_UP_SECONDS = 15;
const DEPLOY_SECONDS = 20;

test("code that takes 5 s to import is loaded before its tick, and runs once for each tick", async ({ annotate }) => {
  const project = fixture.project("warm", { verify: false });
  const sources = {
    PYTHON: `import json, time, urllib.request
time.sleep(5)
loaded = time.time() * 1000
def main():
    urllib.request.urlopen("${runs.url}", json.dumps(["PYTHON", loaded, time.time() * 1000]).encode())
    return "ok"
`,
    NODE: `Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5000);
const loaded = Date.now();
module.exports = async () => {
  await fetch("${runs.url}", { method: "POST", body: JSON.stringify(["NODE", loaded, Date.now()]) });
  return { status: 200 };
};`,
  };
  const app =
    (cron?: string): Definition =>
    (stack) => {
      for (const [name, file] of [
        ["PYTHON", "main.py"],
        ["NODE", "main.js"],
      ] as const) {
        const environment = new fission.Environment(stack, `${name}-env`, {
          runtime: fission.Runtime[name],
          poolSize: 1,
        });
        const fn = new fission.Function(stack, name, {
          environment,
          code: fission.Code.fromInline(sources[name], file),
        });
        if (cron) fn.addSchedule(cron, { warmUpSeconds: WARM_UP_SECONDS });
      }
    };
  await project.deploy(app());
  // Two ticks 10 s apart within one minute, so that each warm-up is over before the next request.
  const first = new Date(Date.now() + 1000 * (DEPLOY_SECONDS + WARM_UP_SECONDS));
  first.setUTCSeconds(first.getUTCSeconds() > 49 ? 60 : first.getUTCSeconds(), 0);
  const ticks = [first.getTime(), first.getTime() + 10_000];
  await project.deploy(
    app(`${first.getUTCSeconds()},${first.getUTCSeconds() + 10} ${first.getUTCMinutes()} ${first.getUTCHours()} * * *`),
  );

  await sleep(ticks[1] - Date.now());
  const reports: [string, number, number][] = [];
  await eventually(() =>
    expect(reports.push(...runs.take().map((report) => JSON.parse(report)))).toBeGreaterThanOrEqual(4),
  );
  for (const name of Object.keys(sources)) {
    const own = reports.filter(([runtime]) => runtime === name);
    expect(own.map(([, loaded, called], index) => loaded < ticks[0] && called >= ticks[index])).toEqual([true, true]);
    await annotate(
      `${name}: called ${own.map(([, , called], index) => Math.round(called - ticks[index])).join(" and ")} ms after its ticks`,
    );
    const { functions } = JSON.parse(await tool(fixture, "metrics", `${project.id}-${name.toLowerCase()}`, "--json"));
    expect(functions[0].errors).toBe(0);
  }
});
