import { expect, test, vi } from "vitest";
import { Release } from "../../src/fission/releases";
import { eventually, type Fixture, useCluster } from "../local/fixture";
import { inventory } from "../support/inventory";
import { Example, type Scenario } from "./example";
import { EXAMPLE_NAMES } from "./folders";

// One example's Terraform runs while the other waits for a build or a Job.
vi.setConfig({ maxConcurrency: 2, testTimeout: 900_000 });

const [shared, alone] = [Release.NEWEST, Release.DEFAULT].map(({ name }) => useCluster({ fissionVersion: name }));

/** Objects are named after their stack, and `hello` must not claim those of `hello-go`. */
async function objectsOf(fixture: Fixture, name: string): Promise<string[]> {
  const others = EXAMPLE_NAMES.filter((other) => other.startsWith(`${name}-`));
  const objects = await inventory(fixture.api, `${name}-`);
  return objects.filter((object) => !others.some((other) => object.includes(`/${other}-`)));
}

test.concurrent.for(EXAMPLE_NAMES)("%s deploys, answers, changes and is destroyed", async (name, context) => {
  // An example with no scenario fails here.
  const { scenario } = (await import(`./scenarios/${name}.ts`)) as { scenario: Scenario };
  const fixture = scenario.ownsRoot ? alone : shared;
  const example = new Example(name, fixture, context.onTestFinished, scenario.stack);
  context.onTestFailed(() => console.error(`The cluster's log ends:\n${fixture.lines.slice(-40).join("\n")}`));
  await scenario.prepare?.(example);

  await example.deploy();
  await scenario.call(example);

  scenario.change(example);
  await example.deploy();
  await scenario.callChanged(example);
  expect((await example.plan()).text).toContain("No changes. Your infrastructure matches the configuration.");

  expect(await objectsOf(fixture, name)).not.toEqual([]);
  await example.destroy();
  await eventually(async () => expect(await objectsOf(fixture, name)).toEqual([]));
});
