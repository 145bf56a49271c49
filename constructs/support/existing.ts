import type { ExistingAttributes } from "../object";

/** `fromName` takes a bare name too. */
export function toAttributes<Attributes extends ExistingAttributes>(name: string | Attributes): Attributes {
  return typeof name === "string" ? ({ name } as Attributes) : name;
}
