/** A UMD wrapper hands `require` to its factory as a parameter, and a bundler does not follow a call of that. */
const HANDS_OVER = /\w\(\s*require\s*,\s*exports\s*[,)]/;
const FACTORY = /(?<=\bfunction\s*\(\s*)require(?=\s*,\s*exports\b)/g;

/** The script with that parameter renamed, so that its calls are of the real `require`. Undefined for any other. */
export function unwrapped(text: string): string | undefined {
  // With several factories it is a bundle itself, and has a `require` of its own.
  const isUmd = text.includes("define.amd") && HANDS_OVER.test(text) && text.match(FACTORY)?.length === 1;
  // Of the same length, for the source map.
  return isUmd && /\brequire\(\s*["']/.test(text.slice(text.search(FACTORY)))
    ? text.replace(FACTORY, "_unused")
    : undefined;
}
