/** The Secret from which each plan of a stack learns which functions are rolled back. The stack's record owns it. */
import { isDeepStrictEqual } from "node:util";
import { listOf } from "../../base/name-list";
import { UserError } from "../../base/user-error";
import type { Cluster } from "../../cluster/api/client";
import type { ObjectRef, Stored } from "../../cluster/api/objects";
import { releaseKeyOf } from "../../cluster/deployed/releases";
import { type Rollback, type Rollbacks, ROLLBACKS_SUFFIX } from "../../contracts/rollbacks";

const refOf = (stackRecord: ObjectRef): ObjectRef => ({ ...stackRecord, name: stackRecord.name + ROLLBACKS_SUFFIX });

function rollbacksIn(secret: Stored<"Secret"> | undefined): Rollbacks {
  return JSON.parse(Buffer.from(secret?.data?.rollbacks ?? "", "base64").toString() || "{}") as Rollbacks;
}

export async function readRollbacks(cluster: Cluster, stackRecord: ObjectRef): Promise<Rollbacks> {
  return rollbacksIn(await cluster.get("Secret", refOf(stackRecord)));
}

/** `edit` gets those that the stack has, and gives those that it is to have. */
export async function editRollbacks(
  cluster: Cluster,
  stackRecord: ObjectRef,
  edit: (rollbacks: Rollback[]) => Rollback[] | Promise<Rollback[]>,
): Promise<void> {
  const ref = refOf(stackRecord);
  const found = await cluster.get("Secret", ref);
  const before = Object.values(rollbacksIn(found));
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
