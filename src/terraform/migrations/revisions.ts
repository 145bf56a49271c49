/** What keeps an upgrade from giving users' objects new names. */
import type { Block } from "../block";
import { Expression, hcl, isPlainObject, type Text } from "../expression";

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

/** `content` as format 1 had it, and the values that have been added since. */
export function separate(content: unknown): { former: unknown; added: AddedValue[] } {
  const added: AddedValue[] = [];
  const visit = (value: unknown): unknown => {
    if (value instanceof AddedValue) return (added.push(value), value.formerly);
    if (Array.isArray(value)) return value.map(visit);
    if (!isPlainObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, visit(item)]));
  };
  return { former: visit(content), added };
}

/** Whether a state of format 1 or 2 has made the revision. Those noted no time in it. */
export function isFromEarlierFormat(revision: Block): Expression {
  return hcl`${revision.at(".input")} == null`;
}
