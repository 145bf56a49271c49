import { ignoring } from "../../cluster/api/errors";
import { download } from "../../cluster/components/storage";
import type { Session } from "../../cluster/session";
import { storageId } from "../../fission/components/services";
import { isPrivateRoute } from "../../fission/events/private-urls";
import { factsOf, kindsWhere } from "../../fission/kinds";
import { LABELS } from "../../fission/labels";
import type { Notes } from "../found";
import { Inventory } from "../inventory";
import { tidy } from "../tidy";

/** It only reads, and reads no Secret but the one that signs a download. */
export async function readNamespace(session: Session, notes: Notes): Promise<Inventory> {
  const { cluster, namespace } = session;
  const inventory = new Inventory(notes, async ({ url = "" }) => {
    const id = storageId(url);
    return id ? download(cluster, id, session) : undefined;
  });
  // A function that is rolled back runs a kept copy, and needs it.
  const functions = await cluster.list("Function", { namespace });
  const used = functions.map(({ spec }) => spec.package.packageref?.name);
  const labelSelector = `!${LABELS.releaseOf},!${LABELS.rollout},!${LABELS.keeperOf}`;
  for (const kind of kindsWhere(({ isClusterScoped, writtenBy }) => !isClusterScoped && writtenBy !== "Fission")) {
    const listing = cluster.list(kind, { namespace, labelSelector });
    for (const stored of (await (factsOf(kind).since ? listing.catch(ignoring("no-fission")) : listing)) ?? []) {
      if (stored.metadata.ownerReferences?.some((owner) => owner.kind === "FunctionVersion")) continue;
      if (stored.metadata.labels?.[LABELS.keptCode] && !used.includes(stored.metadata.name)) continue;
      const object = tidy(kind, stored, namespace, notes);
      if (isPrivateRoute(object.spec as object))
        notes.about(object)("lost", undefined, "It is a private route of another stack");
      else inventory.add(object);
    }
  }
  return inventory;
}
