import type { Lock } from "./locks/lock";
import type { Pod } from "./markers";
import type { Requirement } from "./requirement";

export interface Index {
  readonly name?: string;
  readonly url: string;
}

/** What a project asks for, in a pyproject.toml or a Pipfile. */
export interface Declaration {
  readonly file: string;
  readonly directory: string;
  /** Other than the public one. */
  readonly indexes: readonly Index[];
  /** Those that apply in `pod`, each with its source. */
  requirements(pod: Pod, extras?: readonly string[]): Requirement[];
  /** These replace what any package asks for. */
  overrides(pod: Pod): Requirement[];
  /** These narrow it. */
  constraints(pod: Pod): Requirement[];
  /** Whether something else than its dependents decides on the distribution `name`. */
  isOverruled(name: string): boolean;
  lock(): Lock | undefined;
}
