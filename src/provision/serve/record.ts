/** The part of the `serve` step that records releases. */
import fs from "node:fs";
import type { Stored } from "../../cluster/api/objects";
import { DESCRIPTION_FILE, type StackDescription } from "../../contracts/stack-description";
import { type Batch, PARTIAL_VARIABLE, type Written } from "../../contracts/step-inputs";
import type { LiveObjects } from "../../shipping/live-objects";
import { commitHere, deployerOf } from "../../shipping/releases/origin";
import { type Recorded, recordReleases } from "../../shipping/releases/recorder";
import type { Journal } from "../journal";

/** By the path of a function's construct. They would be too large for a step's input. */
function readListings(): Map<string, string | undefined> {
  if (!fs.existsSync(DESCRIPTION_FILE)) return new Map();
  const { packages } = JSON.parse(fs.readFileSync(DESCRIPTION_FILE, "utf8")) as StackDescription;
  return new Map(packages.flatMap(({ users, listing }) => users.map((user) => [user, listing] as const)));
}

/** `deploy --changed` leaves out a pooled function when only its Environment has changed. */
async function leftOut(live: LiveObjects, journal: Journal, items: readonly Written[]): Promise<Recorded[]> {
  if (!(PARTIAL_VARIABLE in process.env)) return [];
  const objects = items.flatMap(({ object }) => object ?? []);
  const users = objects
    .filter(({ kind }) => kind === "Environment")
    .map(async ({ metadata: { name, namespace } }) =>
      (await live.list("Function", namespace)).filter(
        ({ metadata, spec }) =>
          spec.environment.name === name &&
          journal.isOwn(metadata) &&
          !objects.some((each) => each.kind === "Function" && each.metadata.name === metadata.name),
      ),
    );
  return (await Promise.all(users)).flat().map((fn) => ({ fn }));
}

/** `changed` are the functions that have been written since the last deploy ended. */
export async function record(
  live: LiveObjects,
  journal: Journal,
  input: Batch<Written>,
  changed: readonly (readonly [Written, Stored<"Function">])[],
): Promise<void> {
  const listings = changed.length > 0 ? readListings() : undefined;
  const declared = changed.map(([{ path, whenUnable, release }, fn]): Recorded => {
    const common = { files: listings?.get(path), isVerified: whenUnable !== "skip", stackRecord: input.record };
    return { fn, declaration: release && { ...release, ...common } };
  });
  const others = await leftOut(live, journal, Object.values(input.items));
  await recordReleases(live, [...declared, ...others], async () => {
    const [deployer, commit] = await Promise.all([deployerOf(live.cluster), commitHere()]);
    return { deployer, commit };
  });
}
