/** During a gradual rollout, each route of a function shares its calls with a second Function that has the new code. */
import { sha256Hex } from "../base/bytes";
import { shorten } from "./names";
import type { FunctionReference } from "./triggers";

/** Always the same, since the router keeps counters for each name. */
export function nextNameOf(name: string): string {
  return `${shorten(name, 26)}-next-${sha256Hex(name).slice(0, 8)}`;
}

export function split(name: string, percent: number): FunctionReference {
  return { type: "function-weights", name, functionweights: { [name]: 100 - percent, [nextNameOf(name)]: percent } };
}

/**
 * The function whose rollout has left weights there, and the new code's share. That is 0 once a deploy has set the
 * route's type back.
 */
export function splitOf({ type, functionweights }: FunctionReference): { name: string; percent: number } | undefined {
  const weights = functionweights ?? {};
  const name = Object.keys(weights).find((each) => Object.hasOwn(weights, nextNameOf(each)));
  return name === undefined ? undefined : { name, percent: type === "name" ? 0 : weights[nextNameOf(name)]! };
}

/** As the stack declares it. */
export function unsplit(reference: FunctionReference): FunctionReference {
  return splitOf(reference) ? { type: "name", name: reference.name } : reference;
}
