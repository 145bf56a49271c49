/** The ways through a Workflow. */
import type { Graph, State } from "./spec";

export function successorsOf({ next, default: otherwise, choices = [], catch: catches = [] }: State): string[] {
  return [next, ...choices.map((rule) => rule.next), otherwise, ...catches.map((route) => route.next)].filter(
    (name) => name !== undefined,
  );
}

/** The states that can come after `names`, by way of those that `passes`. */
export function statesAfter(
  { states }: Graph,
  names: readonly string[],
  passes: (state: State) => boolean = () => true,
): Set<string> {
  const found = new Set(names.flatMap((name) => successorsOf(states[name]!)));
  for (const name of found)
    if (states[name] && passes(states[name])) successorsOf(states[name]).forEach((next) => found.add(next));
  return found;
}

export const isLast = ({ type, end }: State): boolean => end === true || type === "Succeed" || type === "Fail";

/** Those of its branches too. */
export function allStatesOf({ states }: Graph): State[] {
  return Object.values(states).flatMap((state) => [state, ...(state.branches ?? []).flatMap(allStatesOf)]);
}

export function tasksOf(graph: Graph): string[] {
  return [...new Set(allStatesOf(graph).flatMap((state) => state.function?.name ?? []))];
}
