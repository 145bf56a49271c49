import { TerraformVariable } from "cdktf";
import { expect, test } from "vitest";
import * as fission from "../../constructs";
import { eventually, ref } from "../local/fixture";
import { saying } from "../support/objects";
import type { Definition } from "../support/project";
import { useFission } from "../support/scenario";

const fixture = useFission();

test("patches and overrides reach the cluster, plan nothing afterwards, and go when they are removed", async () => {
  const project = fixture.project("patch");
  const { id } = project;
  const app =
    (isPatched: boolean): Definition =>
    (stack) => {
      const environment = new fission.Environment(stack, "node", { runtime: fission.Runtime.NODE, poolSize: 1 });
      const fn = new fission.Function(stack, "fn", { environment, code: saying('"ok"') });
      const [first, second] = ["first", "second"].map((word) => fn.addRoute(`/${id}/${word}`));
      if (!isPatched) return;
      const seconds = new TerraformVariable(stack, "seconds", { type: "number", default: 7 }).numberValue;
      fn.patch("spec.functionTimeout", seconds).patch(["metadata", "annotations", "example.com/a"], '${a} "b"');
      fn.resource.addOverride("manifest.spec.concurrency", 9);
      first.patch("spec.methods", ["POST"]);
      second.resource.addOverride("manifest.spec.methods", ["POST"]);
    };
  const expectState = async (statuses: number[], fields: unknown[]) => {
    const calls = () =>
      ["first", "second"].flatMap((word) =>
        ["GET", "POST"].map((method) => fixture.status(`/${id}/${word}`, { method })),
      );
    await eventually(async () => expect(await Promise.all(calls())).toEqual([...statuses, ...statuses]));
    const { metadata, spec } = (await fixture.api.get("Function", ref(`${id}-fn`)))!;
    expect([spec.functionTimeout, spec.concurrency, metadata.annotations?.["example.com/a"]]).toEqual(fields);
  };

  await project.deploy(app(true));
  await expectState([405, 200], [7, 9, '${a} "b"']);
  await project.expectEmptyPlan();
  await project.deploy(app(false));
  await expectState([200, 405], [60, 500, undefined]);
});
