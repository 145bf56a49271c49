/** The schemas that props share. Each lets a token pass unless it is a `literal`: Terraform knows its value later. */
import * as z from "zod";
import { NAME_LIMIT } from "../../src/fission/limits";
import { isDnsLabel, isDnsName, isLabelValue, isQualifiedName } from "../../src/fission/names";
import { millicores } from "../../src/fission/quantities";
import { isDynamic, isToken } from "../../src/terraform/expression";

/** `problem` completes "it ...", or gives undefined for a good value. */
export function rule(problem: (value: unknown) => string | undefined): z.ZodType {
  return z.custom((value) => problem(value) === undefined, { error: (issue) => problem(issue.input) });
}

export function must(expectation: string, isValid: (value: unknown) => boolean): z.ZodType {
  return rule((value) => (isValid(value) ? undefined : `must be ${expectation}.`));
}

export function textThat(expectation: string, isValid: (text: string) => boolean): z.ZodType {
  return must(expectation, (value) => typeof value === "string" && (isToken(value) || isValid(value)));
}

/** For a value that the synth itself needs. */
export function literal(schema: z.ZodType): z.ZodType {
  return schema.pipe(must("known at synth, and not a Terraform token", (value) => !isDynamic(value)));
}

export function integer(minimum: number, maximum: number = 2 ** 31 - 1): z.ZodType {
  const range = maximum === 2 ** 31 - 1 ? `of ${minimum} or more` : `from ${minimum} to ${maximum}`;
  const isInRange = (value: number): boolean => Number.isInteger(value) && value >= minimum && value <= maximum;
  return must(`a whole number ${range}`, (value) => typeof value === "number" && (isToken(value) || isInRange(value)));
}

export function oneOf(choices: readonly string[]): z.ZodType {
  return textThat(`one of ${choices.map((choice) => `"${choice}"`).join(", ")}`, (value) => choices.includes(value));
}

export function listOf(item: z.ZodType): z.ZodType {
  const isDistinct = (items: unknown[]): boolean => new Set(items).size === items.length;
  return z.array(item, "must be an array.").refine(isDistinct, "must not hold the same item twice.");
}

export function filledListOf(item: z.ZodType): z.ZodType {
  return must("an array of one item or more", (value) => Array.isArray(value) && value.length > 0).pipe(listOf(item));
}

export function mapOf(key: string, isValidKey: (key: string) => boolean, value: z.ZodType): z.ZodType {
  return z.record(z.string().refine(isValidKey, `must be ${key}, and known at synth.`), value, "must be an object.");
}

/** `true` for the defaults, or an object of options. */
export function flagOr(options: z.ZodType): z.ZodType {
  return z.preprocess((value) => (typeof value === "boolean" ? {} : value), options);
}

export function dnsLabel(limit: number = NAME_LIMIT): z.ZodType {
  const form = `at most ${limit} lower-case letters, digits and hyphens, with no hyphen at either end`;
  return textThat(form, (value) => isDnsLabel(value, limit));
}

const JSON_DEPTH_LIMIT = 32;

function isJson(value: unknown, depth: number): boolean {
  if (value === null || typeof value === "string" || typeof value === "boolean") return true;
  if (typeof value !== "object") return Number.isFinite(value);
  if (isToken(value)) return true;
  const isPlain = Array.isArray(value) || [Object.prototype, null].includes(Object.getPrototypeOf(value) as object);
  return isPlain && depth > 0 && Object.values(value).every((item) => item === undefined || isJson(item, depth - 1));
}

export const json = must(`plain JSON, nested at most ${JSON_DEPTH_LIMIT} deep`, (value) =>
  isJson(value, JSON_DEPTH_LIMIT),
);
export const jsonObject = must(
  "an object",
  (value) => typeof value === "object" && value !== null && !Array.isArray(value),
).pipe(json);
/** Server-side apply reads a manifest as YAML, which changes or refuses these. A variable cannot hold NUL either. */
export const anyText = textThat(
  "a string without NUL, U+007F to U+009F, U+FFFE or U+FFFF, which cannot reach a pod. Encode it, as in base64",
  (value) => !/[\0\x7f-\x9f\ufffe\uffff]/.test(value),
);
export const text = textThat("a string that is not empty", (value) => value.trim() !== "");
export const word = textThat("a string with no spaces", (value) => /^\S+$/.test(value));
export const flag = must("true or false", (value) => typeof value === "boolean");
export const hostName = textThat('a lower-case host name with no scheme or port, as in "api.example.com"', isDnsName);
export const httpUrl = textThat(
  "an http:// or https:// URL",
  (value) => /^https?:\/\//.test(value) && URL.canParse(value),
);
export const textMap = mapOf("a string", (key) => !isToken({ [key]: "" }), anyText);

export const isHeaderName = (name: string): boolean => /^[\w!#$%&'*+.^`|~-]+$/.test(name);
export const headers = mapOf(
  "a header's name",
  isHeaderName,
  textThat("printable ASCII on one line", (value) => /^[ -~\t]*$/.test(value)),
);

const QUALIFIED = 'a name such as "team" or "example.com/team"';
const labelValue = textThat("at most 63 letters, digits, -, _ and ., with a letter or digit at each end", isLabelValue);
export const labels = mapOf(QUALIFIED, isQualifiedName, labelValue);
export const annotations = mapOf(QUALIFIED, isQualifiedName, anyText);

export function variablesOf(value: z.ZodType): z.ZodType {
  return mapOf('a variable name such as "DATABASE_URL"', (key) => /^[A-Za-z_][\w.-]*$/.test(key), value);
}
export const variables = variablesOf(anyText);

export const memoryMb = integer(1);
export const cpu = must(
  'a number of cores such as 0.25, or a string such as "250m"',
  (value) =>
    (typeof value === "number" || typeof value === "string") && (isToken(value) || millicores(value) !== undefined),
);
