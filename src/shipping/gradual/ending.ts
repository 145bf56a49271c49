/** Gives all calls back to the old code, after a gradual rollout has passed, failed or been interrupted. */
import { setTimeout as sleep } from "node:timers/promises";
import { ignoring } from "../../cluster/api/errors";
import type { Metadata, Stored } from "../../cluster/api/objects";
import { LiveFission } from "../../cluster/components/live-fission";
import type { Session } from "../../cluster/session";
import { LABELS } from "../../fission/labels";
import { splitOf, unsplit } from "../../fission/split-routes";
import { awaitColdStarts } from "../serving/cold-starts";
import { ROUTER_LAG_MS } from "../serving/routes";
import { awaitStoredCalls } from "../serving/stored-calls";

/** `isMeant` is asked with the name of each function that has a rollout, and with the metadata of a copy for it. */
export async function endRollouts(session: Session, isMeant: (name: string, copy: Metadata) => boolean): Promise<void> {
  const { cluster, namespace } = session;
  const nameOf = ({ labels }: Metadata): string => labels![LABELS.rollout]!;
  const copiesOf = async <K extends "Function" | "Environment">(kind: K): Promise<Stored<K>[]> =>
    (await cluster.list(kind, { namespace, labelSelector: LABELS.rollout })).filter(({ metadata }) =>
      isMeant(nameOf(metadata), metadata),
    );
  const [functions, environments, routes] = await Promise.all([
    copiesOf("Function"),
    copiesOf("Environment"),
    cluster.list("HTTPTrigger", { namespace }),
  ]);
  for (const { metadata, spec } of routes) {
    const share = splitOf(spec.functionref);
    if (!share || (share.percent > 0 && !functions.some((copy) => nameOf(copy.metadata) === share.name))) continue;
    const functionref = { ...unsplit(spec.functionref), functionweights: null };
    await cluster.patch("HTTPTrigger", metadata, { spec: { functionref } }).catch(ignoring("not-found"));
  }
  if (functions.length > 0) {
    await sleep(ROUTER_LAG_MS);
    const fission = await LiveFission.find(cluster, session);
    await awaitStoredCalls(session);
    await Promise.all(functions.map((copy) => awaitColdStarts(fission, copy)));
  }
  for (const { metadata } of functions) await cluster.delete("Function", metadata);
  for (const { metadata } of environments) await cluster.delete("Environment", metadata);
}
