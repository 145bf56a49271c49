/** How a resource takes an existing object from the Fission CLI or from the other applier, without deleting it. */
import type { Construct } from "constructs";
import { API_VERSION, type Kind } from "../../fission/kinds";
import { Block, type Body } from "../block";
import { hcl } from "../expression";
import { MOVED_FROM_PATH } from "../migrations/addresses";
import type { Target } from "../target";
import { APPLIERS } from "./appliers";
import type { Description } from "./description";
import { Naming } from "./identity";

export interface Receiver {
  readonly target: Target;
  readonly kind: Kind;
  readonly resource: Block;
}

/** The `import` and `removed` blocks for an object with a fixed name. */
export function handOver(
  { target, kind, resource }: Receiver,
  description: Description,
  provider?: string,
): Body["companions"] {
  const { name, namespace, adopted, enabled = true } = description;
  const { previousApplier } = target.options;
  const applier = APPLIERS[target.options.applier];
  const isImported = (previousApplier !== undefined && !applier.upserts) || adopted;
  const id = applier.importId({ apiVersion: API_VERSION, kind, name, namespace });
  const conditions = [isImported, enabled].filter((condition) => condition !== true);
  const for_each = conditions.length > 0 ? hcl`alltrue(${conditions}) ? toset(["0"]) : toset([])` : undefined;
  const to = enabled === true ? resource.address : `${resource.address}[0]`;
  return {
    import: isImported && enabled !== false ? [{ to, id, provider, for_each }] : undefined,
    removed: previousApplier && resource.forgetting(APPLIERS[previousApplier].resourceType),
  };
}

/** Orders the one deploy that switches appliers. Returns what the resource must wait for. */
export function addSwitch(scope: Construct, { target, kind, resource }: Receiver, naming: Naming): Block[] {
  const { applier, previousApplier } = target.options;
  if (!previousApplier) return [];
  const previous = APPLIERS[previousApplier];
  previous.prepare(target);
  // Terraform orders deletions by what a resource depended on, and an imported one has no past. This one is new.
  if (kind === "Function" && naming.isFixed && !APPLIERS[applier].upserts) {
    new Block(scope, "Moved", "terraform_data", () => ({ arguments: {}, dependsOn: [resource] }), MOVED_FROM_PATH);
  }
  if (naming.isFixed || !(naming.overlaps || kind === "Environment")) return [];
  // With no instances, and depended on, so that Terraform deletes the old applier's copy only after its users have moved.
  const withoutInstances = (): Body => {
    const body = previous.body(target, { apiVersion: API_VERSION, kind, metadata: { name: "none" }, spec: {} }, {});
    return { ...body, arguments: { ...body.arguments, count: 0 }, lifecycle: { create_before_destroy: true } };
  };
  return [
    new Block(scope, "Previous", previous.resourceType, withoutInstances, { ...MOVED_FROM_PATH, twin: resource }),
  ];
}
