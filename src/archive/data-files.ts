/** Other tools' files. Each reader gives the parts that `schema` has, and undefined if there is no such file. */
import { createRequire } from "node:module";
import type * as Syml from "@yarnpkg/parsers";
import type * as Yaml from "js-yaml";
import type * as Toml from "smol-toml";
import * as z from "zod";
import { toDotPath } from "zod/v4/core";
import { messageOf, UserError } from "../base/user-error";
import type { Reading } from "./reading";
import { readOptionalText } from "./text";

type DataReader = <T>(file: string, schema: z.ZodType<T>, reading: Reading) => T | undefined;

/** Parsers are loaded on first use, so that other apps do not pay for them. */
const load = createRequire(__filename);

function readerWith(parse: (text: string) => unknown): DataReader {
  return (file, schema, { watch }) => {
    watch(file);
    const text = readOptionalText(file);
    if (text === undefined) return undefined;
    try {
      return schema.parse(parse(text));
    } catch (error) {
      const [issue] = error instanceof z.ZodError ? error.issues : [];
      const cause = issue ? `${toDotPath(issue.path)}: ${issue.message}` : messageOf(error).split("\n")[0];
      const { line } = error as { line?: number };
      throw new UserError(`${file}${line ? `:${line}` : ""} cannot be read (${cause}). Correct it.`);
    }
  };
}

export const readJson = readerWith((text) => JSON.parse(text));
export const readToml = readerWith((text) => (load("smol-toml") as typeof Toml).parse(text));
/** Of several documents, the last. */
export const readYaml = readerWith((text) => (load("js-yaml") as typeof Yaml).loadAll(text).at(-1));
/** Yarn's locks, old and new. */
export const readSyml = readerWith((text) => (load("@yarnpkg/parsers") as typeof Syml).parseSyml(text));
