import { expect, test } from "vitest";
import * as fission from "../../constructs";
import { useCluster } from "../local/fixture";
import { folder } from "../support/files";
import { inventory } from "../support/inventory";
import { saying, uids } from "../support/objects";
import { type Definition, Project } from "../support/project";
import { callDuring } from "../support/traffic";

const fixture = useCluster();

test("switching the applier there and back deletes no Function or route, fails no call and runs no Job", async () => {
  const project = new Project(fixture.cluster, "switching");
  const source = folder({ "package.json": "{}", "main.js": "module.exports = async () => ({ status: 200 });" });
  const app: Definition = (stack) => {
    const environment = new fission.Environment(stack, "node", { name: "switched", runtime: fission.Runtime.NODE });
    const job = new fission.Job(stack, "job", { environment, code: saying("String(Math.random())") });
    const api = new fission.Function(stack, "api", {
      name: "switched",
      environment,
      code: saying("process.env.WORD"),
      env: { WORD: "up" },
    });
    new fission.Function(stack, "built", { environment, code: fission.Code.fromDirectory(source), build: true });
    api.addSchedule("@yearly", { enabled: false });
    return { url: api.addRoute("/switched", { name: "switched" }).url, result: job.result };
  };
  await project.deploy(app);
  const [before, outputs, objects] = [
    await uids(fixture, "switched"),
    project.outputs,
    await inventory(fixture.api, "switch"),
  ];

  const steps: fission.ConfigureOptions[] = [
    { applier: "kubectl", previousApplier: "kubernetes" },
    { applier: "kubernetes", previousApplier: "kubectl" },
  ];
  const answers = await callDuring(outputs.url, async () => {
    for (const step of steps) {
      project.options = step;
      await project.deploy(app);
      project.options = { applier: step.applier };
      expect((await project.deploy(app)).output).not.toMatch(/_manifest\S+: (Creating|Modifying|Destroying)/);
      await project.expectEmptyPlan();
    }
  });
  expect(Object.keys(answers)).toEqual(["200 up"]);
  expect([await uids(fixture, "switched"), project.outputs]).toEqual([before, outputs]);
  expect(await inventory(fixture.api, "switch")).toHaveLength(objects.length);
});
