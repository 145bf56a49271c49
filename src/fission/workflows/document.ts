/** What a Workflow's states make of the document that passes through them. */
import { quantityValue } from "../quantities";
import { read, written } from "./paths";
import { type Comparison, ERRORS, type Rule, type State } from "./spec";

export interface Failure {
  readonly errorType: string;
  readonly cause: unknown;
}

export const inputOf = ({ inputPath }: State, document: unknown): unknown => read(document, inputPath) ?? null;

export function outputOf({ resultPath = "$", outputPath }: State, document: unknown, result: unknown): unknown {
  return read(written(document, resultPath, result), outputPath) ?? null;
}

export function isRetried({ errorType }: Failure, attempt: number, { maxAttempts = 1 }: State["retry"] = {}): boolean {
  return (errorType === ERRORS.function || errorType === ERRORS.timeout) && attempt < maxAttempts;
}

/** Where the run goes on after `failure`, and with what. Undefined if the state does not catch it. */
export function caught(
  state: State,
  document: unknown,
  failure: Failure,
): { next: string; document: unknown } | undefined {
  const route = state.catch?.find(({ errorType }) => errorType === failure.errorType || errorType === ERRORS.all);
  return route && { next: route.next, document: written(document, route.resultPath ?? "$", failure) };
}

function holds(comparison: Comparison, document: unknown): boolean {
  const { isPresent, isNull, stringEquals, booleanEquals, numericEquals, numericGreaterThan, numericLessThan } =
    comparison;
  const value = read(document, comparison.variable);
  if (isPresent !== undefined) return (value !== undefined) === isPresent;
  if (isNull !== undefined) return (value === null) === isNull;
  if (value === undefined) return false;
  // Fission takes what is no number for greater than any.
  if (numericGreaterThan !== undefined) return typeof value !== "number" || value > quantityValue(numericGreaterThan);
  if (numericLessThan !== undefined) return typeof value === "number" && value < quantityValue(numericLessThan);
  return value === (stringEquals ?? booleanEquals ?? quantityValue(numericEquals));
}

/** The state that a Choice leads to, if any. */
export function choiceOf({ choices = [], default: otherwise }: State, document: unknown): string | undefined {
  const test = (comparison: Comparison): boolean => holds(comparison, document);
  const matches = ({ and, or, not, ...own }: Rule): boolean =>
    and?.every(test) ?? or?.some(test) ?? (not ? !test(not) : test(own));
  return choices.find(matches)?.next ?? otherwise;
}
