/** What any block can know of the deploy that it is part of. `records.ts` declares these. */
import type { BookkeepingRole } from "../../contracts/bookkeeping";
import { type Expression, hcl, raw } from "../expression";
import { ownAlias } from "../own-providers";
import type { Target } from "../target";

/** Those that are no resources, which the tools need not know. */
type Helper = "stamp" | "journal" | "rollbacks" | "imported" | `${string}-place` | `${"left" | "imported"}-${number}`;

/** The name of a block that a stack has once for each cluster. */
export function nameFor(target: Target, word: BookkeepingRole | Helper): string {
  return `${word}-${ownAlias(target)}`;
}

const localFor = (target: Target, word: BookkeepingRole | Helper): Expression => raw(`local.${nameFor(target, word)}`);

/** Tells this state from any other that has a stack of the same id. */
export function stateIdOf(target: Target): Expression {
  return localFor(target, "state");
}

/** Steady while each deploy ends, and new in every plan after one that did not. */
export function deployStampOf(target: Target): Expression {
  return localFor(target, "stamp");
}

/** The stack's `Rollbacks`. */
export function rollbacksOf(target: Target): Expression {
  return localFor(target, "rollbacks");
}

/** The stamp of the first deploy that ended with this revision, and until then the present one. */
export function saltOf(target: Target, revisionId: Expression): Expression {
  return hcl`lookup(${localFor(target, "salts")}, ${revisionId}, ${deployStampOf(target)})`;
}
