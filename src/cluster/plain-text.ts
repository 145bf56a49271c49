/** Text from a cluster, made safe for a terminal and for a log that others read. */
import { createRequire } from "node:module";
import type * as StringWidth from "string-width";
import { maskPrivateUrls } from "../fission/events/private-urls";

// Control characters, and the marks that reverse the direction of text.
const UNSAFE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

/** The library takes long to load, and most text is ASCII. */
function stringWidth(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length;
  return (createRequire(__filename)("string-width") as typeof StringWidth).default(text);
}

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** One line, with anything that a terminal would act on written as an escape, and private URLs masked. */
export function printable(text: string): string {
  return maskPrivateUrls(text).replace(UNSAFE, escaped);
}

/** Like `printable`, keeping line breaks and tabs. */
export function printableLines(text: string): string {
  return maskPrivateUrls(text)
    .replaceAll("\r\n", "\n")
    .replace(UNSAFE, (character) => ("\n\t".includes(character) ? character : escaped(character)));
}

/** Aligned columns. `decorate` may colour a cell; it does not affect the widths. */
export function formatTable(
  rows: readonly (readonly string[])[],
  decorate: (cell: string, row: number, column: number) => string = (cell) => cell,
): string {
  const cells = rows.map((row) => row.map(printable));
  const widths: number[] = [];
  for (const row of cells)
    row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, stringWidth(cell))));
  const lines = cells.map((row, index) =>
    row
      .map((cell, column) => decorate(cell, index, column) + " ".repeat(widths[column]! - stringWidth(cell)))
      .join("  "),
  );
  return lines.map((line) => line.trimEnd()).join("\n");
}

/** ISO 8601, in whole seconds. */
export function shortTime(time: string): string {
  return time.replace(/\.\d+Z$/, "Z");
}
