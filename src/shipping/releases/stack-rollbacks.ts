/** The Secret from which each plan of a stack learns which functions are rolled back. The stack's record owns it. */
import { isDeepStrictEqual } from "node:util";
import { listOf } from "../../base/name-list";
import { UserError } from "../../base/user-error";
import type { Cluster } from "../../cluster/api/client";
import type { ObjectRef } from "../../cluster/api/objects";
import { releaseKeyOf } from "../../cluster/deployed/releases";
import { type Rollback, type Rollbacks, ROLLBACKS_SUFFIX } from "../../contracts/rollbacks";

/** `edit` gets those that the stack has, and gives those that it is to have. */
export async function editRollbacks(
  cluster: Cluster,
  stackRecord: ObjectRef,
  edit: (rollbacks: Rollback[]) => Rollback[] | Promise<Rollback[]>,
): Promise<void> {
  const ref = { ...stackRecord, name: stackRecord.name + ROLLBACKS_SUFFIX };
  const found = await cluster.get("Secret", ref);
  const text = Buffer.from(found?.data?.rollbacks ?? "", "base64").toString();
  const before = Object.values(JSON.parse(text || "{}") as Rollbacks);
  const after = await edit(before);
  if (isDeepStrictEqual(before, after)) return;
  if (after.length === 0) return void (await cluster.delete("Secret", ref, found?.metadata));
  const { uid } = (await cluster.get("Secret", stackRecord))?.metadata ?? {};
  const ownerReferences = uid ? [{ apiVersion: "v1", kind: "Secret", name: stackRecord.name, uid }] : undefined;
  await cluster.overwriteSecret({
    metadata: { ...ref, ownerReferences, resourceVersion: found?.metadata.resourceVersion },
    stringData: { rollbacks: JSON.stringify(Object.fromEntries(after.map((each) => [each.key, each]))) },
  });
}

/** Forgets those whose function has gone or has had another release. Fails if the plan has used one for a new Function. */
export async function forgetEndedRollbacks(cluster: Cluster, stackRecord: ObjectRef): Promise<void> {
  const remade: string[] = [];
  await editRollbacks(cluster, stackRecord, async (rollbacks) => {
    const functions = await Promise.all(rollbacks.map((each) => cluster.get("Function", each)));
    return rollbacks.filter(({ name, uid, key }, index) => {
      const { metadata } = functions[index] ?? {};
      if (!metadata || metadata.deletionTimestamp || releaseKeyOf(metadata) !== key) return false;
      if (metadata.uid !== uid) remade.push(name);
      return metadata.uid === uid;
    });
  });
  if (remade.length === 0) return;
  throw new UserError(
    `${listOf(remade)}: the Function was deleted while it was rolled back, and its releases with it. Deploy again for the declared code.`,
  );
}
