import { expect, test } from "vitest";
import { LoadHistory } from "../../src/cluster/loading/load-history";
import { trialNameOf } from "../../src/cluster/loading/trial-load";
import { samplesIn } from "../../src/cluster/traffic/live";
import { readHistory } from "../../src/cluster/traffic/prometheus";
import { COLUMNS } from "../../src/cluster/traffic/report";
import { STEPS, Timeline } from "../../src/cluster/traffic/timeline";
import { serve } from "./mock-cluster";

const calls = (value: number, labels = {}) => ({
  name: "fission_function_calls_total",
  labels: { function_name: "api", code: "200", ...labels },
  value,
});

test("counts go on through a router that restarts, one that is replaced and one that joins", () => {
  const timeline = new Timeline(1000);
  timeline.take([calls(10, { process: "a" }), calls(5, { process: "b" })]);
  timeline.take([calls(2, { process: "a" }), calls(6, { process: "b" })], 0);
  timeline.take([calls(2, { process: "a" }), calls(9, { process: "c", code: "503" })], 1000);
  expect(timeline.totalOf(["api"])).toMatchObject({ calls: 27, errors: 9, serverErrors: 9 });
  expect(timeline.historyOf(["api"]).map(({ calls }) => calls)).toEqual([3, 9]);
});

test("a history keeps only its last steps, and a deploy's own requests are no calls", () => {
  const timeline = new Timeline(1000);
  for (let step = 0; step < 100; step++) timeline.take([calls(step), calls(step, { method: "HANGUP" })], 1000 * step);
  expect(timeline.historyOf(["api"])).toHaveLength(STEPS);
  expect(timeline.totalOf(["api"]).calls).toBe(99);
});

test("the histograms of several series and functions stay apart, and give quantiles", () => {
  const series = (name: string, path: string, buckets: number[], sum: number) => {
    const labels = `function_name="${name}",path=${JSON.stringify(path)}`;
    return [
      ...["0.1", "1", "+Inf"].map(
        (le, index) => `fission_function_overhead_seconds_bucket{${labels},le="${le}"} ${buckets[index]}`,
      ),
      `fission_function_overhead_seconds_sum{${labels}} ${sum}`,
      `fission_function_overhead_seconds_count{${labels}} ${buckets[2]}`,
    ];
  };
  const page = [
    "# TYPE fission_function_overhead_seconds histogram",
    ...series("api", '/a/{id:"\\d"}, é', [10, 10, 10], 0.5),
    ...series("api", "/b", [0, 10, 10], 5.5),
    ...series("slow", "/c", [0, 0, 1], 30),
  ];
  const timeline = new Timeline(1000);
  timeline.take(samplesIn(page.join("\n")));
  const shown = (name: string) =>
    [COLUMNS.Mean, COLUMNS.P50, COLUMNS.P95].map((cell) => cell(timeline.totalOf([name])));
  expect(shown("api")).toEqual(["300 ms", "≈ 100 ms", "≈ 910 ms"]);
  expect(shown("slow")).toEqual(["30.0 s", "≥ 1.0 s", "≥ 1.0 s"]);
  expect(shown("idle")).toEqual(["-", "-", "-"]);
});

test("a server that is no Prometheus is named, and its password is not", async () => {
  const { port } = await serve((_, response) => response.writeHead(401).end("Who are you?"));
  const reading = readHistory({ url: `http://me:hunter2@127.0.0.1:${port}/`, namespace: "default", seconds: 60 });
  await expect(reading).rejects.toThrow(
    `Prometheus at http://127.0.0.1:${port} gave no series, but status 401: Who are you?`,
  );
});

test("a failed load counts for its own namespace, until the code or a trial of it loads", () => {
  const history = new LoadHistory("shop");
  let second = 10;
  const log = (msg: string, name: string, fields: object) =>
    history.take(`2027-01-01T00:00:${second++}.000000000Z ${JSON.stringify({ msg, function: name, ...fields })}`);
  const load = (name: string, namespace: string, error?: string) => {
    log("choosing pod from pool", name, { namespace });
    if (error) log("error getting service for function", name, { error });
    else log("specialized pod", name, { namespace });
  };
  for (const name of ["broken", "mended", "checked"]) load(name, "shop", "no module");
  load("theirs", "other", "no module");
  load("broken", "other");
  load("mended", "shop");
  load(trialNameOf("checked"), "shop");
  history.take('2027-01-01T00:01:00Z {"msg":"specialized pod", cut short}');
  expect(["broken", "mended", "checked", "theirs"].map((name) => history.doubtAbout(name)?.error)).toEqual([
    "no module",
    undefined,
    undefined,
    undefined,
  ]);
});
