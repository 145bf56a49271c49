/** Changes to single fields of an object, from the library or through the user's escape hatches. */
import { UserError } from "../base/user-error";
import { isPlainObject, isToken } from "./expression";

export interface Patch {
  /** Keys from the object's root. In a list, a key is an index. */
  readonly path: readonly string[];
  /** Undefined removes the field. */
  readonly value: unknown;
  /** The path of the construct that asked for it, for a message. */
  readonly origin: string;
}

/** A copy of `parent` with one field or item set, or removed. */
function withChild(parent: unknown, key: string, child: unknown): unknown {
  if (!Array.isArray(parent)) return { ...(parent as object), [key]: child };
  return parent.toSpliced(Number(key), 1, ...(child === undefined ? [] : [child]));
}

function childOf(parent: unknown, key: string): unknown {
  return Object.hasOwn(parent ?? {}, key) ? (parent as Record<string, unknown>)[key] : undefined;
}

/** Why `parent` cannot have a field or item `key`. */
function obstacle(parent: unknown, key: string): string | undefined {
  if (isToken(parent)) return "is a token. Patch the whole of it";
  if (Array.isArray(parent)) {
    const isIndex = /^\d+$/.test(key) && Number(key) <= parent.length;
    return isIndex ? undefined : `is a list of ${parent.length}. Use an index from 0 to ${parent.length}`;
  }
  if (parent === undefined) return /^\d+$/.test(key) ? "is not set. Patch the whole list" : undefined;
  return isPlainObject(parent) ? undefined : "is no object. Patch the whole of it";
}

function applyPatch(parent: unknown, patch: Patch, depth: number): unknown {
  const key = patch.path[depth];
  if (key === undefined) return patch.value;
  if (parent === undefined && patch.value === undefined) return undefined;
  const problem = obstacle(parent, key);
  if (problem) {
    const { path, origin } = patch;
    throw new UserError(
      `${origin}: cannot patch ${path.join(".")}, since ${path.slice(0, depth).join(".")} ${problem}.`,
    );
  }
  return withChild(parent, key, applyPatch(childOf(parent, key), patch, depth + 1));
}

/** A copy of `object` with the patches applied in turn. Missing objects on a path are made. */
export function patched<T>(object: T, patches: readonly Patch[]): T {
  return patches.reduce((result, patch) => applyPatch(result, patch, 0) as T, object);
}

/** `addOverride`'s tree laid over `value`. Objects merge, a numeric key reaches into a list, and anything else replaces. */
export function overridden<T>(value: T, overrides: unknown): T {
  const isOpen = isPlainObject(value) || (Array.isArray(value) && !isToken(value));
  if (!isOpen || !isPlainObject(overrides)) return overrides as T;
  // Last first, so that a removed item moves no index that is still to come.
  return Object.entries(overrides).reduceRight(
    (result, [key, item]) => withChild(result, key, overridden(childOf(result, key), item)) as T,
    value as T,
  );
}

export function valueAt(object: unknown, path: string): unknown {
  return path.split(".").reduce(childOf, object);
}

/** A copy of `object` with the value at the dotted `path` changed, if there is one. */
export function updateAt<T>(object: T, path: string, change: (value: unknown) => unknown): T {
  const [key = "", ...rest] = path.split(".");
  const child = childOf(object, key);
  if (child === undefined) return object;
  return withChild(object, key, rest.length > 0 ? updateAt(child, rest.join("."), change) : change(child)) as T;
}
