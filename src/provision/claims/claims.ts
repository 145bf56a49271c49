import { UserError } from "../../base/user-error";
import type { Cluster } from "../../cluster/api/client";
import type { Claim, ClaimsInput } from "../../contracts/step-inputs";
import { STACK_ANNOTATION, STATE_ANNOTATION } from "../../fission/labels";
import { prepareAdoption } from "./adoption";
import { settleSchedules } from "../bridge/schedules";
import { bypasses } from "./bypasses";
import { missingFeatures } from "./features";
import { shadowedRoutes } from "./shadows";
import { strangersOf } from "./strangers";
import { LiveObjects } from "../../shipping/live-objects";

/** Fails if the stack would take over another stack's object, clash with another's route, or lacks a feature. */
export async function checkClaims(cluster: Cluster, input: ClaimsInput): Promise<void> {
  const { stack, state, objects, rivalries, adoptions } = input;
  // This step comes first, and a deploy that was killed may have left the copy of a schedule paused.
  await settleSchedules(cluster, { state, schedules: objects.filter(({ kind }) => kind === "TimeTrigger") });
  const live = new LiveObjects(cluster);
  /** Empty for an object that names no stack, and undefined if there is no such object. */
  const ownerOf = async (claim: Claim, annotation = STACK_ANNOTATION): Promise<string | undefined> => {
    const found = await live.find(claim.kind, claim);
    return found && (found.metadata.annotations?.[annotation] ?? "");
  };
  const takeovers = objects.map(async (claim) => {
    const [owner, ownerState] = [await ownerOf(claim), await ownerOf(claim, STATE_ANNOTATION)];
    if (!owner || (owner === stack && (!ownerState || ownerState === state))) return [];
    const id = `${claim.namespace}/${claim.name}`;
    const whose = owner === stack ? `the stack "${owner}" of another workspace, app or state` : `the stack "${owner}"`;
    return `${claim.path}: the ${claim.kind} ${id} belongs to ${whose}. Choose another name, or take it over with .adopt("${id}").`;
  });
  const clashes = rivalries.map(async ({ own, rival, rivalStack }) => {
    const [owner, rivalOwner] = await Promise.all([ownerOf(own), ownerOf(rival)]);
    // A route that is there already does no new harm.
    if (owner !== undefined || (rivalOwner !== rivalStack && rivalOwner !== "")) return [];
    return `${own.path}: ${rival.path} serves the same requests on this cluster. Change a path, a method or a host.`;
  });
  const problems = (
    await Promise.all([
      ...takeovers,
      ...clashes,
      missingFeatures(cluster, input.features),
      strangersOf(cluster, input).then((routes) => [...shadowedRoutes(input, routes), ...bypasses(input, routes)]),
    ])
  ).flat();
  if (problems.length > 0) throw new UserError(problems.join("\n"));
  await Promise.all(adoptions.map((adoption) => prepareAdoption(cluster, stack, adoption)));
}
