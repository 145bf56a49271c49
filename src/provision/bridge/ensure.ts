import { ignoring } from "../../cluster/api/errors";
import type { ObjectOf, Stored } from "../../cluster/api/objects";
import type { Kind } from "../../fission/kinds";
import type { LiveObjects } from "../../shipping/live-objects";
import type { Journal } from "../journal";

/** Creates a copy that goes with the stack, or finds the one that an earlier try has made. */
export async function ensureCopy<K extends Kind>(
  live: LiveObjects,
  journal: Journal,
  kind: K,
  object: ObjectOf<K>,
): Promise<Stored<K>> {
  const { cluster } = live;
  const namespace = object.metadata.namespace!;
  const ownerReferences = await live.once(["owners", namespace], () => journal.ownersIn(namespace));
  const metadata = { ...object.metadata, ownerReferences };
  return (
    (await cluster.create(kind, { ...object, metadata }).catch(ignoring("conflict"))) ??
    (await cluster.get(kind, metadata))!
  );
}
