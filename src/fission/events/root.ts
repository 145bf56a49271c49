/**
 * Fission refuses the path "/", so the root is sent as a template. The router ranks a template above every prefix, and
 * RE2 has no look-ahead, so the one for `prefix: "/"` spells out each path that is not another route's.
 */

const START = "/{_root:";

/** Matches "/" alone. */
export const ROOT_PATH = `${START}$}`;

export function isRootTemplate(path: string): boolean {
  return path.startsWith(START);
}

/** A path, or with `isStart` all that begin so. */
export interface Taken {
  readonly text: string;
  readonly isStart: boolean;
}

const quoted = (character: string): string => character.replace(/[\\^$.*+?()[\]|-]/, "\\$&");

/** Matches what is none of `taken`. Undefined if nothing is. */
function otherThan(taken: readonly Taken[]): string | undefined {
  if (taken.some(({ text, isStart }) => isStart && text === "")) return undefined;
  const firsts = [...new Set(taken.flatMap(({ text }) => [...text].slice(0, 1)))].sort();
  const branches = firsts.flatMap((first) => {
    const below = taken.filter(({ text }) => text.startsWith(first));
    const rest = otherThan(below.map(({ text, isStart }) => ({ text: text.slice(first.length), isStart })));
    return rest === undefined ? [] : quoted(first) + rest;
  });
  const stray = firsts.length > 0 ? `[^${firsts.map(quoted).join("")}].*` : ".+";
  return `(?:${[stray, ...branches].join("|")})${taken.some(({ text }) => text === "") ? "" : "?"}`;
}

/** The `prefix` that matches every path but `taken`. Fission also tries it with a slash added, which `$` rules out. */
export function rootPrefix(taken: readonly Taken[] = []): string {
  return `${START}${otherThan(taken.map(({ text, isStart }) => ({ text: text.slice(1), isStart })))}$}`;
}
