/** A lock of npm's, pnpm's or Yarn's, as one graph. */
import { UserError } from "../../../base/user-error";

export interface LockedPackage {
  readonly name: string;
  readonly version: string;
  /** Of a tarball or a repository. Undefined for a registry, which is the installer's to choose. */
  readonly url?: string;
  readonly integrity?: string;
  readonly os?: readonly string[];
  readonly cpu?: readonly string[];
  readonly libc?: readonly string[];
  /** With its peers, where the lock has chosen them. */
  edges(): readonly Edge[];
}

export interface Edge {
  /** What it is imported as. */
  readonly alias: string;
  readonly to: LockedPackage;
  readonly isOptional?: boolean;
}

export interface NpmLock {
  readonly file: string;
  /** What the project in `folder` gets for one of its dependencies. Undefined if the lock does not have that. */
  find(folder: string, alias: string, range: string): LockedPackage | undefined;
}

/** The same object for the same key, since the graph has cycles. */
export function memoized<Value>(make: (key: string) => Value): (key: string) => Value {
  const made = new Map<string, Value>();
  return (key) => (made.has(key) ? made : made.set(key, make(key))).get(key)!;
}

export function refuse(file: string, name: string, how: string): never {
  throw new UserError(
    `${file} has ${name} ${how}, which npm cannot install from a package. Use Code.bundle, and keep it and what needs it out of external.`,
  );
}

export function edgesFrom<Value>(
  lists: { dependencies?: Record<string, Value>; optionalDependencies?: Record<string, Value> },
  follow: (alias: string, value: Value) => LockedPackage | undefined,
): Edge[] {
  const { dependencies, optionalDependencies = {} } = lists;
  return Object.entries({ ...dependencies, ...optionalDependencies }).flatMap(([alias, value]) => {
    const to = follow(alias, value);
    return to ? { alias, to, isOptional: Object.hasOwn(optionalDependencies, alias) } : [];
  });
}
