/** The local cluster's store, from one start to the next. */
import { expect, onTestFinished, test } from "vitest";
import * as fission from "../../constructs";
import { readRun } from "../../src/cluster/background/runs";
import { startLocalCluster } from "../../src/local/cluster";
import { sessionOf } from "../cluster/seed";
import { cli, endOf, handling, posting } from "../support/background";
import { useCounter } from "../support/counter";
import { folder } from "../support/files";
import { type Definition, Project } from "../support/project";
import { eventually, Fixture } from "./fixture";

const counter = useCounter();

test("a folder of 1.27 opens as 1.28 with an empty plan, and a run goes on after a restart", async () => {
  const [directory, fixture] = [folder(), new Fixture()];
  const start = async (fissionVersion: string) => {
    await fixture.cluster?.stop();
    fixture.cluster = await startLocalCluster({ directory, fissionVersion, crdsDirectory: "" });
  };
  onTestFinished(() => fixture.cluster.stop());
  await start("1.27");
  const project = new Project(fixture.cluster, "kept", { applier: "kubectl" });
  const plain: Definition = (stack) =>
    void handling(stack, "api", "return { status: 200, body: 'up' };").addRoute("/api");
  await project.deploy(plain);
  await start("1.28");
  await project.expectEmptyPlan();
  expect(await fixture.text("/api")).toBe("up");

  project.options = { ...project.options, fissionVersion: "1.28" };
  await project.deploy((stack) => {
    const work = `const count = await state.update("count", (old = 0) => old + 1);
      while (count > 1 && (await (await report("held")).text()) === "hold") await sleep(100);
      return { status: 200, body: { count } };`;
    const step = fission.Step.call(handling(stack, "work", work, { state: true }, counter.url));
    new fission.Workflow(stack, "flow", { steps: [step, fission.Step.parallel([[step]])] }).addRoute("/flow");
  });
  counter.reply = "hold";
  const { run } = JSON.parse(await fixture.text("/flow", posting({})));
  await eventually(() => expect(counter.take()).toContain("held"));
  await start("1.28");
  expect((await readRun(sessionOf(fixture), run)).phase).toBe("Running");
  counter.reply = "";
  // The first step has run once, and the one that was cut short twice.
  expect(await endOf(fixture, run)).toMatchObject({ phase: "Succeeded", output: [{ count: 3 }] });
  expect((await cli(fixture, "state", "kept-work", "count")).stdout).toBe("3\n");
  await expect(start("1.27")).rejects.toThrow("holds a Fission 1.28 cluster");
});
