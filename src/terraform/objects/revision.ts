/** What makes Terraform replace an object that it would otherwise edit. */
import type { Construct } from "constructs";
import { Block, type Body } from "../block";
import { digest, hcl, raw } from "../expression";
import { MOVED_FROM_PATH } from "../migrations/addresses";
import { type AddedValue, separate } from "../migrations/revisions";

interface WatchOptions {
  readonly id?: string;
  readonly when?: () => boolean;
  readonly dependsOn?: () => Body["dependsOn"];
}

/** For a resource's `replace_triggered_by`. Terraform acts when `value` changes, but not when the watch is new. */
export function addWatch(
  scope: Construct,
  value: () => unknown,
  { id = "Watch", when, dependsOn }: WatchOptions = {},
): Block {
  const body = (): Body => ({ arguments: { input: digest(value(), 16) }, dependsOn: dependsOn?.() });
  return new Block(scope, id, "terraform_data", body, { when });
}

/** A revision's `input` is the time of the plan that made it. */
const BIRTH = { input: raw("plantimestamp()") };

/** A resource that gets a new id whenever `content` changes, even by a value that is unknown until the apply. */
export function addRevision(scope: Construct, content: () => unknown): Block {
  const added = (): AddedValue[] => separate(content()).added;
  const watch = addWatch(scope, added, { when: () => added().length > 0 });
  return new Block(
    scope,
    "Revision",
    "terraform_data",
    () => ({
      arguments: { ...BIRTH, triggers_replace: hcl`sensitive(${digest(separate(content()).former, 64)})` },
      lifecycle: { ignore_changes: ["input"], replace_triggered_by: watch.isDeclared ? [watch.address] : undefined },
    }),
    MOVED_FROM_PATH,
  );
}

/** A revision that only `watch` ends. It keeps the id, and so the name, that an object had while it was still replaced. */
export function addSteadyRevision(scope: Construct, watches: readonly Block[]): Block {
  return new Block(
    scope,
    "Revision",
    "terraform_data",
    () => ({
      arguments: BIRTH,
      lifecycle: {
        ignore_changes: ["input", "triggers_replace"],
        replace_triggered_by: watches.length > 0 ? watches.map(({ address }) => address) : undefined,
      },
    }),
    MOVED_FROM_PATH,
  );
}
