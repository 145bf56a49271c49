/** What each kind of step takes. The steps inside one are checked in their turn. */
import * as z from "zod";
import { keysOf } from "../../src/fission/workflows/paths";
import { LIMITS } from "../../src/fission/workflows/limits";
import { type Shape, strict } from "../checks/check";
import { reference } from "../checks/common-props";
import * as is from "../checks/schemas";
import {
  type CallStepOptions,
  type CatchOptions,
  type Choice,
  type ChoiceOptions,
  type Comparison,
  type FanOutOptions,
  type ResultOptions,
  type RetryOptions,
  Step,
  type StepDefinition,
  type StepOptions,
} from "../step";

/** Fission rounds to nine places, and JSON's numbers are exact up to here. */
const isComparable = (value: unknown): boolean =>
  typeof value === "number" && Math.abs(value) <= Number.MAX_SAFE_INTEGER && Number(value.toFixed(9)) === value;

const isSteps = (value: unknown): value is Step[] =>
  Array.isArray(value) && value.every((each) => each instanceof Step);
const steps = is.must("a list of Steps", isSteps);
export const someSteps = is.must("a list of at least one Step", (value) => isSteps(value) && value.length > 0);
export const seconds = is.literal(is.integer(1));

const name = is.literal(is.textThat("1 to 64 letters, digits, _ and -", (text) => /^[\w-]{1,64}$/.test(text)));
const path = is.literal(is.textThat(`a path to one place, as in "$.items[0]['unit price']"`, (text) => !!keysOf(text)));
const number = is.literal(is.must("a number with at most 9 decimals", isComparable));
const isScalar = (value: unknown): boolean =>
  value === null || ["string", "boolean"].includes(typeof value) || isComparable(value);

export const comparison = strict<Comparison>({
  path,
  equals: is.must("a string, true, false, null or a number with at most 9 decimals", isScalar).optional(),
  greaterThan: number.optional(),
  lessThan: number.optional(),
  exists: is.flag.optional(),
});

const stepShape: Shape<StepOptions> = { name: name.optional() };
const resultShape: Shape<ResultOptions> = {
  ...stepShape,
  ...{ input: path.optional(), result: path.optional(), output: path.optional() },
  catch: is.listOf(strict<CatchOptions>({ error: is.text.optional(), result: path.optional(), steps })).optional(),
};
const retry = strict<RetryOptions>({
  attempts: is.literal(is.integer(1, LIMITS.attempts)).optional(),
  backoffSeconds: seconds.optional(),
  maxBackoffSeconds: seconds.optional(),
});
const plain = strict<StepOptions>(stepShape);
const fanOut = strict<FanOutOptions>({ ...resultShape, maxConcurrency: is.integer(1).optional() });
const when = is.must(
  "a comparison, or a list of them",
  (value) => [value].flat().length > 0 && typeof value === "object",
);

export const STEP_SCHEMAS: Record<StepDefinition["type"], z.ZodType> = {
  call: z.object({
    function: reference("Function"),
    options: strict<CallStepOptions>({ ...resultShape, retry: retry.optional(), timeoutSeconds: seconds.optional() }),
  }),
  wait: z.object({ seconds, options: plain }),
  choice: z.object({
    choices: is.filledListOf(strict<Choice>({ when, steps })),
    options: strict<ChoiceOptions>({ ...stepShape, otherwise: steps.optional() }),
  }),
  parallel: z.object({ branches: z.array(someSteps).min(1), options: fanOut }),
  map: z.object({ items: path, steps: someSteps, options: fanOut }),
  fail: z.object({ options: plain }),
  succeed: z.object({ options: plain }),
  goTo: z.object({ target: name }),
};
