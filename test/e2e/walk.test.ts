import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { CliProject } from "../support/cli-project";
import { inventory } from "../support/inventory";
import { useFission } from "../support/scenario";
import { eventually } from "../local/fixture";
import { Faults } from "../walk/faults";
import { Dice } from "../walk/shape";
import { Walk } from "../walk/walk";

const fixture = useFission();
// The first two steps of this seed cut gradual rollouts short.
const { CDKTF_FISSION_TEST_SEED: seed = 187_135, CDKTF_FISSION_TEST_STEPS: steps } = process.env;

test("the fault walk finds no failed call, no untruthful deploy and nothing left over", async () => {
  const id = `walk-${randomBytes(2).toString("hex")}`;
  const faults = await new Faults(fixture, id).start();
  const project = new CliProject(fixture, id, { hasResidentProviders: false });
  project.kubeconfigPath = faults.kubeconfigPath;
  const log = (line: string) => void (steps && process.stderr.write(`${line}\n`));
  const walk = new Walk(fixture, project, faults, new Dice(Number(seed)), log);
  await walk.take(Number(steps ?? 2)).finally(() => log(JSON.stringify(walk.counts)));
  await project.output("destroy", "--auto-approve");
  await eventually(async () => expect(await inventory(fixture.api, `${id}-`)).toEqual([]));
  expect(await inventory(fixture.api, `cdktf-fission-${id}`)).toEqual([]);
}, 86_400_000);
