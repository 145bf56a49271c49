/** YAML as Kubernetes' Go library reads it, for kubectl and for Fission's CLI: `no` is false, and a date is text. */
import { FAILSAFE_SCHEMA, loadAll, Type } from "js-yaml";

function scalar(name: string, pattern: RegExp, construct: (text: string) => unknown): Type {
  const resolve = (text: string | null): boolean => pattern.test(text ?? "");
  return new Type(`tag:yaml.org,2002:${name}`, { kind: "scalar", resolve, construct });
}

function integerOf(text: string): number | string {
  const [, sign, digits = ""] = /^([-+]?)(.*)/.exec(text.replaceAll("_", ""))!;
  const value = Number(digits.replace(/^0(?=[0-7]+$)/, "0o"));
  // Go has 64 bits for it. Only a field of text takes that many.
  return Number.isSafeInteger(value) ? (sign === "-" ? -value : value) : text;
}

const schema = FAILSAFE_SCHEMA.extend({
  implicit: [
    scalar("null", /^(~|null|Null|NULL|)$/, () => null),
    scalar("bool", /^([yYnN]|[yY]es|YES|[nN]o|NO|[oO](n|ff)|ON|OFF|[tT]rue|TRUE|[fF]alse|FALSE)$/, (text) =>
      /^(y|t|on)/i.test(text),
    ),
    scalar("int", /^[-+]?(0[xX][\da-fA-F_]+|0[bB][01_]+|0[oO][0-7_]+|\d[\d_]*)$/, integerOf),
    scalar("float", /^[-+]?(\.\d+|\d[\d_]*(\.[\d_]*)?)([eE][-+]?\d{1,2})?$/, (text) =>
      Number(text.replaceAll("_", "")),
    ),
    scalar("merge", /^<<$/, String),
  ],
  explicit: [scalar("timestamp", /./, String), scalar("binary", /./, (text) => Buffer.from(text, "base64").toString())],
});

/** A key that is there twice has its last value. */
export function loadDocuments(text: string): unknown[] {
  return loadAll(text, null, { schema, json: true }).filter((document) => document !== null && document !== undefined);
}

/** What a field of text gets. Go prints a fraction with the digits of a 32-bit float. */
export function asText(value: unknown): unknown {
  if (typeof value !== "number") return typeof value === "boolean" ? String(value) : value;
  if (Number.isInteger(value)) return String(value);
  const digits = [1, 2, 3, 4, 5, 6, 7, 8].find(
    (count) => Math.fround(+value.toPrecision(count)) === Math.fround(value),
  );
  const short = Number(value.toPrecision(digits ?? 9));
  const isPlain = Math.abs(short) >= 1e-4 && Math.abs(short) < 1e6;
  return isPlain ? String(short) : short.toExponential().replace(/(?<=e[-+])\d$/, "0$&");
}
