import { createRequire } from "node:module";
import type * as Toml from "smol-toml";
import * as z from "zod";
import { toDotPath } from "zod/v4/core";
import { messageOf, UserError } from "../../base/user-error";
import type { Reading } from "../reading";
import { readOptionalText } from "../text";

/** The parts of `file` that `schema` has; undefined if there is no such file. */
export function readToml<T>(file: string, schema: z.ZodType<T>, { watch }: Reading): T | undefined {
  watch(file);
  const text = readOptionalText(file);
  if (text === undefined) return undefined;
  // Loaded here, so that other apps do not pay for it.
  const { parse } = createRequire(__filename)("smol-toml") as typeof Toml;
  try {
    return schema.parse(parse(text));
  } catch (error) {
    const [issue] = error instanceof z.ZodError ? error.issues : [];
    const cause = issue ? `${toDotPath(issue.path)}: ${issue.message}` : messageOf(error).split("\n")[0];
    const { line } = error as { line?: number };
    throw new UserError(`${file}${line ? `:${line}` : ""} cannot be read (${cause}). Correct it.`);
  }
}
