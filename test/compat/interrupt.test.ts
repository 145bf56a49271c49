import { expect, test } from "vitest";
import * as fission from "../../constructs";
import { useCluster } from "../local/fixture";
import { casesOf } from "../support/extra";
import { inventory } from "../support/inventory";
import { saying } from "../support/objects";
import { Project } from "../support/project";

const fixture = useCluster();

test.for(casesOf<[fission.Applier, number]>({ slow: [["kubernetes", 20]], extra: [["kubectl", 50]] }))(
  "with the %s applier an apply of %i functions that is stopped halfway ends whole",
  { timeout: 900_000 },
  async ([applier, count]) => {
    const project = new Project(fixture.cluster, applier, { applier });
    const ids = Array.from({ length: count }, (_, index) => `fn${index}`);
    await project.synth((stack) => {
      const environment = new fission.Environment(stack, "node", { runtime: fission.Runtime.NODE });
      for (const id of ids) {
        const code = saying(`"${id}"`);
        new fission.Function(stack, id, { environment, code }).addRoute(`/${applier}/${id}`, {
          name: `${applier}-${id}`,
        });
      }
    });

    // First among the Packages, whose names are not the same twice, and then halfway through all the objects.
    let created = 0;
    for (const stopAt of [count / 2, (3 * count) / 2]) {
      const { child, done } = project.start("apply", "-auto-approve");
      child.stdout!.on("data", function watch(chunk: string) {
        created += chunk.match(/_manifest\S+: Creation complete/g)?.length ?? 0;
        if (created < stopAt) return;
        child.stdout!.off("data", watch);
        child.kill("SIGINT");
      });
      const { code, text } = await done;
      expect([code, text]).toEqual([1, expect.stringContaining("Interrupt received")]);
      expect((await inventory(fixture.api, applier)).length).toBeLessThan(3 * count);
    }

    await project.deploy();
    const declared = ids.flatMap((id) =>
      ["functions", "httptriggers", "packages"].map((plural) => `${plural}/${applier}-${id}`),
    );
    const found = (await inventory(fixture.api, applier)).map((object) =>
      object.replace(/^(packages.*)-\w{8}-\w{4}$/, "$1"),
    );
    expect(found.sort()).toEqual([...declared, `environments/${applier}-node`].sort());
    await project.expectEmptyPlan();
    expect(await fixture.text(`/${applier}/${ids.at(-1)}`)).toBe(ids.at(-1));
  },
);
