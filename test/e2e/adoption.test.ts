import { expect, test } from "vitest";
import * as fission from "../../constructs";
import { answering } from "../local/fixture";
import { inventory } from "../support/inventory";
import { saying, uids } from "../support/objects";
import { useFission } from "../support/scenario";
import { answersDuring } from "../support/traffic";

const fixture = useFission();

test("adoption keeps the objects, rolls the declared code out and then plans nothing", async () => {
  const project = fixture.project("adopting");
  const name = `${project.id}-legacy`;
  const environment = { runtime: { image: fission.Runtime.NODE.image } };
  await fixture.serve(name, {
    files: answering('"old"'),
    entrypoint: "main",
    environment,
    route: { methods: ["POST"] },
  });
  const before = await uids(fixture, name);
  await project.synth((stack) => {
    const id = `default/${name}`;
    const environment = new fission.Environment(stack, "node", {
      runtime: fission.Runtime.NODE,
      secretEnv: { END: "w" },
    }).adopt(id);
    const code = new fission.Package(stack, "code", {
      environment,
      code: saying("process.env.START + process.env.END"),
    }).adopt(id);
    new fission.Function(stack, "function", { package: code, env: { START: "ne" } })
      .adopt(id)
      .addRoute(`/${name}`, { methods: ["GET", "POST"] })
      .adopt(id);
  });
  expect(await fixture.text(`/${name}`, { method: "POST" })).toBe("old");
  const answers = await answersDuring([`${fixture.cluster.routerUrl}/${name}`], async () => {
    await project.deploy();
    expect(await fixture.text(`/${name}`, { method: "POST" }), "the first call after the deploy").toBe("new");
  });
  // The steady caller's last call may have begun before the new code was there.
  expect(answers.filter((answer) => answer !== "200 new")).toEqual(["200 old"]);
  expect(await uids(fixture, name)).toEqual(before);
  await project.expectEmptyPlan();

  const ref = { name, namespace: "default" };
  const { spec } = (await fixture.api.get("Function", ref))!;
  await fixture.api.patch("Function", ref, { spec: { environment: ref } });
  await project.deploy();
  expect((await fixture.api.get("Function", ref))!.spec.environment, "after an edit by hand").toEqual(spec.environment);
  await project.expectEmptyPlan();
  await project.destroy();
  expect(await inventory(fixture.api, name)).toEqual([]);
});
