/** Whether the cluster has what Terraform says it has written. */
import { isDeepStrictEqual } from "node:util";
import { UserError } from "../../base/user-error";
import type { Cluster } from "../../cluster/api/client";
import type { ObjectOf, Stored } from "../../cluster/api/objects";
import { TERRAFORM_MANAGER, type Written } from "../../contracts/step-inputs";
import type { Kind } from "../../fission/kinds";
import type { LiveObjects } from "../../shipping/live-objects";
import { includes } from "../../shipping/serving/templates";

function without(value: unknown, [key = "", ...rest]: readonly string[]): unknown {
  if (typeof value !== "object" || value === null || !(key in value)) return value;
  const { [key]: child, ...others } = value as Record<string, unknown>;
  return rest.length > 0 ? { ...others, [key]: without(child, rest) } : others;
}

/**
 * Fission drops defaults when it writes an object back, and a step may toggle one to wake a controller. A quantity may
 * be a number or text.
 */
function normalized(value: unknown): unknown {
  const isDefault = (key: string, item: unknown): boolean =>
    !item || JSON.stringify(item) === "{}" || (key === "allowedFunctionsPerContainer" && item === "single");
  return JSON.parse(JSON.stringify(value), (key, item: unknown) => {
    if (key && isDefault(key, item)) return undefined;
    return typeof item === "number" ? String(item) : item;
  });
}

type Sent = NonNullable<Written["object"]>;

async function matches(
  cluster: Cluster,
  found: Stored<Kind>,
  sent: Sent,
  computed: readonly string[],
): Promise<boolean> {
  const gistOf = ({ spec }: { spec: object }): unknown =>
    computed.reduce((rest, path) => without(rest, path.split(".")), { spec } as unknown);
  if (includes(gistOf(found), gistOf(sent))) return true;
  // The API server drops and respells some values, so it is asked what this write would make of the object.
  const options = { dryRun: true, fieldManager: TERRAFORM_MANAGER };
  const wanted = await cluster.apply(sent.kind, sent as ObjectOf<Kind>, options);
  const latest = (await cluster.get(sent.kind, sent.metadata)) ?? found;
  return isDeepStrictEqual(normalized(gistOf(wanted)), normalized(gistOf(latest)));
}

async function checkReferences(live: LiveObjects, path: string, fn: Stored<"Function">): Promise<void> {
  const references = { Package: fn.spec.package.packageref?.name, Environment: fn.spec.environment.name };
  for (const kind of ["Package", "Environment"] as const) {
    const [name, { namespace }] = [references[kind], fn.metadata];
    if (!name || (await live.has(kind, { name, namespace }))) continue;
    throw new UserError(`${path}: its ${kind} ${namespace}/${name} is not on the cluster, so no new pod could start.`);
  }
}

/** Returns the object as the cluster has it. */
export async function readBack(live: LiveObjects, { path, computed }: Written, sent: Sent): Promise<Stored<Kind>> {
  const { kind, metadata } = sent;
  const found = await live.find(kind, metadata);
  const subject = `${path}: the ${kind} ${metadata.namespace}/${metadata.name}`;
  const advice = "Nothing that the old one needs was deleted. Deploy again.";
  if (!found || found.metadata.deletionTimestamp) throw new UserError(`${subject} is not on the cluster. ${advice}`);
  if (!(await matches(live.cluster, found, sent, computed)))
    throw new UserError(`${subject} on the cluster is not what this deploy has written. ${advice}`);
  if (kind === "Function") await checkReferences(live, path, found as Stored<"Function">);
  return found;
}
