import type { Pod } from "../markers";
import type { Requirement } from "../requirement";

/** Each requirement from a lock has one version and its source. */
export interface Lock {
  readonly file: string;
  /** What brings it up to date. */
  readonly command: string;
  /** Whether it was made for such a pod too. */
  suits(pod: Pod): boolean;
  /** What the project needs in `pod`, directly or not, without its development tools. */
  needed(pod: Pod): Requirement[];
  /** All that the lock has for it. */
  all(pod: Pod): Requirement[];
}

/** The lock does not have what the project asks for. The message names that. */
export class StaleLock extends Error {}

export interface Graph<Package, Edge> {
  readonly roots: readonly Edge[];
  /** The package that an edge leads to, and the extras that it asks for. */
  follow(edge: Edge): readonly [Package, readonly string[]];
  /** Those that `extra` adds, or with none the plain ones. */
  edgesOf(pkg: Package, extra: string): readonly Edge[];
}

/** Each package that the roots lead to, with the extras that are asked of it. */
export function reach<Package, Edge>(graph: Graph<Package, Edge>): [Package, string[]][] {
  const reached = new Map<Package, Set<string>>();
  const edges = [...graph.roots];
  for (const edge of edges) {
    const [pkg, extras] = graph.follow(edge);
    const known = reached.get(pkg) ?? new Set();
    reached.set(pkg, known);
    for (const extra of ["", ...extras].filter((each) => !known.has(each))) {
      known.add(extra);
      edges.push(...graph.edgesOf(pkg, extra));
    }
  }
  return [...reached].map(([pkg, extras]) => [pkg, [...extras].filter(Boolean).sort()]);
}
