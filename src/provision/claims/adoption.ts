/**
 * Server-side apply removes a field only when its last manager stops sending it. So for an adopted object Terraform
 * must be the only manager of what it sends, and no manager of what is to stay.
 */
import type { Cluster } from "../../cluster/api/client";
import type { Stored } from "../../cluster/api/objects";
import { type Adoption, TERRAFORM_MANAGER } from "../../contracts/step-inputs";
import { executorOf } from "../../fission/components/workloads";
import { API_VERSION } from "../../fission/kinds";
import { STACK_ANNOTATION } from "../../fission/labels";

/** A manager's fields, as a tree of keys such as `f:spec`. */
interface Fields {
  [key: string]: Fields | undefined;
}

interface Manager {
  readonly manager?: string;
  readonly operation?: string;
  readonly subresource?: string;
  readonly fieldsV1?: Fields;
}

const TERRAFORM = { manager: TERRAFORM_MANAGER, operation: "Apply", apiVersion: API_VERSION, fieldsType: "FieldsV1" };

function without(fields: Fields, [key, ...rest]: readonly string[]): Fields {
  const child = fields[`f:${key}`];
  const kept = child && rest.length > 0 ? without(child, rest) : {};
  return { ...fields, [`f:${key}`]: Object.values(kept).some(Boolean) ? kept : undefined };
}

/** For an object that another tool has managed until now. Terraform gets the items of each list that it replaces. */
function takenOver(managers: readonly Manager[], { lists }: Adoption): Manager[] {
  const itemsOf = (key: string): unknown[] =>
    managers.map(({ fieldsV1 }) => fieldsV1?.["f:spec"]?.[key]).filter(Boolean);
  const taken = lists.map((list) => `f:${list}`).filter((key) => itemsOf(key).length > 0);
  const fieldsV1 = {
    // With no field at all the entry would go, and the next apply would find a manager for everything.
    "f:metadata": { "f:annotations": { [`f:${STACK_ANNOTATION}`]: {} } },
    ...(taken.length > 0 && {
      "f:spec": Object.fromEntries(taken.map((key) => [key, Object.assign({}, ...itemsOf(key)) as Fields])),
    }),
  };
  return [{ ...TERRAFORM, fieldsV1 }, ...managers.filter(({ subresource }) => subresource)];
}

function withKeptFields(managers: readonly Manager[], { kept }: Adoption): Manager[] {
  return managers.map((entry) => {
    if (entry.manager !== TERRAFORM_MANAGER || entry.operation !== "Apply") return entry;
    const fieldsV1 = kept.reduce((rest, path) => without(rest, ["spec", ...path.split(".")]), entry.fieldsV1 ?? {});
    return { ...entry, fieldsV1 };
  });
}

export async function prepareAdoption(cluster: Cluster, stack: string, adoption: Adoption): Promise<void> {
  const { kind, scale } = adoption;
  let live = await cluster.get(kind, adoption);
  if (!live) return;
  // A pool ignores these, and Fission refuses a Deployment with the pool's zeros.
  if (scale && executorOf(live as Stored<"Function">) === "poolmgr")
    live = await cluster.patch(kind, adoption, { spec: { InvokeStrategy: { ExecutionStrategy: scale } } });
  const managers = (live.metadata.managedFields ?? []) as Manager[];
  const isOurs = live.metadata.annotations?.[STACK_ANNOTATION] === stack;
  const managedFields = (isOurs ? withKeptFields : takenOver)(managers, adoption);
  if (JSON.stringify(managedFields) !== JSON.stringify(managers))
    await cluster.patch(kind, adoption, { metadata: { managedFields } });
}
