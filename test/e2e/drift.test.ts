import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { answering } from "../local/fixture";
import { CliProject } from "../support/cli-project";
import { useFission } from "../support/scenario";

const fixture = useFission();

// Fission itself adds one to each new Function: its finalizer.
test("deploy --changed updates an object that has gained a field since the last deploy", async () => {
  const project = new CliProject(fixture, `gained-${randomBytes(2).toString("hex")}`);
  const { id } = project;
  project.writeStack(`
    const environment = new fission.Environment(stack, "node", { runtime: fission.Runtime.NODE, poolSize: 1 });
    new fission.Function(stack, "api", { environment, code: fission.Code.fromDirectory("api") }).addRoute("/${id}");`);
  const deploy = (text: string) => {
    project.write({ "api/main.js": answering(JSON.stringify(text))["main.js"] as string });
    return project.output("deploy", "--changed", "--auto-approve");
  };
  await deploy("first");
  await fixture.api.patch("Function", { namespace: "default", name: `${id}-api` }, { spec: { onceOnly: false } });

  expect(await deploy("second")).toContain("Only what changed");
  expect(await fixture.text(`/${id}`)).toBe("second");
});
