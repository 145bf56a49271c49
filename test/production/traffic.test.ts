import { spawn } from "node:child_process";
import path from "node:path";
import getPort from "get-port";
import { expect, onTestFinished, test } from "vitest";
import * as fission from "../../constructs";
import { isReady, type Pod } from "../../src/cluster/api/objects";
import { type Forward, forwardToPod } from "../../src/cluster/api/port-forward";
import { Release } from "../../src/fission/releases";
import { ensureTool } from "../../src/local/tools";
import { useTab } from "../console/browser";
import { eventually } from "../local/fixture";
import { folder } from "../support/files";
import { REAL, useFission } from "../support/scenario";
import { startTool, tool } from "../support/tools";

const fixture = useFission();
const tab = useTab();

/** A function that answers with the status in its query, and a way to call it. */
async function deployed(word: string) {
  const project = fixture.project(word);
  await project.deploy((stack) => {
    const environment = new fission.Environment(stack, "node", { runtime: fission.Runtime.NODE, poolSize: 2 });
    const code = fission.Code.fromInline(
      "module.exports = async ({ request }) => ({ status: Number(request.query.status) });",
      "main.js",
    );
    new fission.Function(stack, "api", { environment, code }).addRoute(`/${project.id}`);
  });
  await fixture.settle();
  const call = async (statuses: number[], url = fixture.cluster.routerUrl) => {
    for (const status of statuses) expect((await fetch(`${url}/${project.id}?status=${status}`)).status).toBe(status);
  };
  return { name: `${project.id}-api`, call };
}

const figuresIn = (json: string) => JSON.parse(json).functions[0];
const podsOf = async (svc: string) =>
  (await fixture.api.list("Pod", { namespace: "fission", labelSelector: `svc=${svc}` })).filter(isReady);

async function forwardTo(pod: Pod, port: number): Promise<Forward> {
  const forward = await forwardToPod(fixture.api, pod, port);
  onTestFinished(() => forward.close());
  return forward;
}

test("metrics and the console's charts count each call, error and cold start", async () => {
  const { name, call } = await deployed("counted");
  await tab.openConsoleOf(fixture);
  await tab.follow(name, "Traffic");
  await call([200, 200, 200, 404, 503]);
  await eventually(async () => {
    const figures = figuresIn(await tool(fixture, "metrics", name, "--json"));
    expect(figures).toMatchObject({ name, calls: 5, errors: 2, serverErrors: 1 });
    // A call that comes before the last one's pod is free again gets another.
    expect(figures.coldStarts).toBeGreaterThan(0);
    expect(figures.latency.mean).toBeGreaterThan(0);
    expect(figures.latency.p95 !== undefined).toBe(Release.of(fixture.version).has("latencyHistogram"));
  });
  expect(await tool(fixture, "metrics")).toMatch(
    new RegExp(`^FUNCTION +CALLS +ERRORS.*\\n${name} +5 +2 +1 +[\\d.]+ m?s.*response's headers`, "s"),
  );

  await tab.page.reload();
  expect(await tab.region("Totals").innerText()).toMatch(new RegExp(`${name}\\s+5\\s+2\\s+1\\s`));
  const barsOf = async (title: string) => {
    const labels = await tab.page.getByRole("img", { name: title }).locator("rect title").allTextContents();
    return labels.map((label) => parseFloat(label.split(": ")[1]));
  };
  const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);
  expect([sum(await barsOf("Calls")), sum(await barsOf("Errors"))]).toEqual([5, 2]);
  for (const title of ["Mean latency", "Cold starts"]) expect(await barsOf(title)).not.toEqual([]);
  await tab.page.setViewportSize({ width: 360, height: 740 });
  await tab.follow("← Functions", "Traffic");
  expect(await tab.region("Totals").innerText()).toContain(name);
  expect(await tab.page.evaluate("document.documentElement.scrollWidth")).toBe(360);
});

test.runIf(REAL)("with two routers the counts are exact, and --watch keeps them when one is replaced", async () => {
  const scale = (replicas: number) =>
    fixture.api.patch("Deployment", { namespace: "fission", name: "router" }, { spec: { replicas } });
  const routers = () =>
    eventually(async () => {
      const pods = await podsOf("router");
      expect(pods).toHaveLength(2);
      return pods.sort((a, b) => a.metadata.creationTimestamp!.localeCompare(b.metadata.creationTimestamp!));
    }, 120_000);
  await scale(2);
  onTestFinished(async () => void (await scale(1)));
  const { name, call } = await deployed("routers");
  const [first, second] = await routers();
  await call([200, 200, 500], (await forwardTo(first, 8888)).url);
  await call([200, 404, 404, 500], (await forwardTo(second, 8888)).url);

  const watching = startTool(fixture, "metrics", name, "--json", "--watch");
  onTestFinished(() => void watching.child.kill());
  const expectFigures = (figures: object) =>
    eventually(() => expect(figuresIn(watching.stdout.split("\n").at(-2)!)).toMatchObject(figures));
  await expectFigures({ calls: 7, errors: 4, serverErrors: 2 });
  await fixture.api.delete("Pod", second.metadata, { gracePeriodSeconds: 0 });
  await call([200, 503], (await forwardTo((await routers())[1], 8888)).url);
  await expectFigures({ calls: 9, errors: 5, serverErrors: 3 });
});

// A real cluster's test run has no registry from which to install Prometheus.
test.skipIf(REAL)("history comes from a real Prometheus, with the first calls of a series too", async () => {
  const { name, call } = await deployed("history");
  const pods = [...(await podsOf("router")), ...(await podsOf("executor"))];
  const targets = await Promise.all(pods.map(async (pod) => new URL((await forwardTo(pod, 8080)).url).host));
  const config = {
    global: { scrape_interval: "1s" },
    scrape_configs: [{ job_name: "fission", static_configs: [{ targets }] }],
  };
  const directory = folder({ "prometheus.yml": JSON.stringify(config) });
  const address = `127.0.0.1:${await getPort({ host: "127.0.0.1" })}`;
  const args = [`--web.listen-address=${address}`, `--storage.tsdb.path=${path.join(directory, "data")}`];
  const prometheus = spawn(await ensureTool("prometheus"), args, { cwd: directory, stdio: "ignore" });
  onTestFinished(() => void prometheus.kill("SIGKILL"));

  const prometheusUrl = `http://${address}`;
  const read = async () =>
    JSON.parse(await tool(fixture, "metrics", name, "--prometheus", prometheusUrl, "--last", "2m", "--json"));
  await call([200, 200, 500]);
  await eventually(async () => expect((await read()).functions[0].calls).toBe(3));
  // Past the step that holds those.
  await new Promise((resolve) => setTimeout(resolve, 2500));
  await call([200, 404]);
  await eventually(async () =>
    expect((await read()).functions[0]).toMatchObject({ calls: 5, errors: 2, serverErrors: 1, coldStarts: 1 }),
  );
  const { history, functions } = await read();
  expect(history).toHaveLength(60);
  expect(history.filter((step: any) => step.calls > 0).length).toBeGreaterThan(1);
  expect(functions[0].latency.p95).toBeGreaterThan(0);

  await tab.openConsoleOf(fixture, { prometheusUrl });
  await tab.follow("Traffic", "24h");
  expect(await tab.region("Totals").innerText()).toMatch(new RegExp(`${name}\\s+5\\s+2\\s+1\\s`));
  expect(await tab.page.locator("main").innerText()).toContain("A bar is 1440 s");
});
