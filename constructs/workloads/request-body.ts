import { hcl, type Text } from "../../src/terraform/expression";

/** A string as text, and anything else as JSON. No body has no type. */
export function requestBody(value: unknown): { text: Text; type: string } {
  if (value === undefined) return { text: "", type: "" };
  if (typeof value === "string") return { text: value, type: "text/plain; charset=utf-8" };
  return { text: hcl`jsonencode(${value})`, type: "application/json" };
}
