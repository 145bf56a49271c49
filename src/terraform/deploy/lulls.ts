/** A renamed schedule and its copy both exist for a moment, so it is written when the copy is not about to run. */
import { digest } from "../expression";
import { provisioner } from "../steps/provisioner";
import type { Steps } from "./batch";
import { type Member, namesOf } from "./members";
import { dependenciesOf, type Needs, waitFor } from "./needs";
import { deployStampOf, nameFor } from "./references";
import type { Waves } from "./waves";

/** Adds a step before the schedules of each of `groups`, after its other moves, and one beside them. Returns the addresses. */
export function addLulls(
  maker: Steps,
  needs: Needs,
  members: readonly Member[],
  { groups, mark }: Pick<Waves, "groups" | "mark">,
): string[] {
  const { target, add, deployer, whenUnable } = maker;
  if (!members.some(({ kind }) => kind === "TimeTrigger")) return [];
  // One of these would force `create_before_destroy` on the whole group.
  const forced = needs.createdFirst();
  const steps: string[] = [];
  for (const group of groups.map((moves) => new Set(moves))) {
    const moves = members.filter(({ resource }) => group.has(resource.address));
    const schedules = moves.filter(({ kind, resource }) => kind === "TimeTrigger" && !forced.has(resource.address));
    if (schedules.length === 0) continue;
    const blocks = schedules.map(({ resource }) => needs.blocks.get(resource.address)!);
    const functions = moves.filter(({ verification }) => verification).map(({ resource }) => resource.address);
    // The checks and Jobs that the group waits for are among what all of these do.
    const gates = blocks.map(dependenciesOf).reduce((common, next) => common.filter((need) => next.includes(need)));
    const names = namesOf(schedules);
    const suffix = steps.length > 0 ? `-${steps.length / 2 + 1}` : "";
    const addStep = (role: "lull" | "handover", after: readonly string[]): string => {
      const step = add.resource("terraform_data", nameFor(target, role) + mark + suffix, {
        triggers_replace: [digest(names, 16), deployStampOf(target)],
        depends_on: [...new Set(after)],
        provisioner: provisioner(target, role, { state: deployer.state, schedules: names }, whenUnable),
      });
      maker.describe(role, step);
      return step;
    };
    const lull = addStep("lull", [...functions, ...gates, ...steps.slice(-1)]);
    for (const block of blocks) waitFor(block, lull);
    steps.push(lull, addStep("handover", [lull]));
  }
  return steps;
}
