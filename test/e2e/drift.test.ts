import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import * as fission from "../../constructs";
import { connect } from "../../src/cluster/api/client";
import { STATE_ANNOTATION } from "../../src/fission/labels";
import { answering, ref } from "../local/fixture";
import { CliProject } from "../support/cli-project";
import { saying } from "../support/objects";
import { APPLIER, type Definition } from "../support/project";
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

test.runIf(APPLIER === "kubectl")(
  "the deploy after an unfinished one removes a Package that Terraform has lost, and no copy made by hand",
  async () => {
    const project = fixture.project("lost");
    const building =
      (buildId: number): Definition =>
      (stack) => {
        const environment = new fission.Environment(stack, "node", { runtime: fission.Runtime.NODE, poolSize: 1 });
        const code = new fission.Package(stack, "code", { environment, code: saying('"same"'), buildId });
        new fission.Function(stack, "api", { package: code });
      };
    await project.deploy(building(1));
    const packages = await fixture.api.list("Package", { namespace: "default" });
    const { metadata, spec } = packages.find((each) => each.metadata.name.startsWith(project.id))!;
    const { labels, annotations } = metadata;
    const [lost, copied] = [ref(`${project.id}-lost`), ref(`${project.id}-copied`)];
    for (const [place, fieldManager] of [
      [lost, "Terraform"],
      [copied, "kubectl-create"],
    ] as const) {
      const writer = connect({ kubeconfig: fixture.cluster.kubeconfigPath, fieldManager });
      await writer.create("Package", { metadata: { ...place, labels, annotations }, spec });
    }
    await fixture.api.delete("Secret", ref(`cdktf-fission-${project.id}-${annotations![STATE_ANNOTATION]}-receipt`));

    await project.deploy(building(2));
    expect(await fixture.api.get("Package", lost)).toBeUndefined();
    expect(await fixture.api.delete("Package", copied)).toBe(true);
    await project.expectEmptyPlan();
  },
);
