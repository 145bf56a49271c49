import type { Condition, FissionStatus, StoredMetadata } from "../../cluster/api/objects";
import type { Kind } from "../../fission/kinds";
import type { Context } from "../context";
import { timestamp } from "../control-plane/objects";

/** By condition type. A condition with a `problem` is false. */
export type Verdicts = Record<string, { readonly reason: string; readonly problem?: string }>;

export function conditionsOf(verdicts: Verdicts, observedGeneration?: number): Condition[] {
  return Object.entries(verdicts).map(([type, { reason, problem }]) => {
    const status = problem === undefined ? "True" : "False";
    return { type, status, reason, message: problem ?? "", observedGeneration, lastTransitionTime: timestamp() };
  });
}

/** Writes the conditions if this release has them and they have changed. */
export async function reportConditions(
  { api, release }: Context,
  kind: Kind,
  { metadata, status }: { metadata: StoredMetadata; status?: FissionStatus },
  verdicts: Verdicts,
): Promise<void> {
  const conditions = conditionsOf(verdicts, metadata.generation);
  const gist = (list: Condition[] = []): string =>
    list.map(({ type, reason, observedGeneration }) => [type, reason, observedGeneration].join()).join();
  if (!release.has("conditions") || gist(conditions) === gist(status?.conditions)) return;
  await api.patch(kind, metadata, { status: { conditions, observedGeneration: metadata.generation } }, "status");
}
