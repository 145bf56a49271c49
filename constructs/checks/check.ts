/** Checks props with zod, and words each problem as the bad value and its fix. */
import { inspect } from "node:util";
import { Construct } from "constructs";
import * as z from "zod";
import { toDotPath } from "zod/v4/core";
import { isToken } from "../../src/terraform/expression";
import { fail } from "./errors";

/** A schema for every prop of `Props`, so that none can be declared and left unchecked. */
export type Shape<Props> = { readonly [Key in keyof Required<Props>]: z.ZodType };

/** Values under these props stay out of messages. */
const SECRET_PROPS: readonly PropertyKey[] = ["secretEnv", "payload", "headers", "body"];

function show(value: unknown): string {
  if (Construct.isConstruct(value)) return `the construct ${value.node.path}`;
  if (typeof value === "string") return JSON.stringify(value.length > 100 ? `${value.slice(0, 100)}...` : value);
  return inspect(value, { depth: 0, breakLength: Infinity, maxArrayLength: 5, maxStringLength: 40 });
}

function suggest(unknown: string, known: readonly string[]): string {
  const typed = unknown.toLowerCase();
  const resembles = (name: string): boolean => name.startsWith(typed.slice(0, 4)) || typed.includes(name);
  const likely = known.filter((name) => resembles(name.toLowerCase()));
  return likely.length > 0 ? `Did you mean ${likely.join(" or ")}?` : `The props are ${known.join(", ")}.`;
}

/** An object with these props and no other. */
export function strict<Props>(shape: Shape<Props>): z.ZodType {
  const error = (issue: z.core.$ZodRawIssue): string =>
    issue.code === "unrecognized_keys"
      ? issue.keys.map((key) => `has no prop "${key}". ${suggest(key, Object.keys(shape))}`).join(" It ")
      : "must be an object.";
  return z.strictObject(shape as Record<string, z.ZodType>, { error });
}

function describe(issue: z.core.$ZodIssue, root: string | undefined): string {
  const path = toDotPath(root ? [root, ...issue.path] : issue.path);
  if (issue.code === "unrecognized_keys") return `${path || "it"} ${issue.message}`;
  if (issue.code === "invalid_key") return `the key of ${path} ${issue.issues[0]?.message}`;
  const subject = path || "props";
  if (issue.input === undefined) return `${subject} is missing. It ${issue.message}`;
  if (issue.path.some((key) => SECRET_PROPS.includes(key))) return `${subject} ${issue.message}`;
  return `${subject} is ${show(issue.input)}, but it ${issue.message}`;
}

/** `root` names `value` in messages when it is not a construct's own props. */
export function problemsOf(schema: z.ZodType, value: unknown, root?: string): string | undefined {
  const { error } = schema.safeParse(value, { reportInput: true, jitless: true });
  return error?.issues.map((issue) => describe(issue, root)).join("\n");
}

export function check(construct: Construct, schema: z.ZodType, value: unknown, root?: string): void {
  const problems = problemsOf(schema, value, root);
  if (problems) fail(construct, problems);
}

/** Fails if the prop `lowName` is above the prop `highName`. */
export function checkRange<Name extends string>(
  construct: Construct,
  props: Readonly<Partial<Record<NoInfer<Name>, number>>>,
  lowName: Name,
  highName: Name,
): void {
  const low = props[lowName];
  const high = props[highName];
  if (low === undefined || high === undefined || isToken(low) || isToken(high)) return;
  if (low > high)
    fail(construct, `${lowName} is ${low} and ${highName} is ${high}. Raise ${highName} to ${low} or more.`);
}
