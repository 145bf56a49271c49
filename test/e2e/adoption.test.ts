import { describe, expect, test } from "vitest";
import * as fission from "../../constructs";
import { answering, useCluster } from "../local/fixture";
import { inventory } from "../support/inventory";
import { saying, uids } from "../support/objects";
import { APPLIER, Project } from "../support/project";
import { callDuring } from "../support/traffic";

const fixture = useCluster();

describe.each([APPLIER])("with the %s applier", (applier) => {
  test("adoption keeps the objects, rolls the declared code out and then plans nothing", async () => {
    const name = `legacy-${applier}`;
    await fixture.serve(name, { files: answering('"old"'), route: { methods: ["GET"] } });
    const before = await uids(fixture, name);
    const project = new Project(fixture.cluster, `adopting-${applier}`, { applier });
    await project.synth((stack) => {
      const id = `default/${name}`;
      const environment = new fission.Environment(stack, "node", { runtime: fission.Runtime.NODE }).adopt(id);
      const code = new fission.Package(stack, "code", { environment, code: saying('"new"') }).adopt(id);
      new fission.Function(stack, "function", { package: code })
        .adopt(id)
        .addRoute(`/${name}`, { methods: ["GET", "POST"] })
        .adopt(id);
    });
    const answers = await callDuring(`${fixture.cluster.routerUrl}/${name}`, () =>
      project.deploy().then(() => fixture.settle()),
    );
    expect(Object.keys(answers).sort()).toEqual(["200 new", "200 old"]);
    expect(await uids(fixture, name)).toEqual(before);
    await project.expectEmptyPlan();
    await project.destroy();
    expect(await inventory(fixture.api, name)).toEqual([]);
  });
});
