/** A choice's comparisons, as Fission's. */
import type { Construct } from "constructs";
import type { Comparison as Test, Rule } from "../../src/fission/workflows/spec";
import { check } from "../checks/check";
import { fail } from "../checks/errors";
import type { Choice, Comparison } from "../step";
import { comparison } from "./step-schemas";

/** Every number in a document is below it. */
const HUGE = "1e309";

/** With no exponent, which a quantity would round. */
const quantity = (value: number): string =>
  Number.isInteger(value) ? String(value) : value.toFixed(9).replace(/0+$/, "");

function testsOf({ path: variable, equals, greaterThan, lessThan, exists }: Comparison): Test[] {
  if (exists !== undefined) return [{ variable, isPresent: exists }];
  if (lessThan !== undefined) return [{ variable, numericLessThan: quantity(lessThan) }];
  // Fission takes a string, or null, for greater than any number. It takes neither for less.
  if (greaterThan !== undefined)
    return [
      { variable, numericGreaterThan: quantity(greaterThan) },
      { variable, numericLessThan: HUGE },
    ];
  if (typeof equals === "number") return [{ variable, numericEquals: quantity(equals) }];
  if (typeof equals === "string") return [{ variable, stringEquals: equals }];
  return [equals === null ? { variable, isNull: true } : { variable, booleanEquals: equals }];
}

export function ruleOf(owner: Construct, { when }: Choice, place: string): Omit<Rule, "next"> {
  const tests = [when].flat().flatMap((each) => {
    check(owner, comparison, each, place);
    if (Object.values(each).filter((value) => value !== undefined).length !== 2)
      fail(owner, `${place} needs exactly one of equals, greaterThan, lessThan and exists. For several, give a list.`);
    return testsOf(each);
  });
  return tests.length > 1 ? { and: tests } : tests[0]!;
}
