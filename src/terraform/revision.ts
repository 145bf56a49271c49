/** What makes Terraform replace an object that it would otherwise edit. */
import type { Construct } from "constructs";
import { Block, type Body } from "./block";
import { digest, Expression, hcl, isPlainObject, raw, type Text } from "./expression";

/**
 * A value that format 1 of the state did not have. A revision's digest sees `formerly` in its place, since a new
 * digest would replace users' objects when they upgrade. A later change of the value still makes a new revision.
 */
export class AddedValue extends Expression {
  constructor(
    value: Text,
    readonly formerly: string | undefined,
  ) {
    super(hcl`${value}`.toCode);
  }
}

function separate(content: unknown): { former: unknown; added: AddedValue[] } {
  const added: AddedValue[] = [];
  const visit = (value: unknown): unknown => {
    if (value instanceof AddedValue) return (added.push(value), value.formerly);
    if (Array.isArray(value)) return value.map(visit);
    if (!isPlainObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, visit(item)]));
  };
  return { former: visit(content), added };
}

interface WatchOptions {
  readonly when?: () => boolean;
  readonly dependsOn?: () => Body["dependsOn"];
}

/** For a resource's `replace_triggered_by`. Terraform acts when `value` changes, but not when the watch is new. */
export function addWatch(scope: Construct, value: () => unknown, { when, dependsOn }: WatchOptions = {}): Block {
  const body = (): Body => ({ arguments: { input: digest(value(), 16) }, dependsOn: dependsOn?.() });
  return new Block(scope, "Watch", "terraform_data", body, { when, wasReleased: false });
}

/** A revision's `input` is the time of the plan that made it. One from format 1 or 2 of the state has none. */
const BIRTH = { input: raw("plantimestamp()") };

/** A resource that gets a new id whenever `content` changes, even by a value that is unknown until the apply. */
export function addRevision(scope: Construct, content: () => unknown): Block {
  const added = (): AddedValue[] => separate(content()).added;
  const watch = addWatch(scope, added, { when: () => added().length > 0 });
  return new Block(scope, "Revision", "terraform_data", () => ({
    arguments: { ...BIRTH, triggers_replace: hcl`sensitive(${digest(separate(content()).former, 64)})` },
    lifecycle: { ignore_changes: ["input"], replace_triggered_by: watch.isDeclared ? [watch.address] : undefined },
  }));
}

/** A revision that only `watch` ends. It keeps the id, and so the name, that an object had while it was still revised. */
export function addLastingRevision(scope: Construct, watch?: Block): Block {
  return new Block(scope, "Revision", "terraform_data", () => ({
    arguments: BIRTH,
    lifecycle: { ignore_changes: ["input", "triggers_replace"], replace_triggered_by: watch && [watch.address] },
  }));
}
