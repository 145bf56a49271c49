/** The JSONPaths that name one place, such as `$.items[0]['unit price']`. Of any other, Fission takes the first match. */

const STEP = /\.([A-Za-z_]\w*)|\[(\d+)\]|\['([^'\\]+)'\]/gy;

/** Undefined for any other text. */
export function keysOf(path: string): (string | number)[] | undefined {
  const steps = [...path.slice(1).matchAll(STEP)];
  if (`$${steps.map(([step]) => step).join("")}` !== path) return undefined;
  return steps.map(([, name, index, quoted]) => name ?? quoted ?? Number(index));
}

/** Undefined if there is nothing at `path`. */
export function read(document: unknown, path: string = "$"): unknown {
  const child = (parent: unknown, key: string | number): unknown =>
    typeof parent === "object" &&
    parent !== null &&
    Array.isArray(parent) === (typeof key === "number") &&
    Object.hasOwn(parent, key)
      ? (parent as Record<string, unknown>)[key]
      : undefined;
  return keysOf(path)?.reduce(child, document);
}

/** A copy of `document` with `value` at `path`. It throws where something other than an object is in the way. */
export function written(document: unknown, path: string, value: unknown): unknown {
  const write = (parent: unknown, [key, ...rest]: readonly (string | number)[]): unknown => {
    if (key === undefined) return value;
    if (typeof key === "number" && Array.isArray(parent) && key < parent.length)
      return parent.map((item: unknown, index) => (index === key ? write(item, rest) : item));
    if (typeof key === "number" || typeof (parent ?? {}) !== "object" || Array.isArray(parent))
      throw new RangeError(`resultPath "${path}" names no place in the document`);
    const fields = (parent ?? {}) as Record<string, unknown>;
    return { ...fields, [key]: write(Object.hasOwn(fields, key) ? fields[key] : undefined, rest) };
  };
  return write(document, keysOf(path) ?? [-1]);
}
