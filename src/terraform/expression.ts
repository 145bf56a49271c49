/**
 * Terraform expressions in which users' text stays text and their tokens still resolve.
 * CDKTF's `Fn` is no use for that: it leaves quotes and `%{` unescaped, and takes any `${` for an interpolation.
 */
import { sha256Hex } from "../base/bytes";
import {
  DefaultTokenResolver,
  type IResolvable,
  type IResolveContext,
  ref,
  StringConcat,
  type TerraformStack,
  Token,
  Tokenization,
} from "./framework";

/** How CDKTF spells a string token, and a number token that was turned into text. */
const TOKEN_MARKER = /(\$\{TfToken\[[\w:.-]+\]\}|-\d\.\d+e\+\d{3})/;
/** What Terraform would not read back as it stands, in a string of its JSON syntax. */
const TEMPLATE_SYNTAX = /[$%](\{|$)|\r|^\uFEFF/;

/** A `T` in which any part may be an expression. */
export type Dynamic<T> = Expression | DynamicFields<T>;
export type DynamicFields<T> = T extends object ? { [K in keyof T]: Dynamic<T[K]> } : T;
export type Text = string | Expression;

export class Expression implements IResolvable {
  readonly creationStack: string[] = [];

  constructor(readonly toCode: (context: IResolveContext) => string) {}

  resolve(context: IResolveContext): string {
    return `\${${this.toCode(context)}}`;
  }
}

/** An expression in Terraform's own syntax. Each `${value}` goes in as data. */
export function hcl(code: TemplateStringsArray, ...values: unknown[]): Expression {
  return new Expression((context) => String.raw(code, ...values.map((value) => toHcl(value, context))));
}

/** Terraform code that the library wrote, such as an address. Never pass users' text. */
export function raw(code: string): Expression {
  return new Expression(() => code);
}

/** For an expression with no tokens that many resources share, so that it is spelled out only once. */
export function once(expression: Expression): Expression {
  let code: string | undefined;
  return new Expression((context) => (code ??= expression.toCode(context)));
}

const mayHoldToken = (text: string): boolean => text.includes("{TfToken[") || text.includes("e+");

/** Nearly all values are plain, and this is asked of each many times, so CDKTF is asked only in doubt. */
export function isToken(value: unknown): boolean {
  if (typeof value === "string")
    return mayHoldToken(value) && (fragmentsOf(value).length > 1 || Token.isUnresolved([value]));
  if (value === undefined || value === null) return false;
  if (value instanceof Expression) return true;
  if (value.constructor === Object && !Object.hasOwn(value, "resolve") && !Object.keys(value).some(mayHoldToken))
    return false;
  return Token.isUnresolved(value);
}

/** An object literal, and no token. */
export function isPlainObject(value: unknown): value is Record<string, unknown> {
  return value?.constructor === Object && !isToken(value);
}

/** Whether any part of `value` is known only to Terraform. */
export function isDynamic(value: unknown): boolean {
  return isToken(value) || (typeof value === "object" && value !== null && Object.values(value).some(isDynamic));
}

export function concat(...parts: readonly (Text | number)[]): Text {
  return isDynamic(parts) ? hcl`join("", ${parts})` : (parts as readonly (string | number)[]).join("");
}

/** Drops Terraform's sensitive mark, whether or not `value` has one. */
export function unmarked(value: unknown): Expression {
  return hcl`nonsensitive(sensitive(${value}))`;
}

function sortKeys(_key: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** `length` hex digits that change when `value` does. */
export function digest(value: unknown, length: number): Text {
  if (!isDynamic(value)) return sha256Hex(JSON.stringify(value, sortKeys)).slice(0, length);
  return unmarked(hcl`substr(sha256(jsonencode(${value})), 0, ${length})`);
}

/** A reference that is worked out at synth, and that also works from another stack. */
export function lateReference(stack: TerraformStack, value: () => Text): IResolvable {
  const references = new Map<string, IResolvable>();
  return {
    creationStack: [],
    resolve: (context) => {
      const code = toHcl(value(), context);
      // CDKTF remembers a cross-stack reference on the object, between its two passes.
      if (!references.has(code)) references.set(code, ref(code, stack));
      return references.get(code);
    },
  };
}

/** The same as a string token, for users. */
export function publicToken(stack: TerraformStack, value: () => Text): string {
  return Token.asString(lateReference(stack, value));
}

/** For values that are Terraform's templates already, such as a provider's arguments, so that they are not escaped. */
export function templates(value: unknown): unknown {
  if (typeof value === "string") return /[$%]\{/.test(value) ? Token.asAny(value) : value;
  if (Array.isArray(value)) return isToken(value) ? value : value.map(templates);
  if (!isPlainObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, templates(item)]));
}

/** Literal text at even indexes, and tokens at odd ones. */
function fragmentsOf(text: string): string[] {
  const fragments = [""];
  for (const [index, piece] of text.split(TOKEN_MARKER).entries()) {
    const isMarker = index % 2 === 1 && (piece.startsWith("$") || Token.isUnresolved(Number(piece)));
    fragments.push(...(isMarker ? [piece, ""] : [`${fragments.pop()}${piece}`]));
  }
  return fragments;
}

function escapeQuoted(text: string): string {
  // A code point is the one escape that never joins with its neighbours, as `$$` does.
  const codePoint = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(/["\\]/g, "\\$&").replace(/[$%](?=[${%]|$)|\p{Cc}|\uFEFF/gu, codePoint);
}

function resolveToken(token: unknown, context: IResolveContext): unknown {
  const { suppressBraces } = context;
  context.suppressBraces = false;
  const result: unknown = context.resolve(token);
  context.suppressBraces = suppressBraces;
  return result;
}

function template(text: string, context: IResolveContext, escape: (literal: string) => string): string {
  if (!isToken(text)) return escape(text);
  const fragments = fragmentsOf(text).map((fragment, index) => {
    if (index % 2 === 0) return escape(fragment);
    const resolved = String(resolveToken(fragment.startsWith("$") ? fragment : Number(fragment), context));
    // A lazy token may give plain text instead of an interpolation.
    return resolved.includes("${") ? resolved : `\${"${escapeQuoted(resolved)}"}`;
  });
  return fragments.join("");
}

function toHcl(value: unknown, context: IResolveContext): string {
  if (value instanceof Expression) return value.toCode(context);
  if (typeof value === "string") {
    const quoted = `"${template(value, context, escapeQuoted)}"`;
    // A template that is one token alone keeps that token's type.
    return isToken(value) ? `tostring(${quoted})` : quoted;
  }
  if (isToken(value)) {
    const resolved = resolveToken(value, context);
    return typeof resolved === "string" && resolved.includes("${") ? `"${resolved}"` : toHcl(resolved, context);
  }
  if (Array.isArray(value)) return `[${value.map((item) => toHcl(item, context)).join(", ")}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value ?? null);
  const entries = Object.entries(value).filter(([, item]) => item !== undefined);
  return `{${entries.map(([key, item]) => `(${toHcl(key, context)}) = ${toHcl(item, context)}`).join(", ")}}`;
}

function escapeJson(text: string): string {
  return TEMPLATE_SYNTAX.test(text) ? `\${"${escapeQuoted(text)}"}` : text;
}

/** `value` for Terraform's JSON syntax. Objects stay objects, so that `addOverride` can reach into them. */
export function toJson(value: unknown): unknown {
  if (typeof value === "string") {
    if (!isToken(value)) return escapeJson(value);
    return { creationStack: [], resolve: (context) => template(value, context, escapeJson) } satisfies IResolvable;
  }
  if (typeof value !== "object" || value === null || isToken(value)) return value;
  if (Array.isArray(value)) return value.map(toJson);
  const entries = Object.entries(value).filter(([, item]) => item !== undefined);
  return Object.fromEntries(entries.map(([key, item]) => [isToken(key) ? key : escapeJson(key), toJson(item)]));
}

function resolveIn(value: unknown, context: IResolveContext): unknown {
  if (value instanceof Expression) return value.resolve(context);
  if (typeof value === "string") return mayHoldToken(value) ? context.resolve(value) : value;
  if (Array.isArray(value) && !value.some(isToken))
    return value.filter((item) => item !== undefined).map((item) => resolveIn(item, context));
  if (!isPlainObject(value) || Object.keys(value).some(mayHoldToken)) return context.resolve(value);
  const entries = Object.entries(value).map(([key, item]) => [key, resolveIn(item, context)]);
  return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
}

const RESOLVER = new DefaultTokenResolver(new StringConcat());

/** What CDKTF would resolve `json` to. It gets only the tokens, since it is slow on everything else. */
export function resolve(stack: TerraformStack, json: unknown): unknown {
  let result: unknown;
  const whole: IResolvable = { creationStack: [], resolve: (context) => void (result = resolveIn(json, context)) };
  Tokenization.resolve(whole, { scope: stack, resolver: RESOLVER, preparing: false });
  return result;
}
