import type { Cluster } from "../cluster/client";
import { STACK_ANNOTATION } from "../fission/labels";
import type { Claim, ClaimsInput } from "../step-inputs";
import { UserError } from "../user-error";
import { prepareAdoption } from "./adoption";

/** Fails if the stack would take over another stack's object, or add a route for requests that another's serves. */
export async function checkClaims(cluster: Cluster, input: ClaimsInput): Promise<void> {
  const { stack, objects, rivalries, adoptions } = input;
  /** Empty for an object that names no stack, and undefined if there is no such object. */
  const ownerOf = async (claim: Claim): Promise<string | undefined> => {
    const live = await cluster.get(claim.kind, claim);
    return live && (live.metadata.annotations?.[STACK_ANNOTATION] ?? "");
  };
  const takeovers = objects.map(async (claim) => {
    const owner = await ownerOf(claim);
    if (!owner || owner === stack) return [];
    const id = `${claim.namespace}/${claim.name}`;
    return `${claim.path}: the ${claim.kind} ${id} belongs to the stack "${owner}". Choose another name, or take it over with .adopt("${id}").`;
  });
  const clashes = rivalries.map(async ({ own, rival, rivalStack }) => {
    const [owner, rivalOwner] = await Promise.all([ownerOf(own), ownerOf(rival)]);
    // A route that is there already does no new harm.
    if (owner !== undefined || (rivalOwner !== rivalStack && rivalOwner !== "")) return [];
    return `${own.path}: ${rival.path} serves the same requests on this cluster. Change a path, a method or a host.`;
  });
  const problems = (await Promise.all([...takeovers, ...clashes])).flat();
  if (problems.length > 0) throw new UserError(problems.join("\n"));
  await Promise.all(adoptions.map((adoption) => prepareAdoption(cluster, stack, adoption)));
}
