/** The directives of a go.mod or a go.work that lead to other folders. */
import path from "node:path";
import { UserError } from "../../base/user-error";
import type { Reading } from "../reading";
import { readOptionalText } from "../text";

export interface ModuleFile {
  readonly file: string;
  /** Of a go.mod. */
  readonly module?: string;
  /** The folders of a go.work's modules. */
  readonly uses: readonly string[];
  /** The folder that stands in for each module. */
  readonly replaced: ReadonlyMap<string, string>;
}

const WORD = /"[^"]*"|`[^`]*`|\/\/.*|[()]|=>|[^\s()]+/g;

/** Each as its words. One in a block gets the block's verb. */
function directivesOf(text: string): string[][] {
  let verb: string[] = [];
  return text.split("\n").flatMap((line) => {
    const words = (line.match(WORD) ?? []).filter((word) => !word.startsWith("//"));
    if (words[1] === "(" && words[2] !== ")") verb = words.slice(0, 1);
    else if (words[0] === ")") verb = [];
    else if (words.length > 0) return [[...verb, ...words.map((word) => word.replace(/^["`]|["`]$/g, ""))]];
    return [];
  });
}

/** Undefined if there is no such file. */
export function readModuleFile(file: string, { watch }: Reading): ModuleFile | undefined {
  watch(file);
  const text = readOptionalText(file);
  if (text === undefined) return undefined;
  const directives = directivesOf(text);
  const all = (verb: string): string[][] => directives.filter((words) => words[0] === verb);
  const folderAt = (place: string): string => {
    if (!path.isAbsolute(place)) return path.resolve(path.dirname(file), place);
    throw new UserError(`${file} names ${place}, which the builder does not have. Write it as a relative path.`);
  };
  const local = all("replace").filter((words) => words.at(-2) === "=>");
  return {
    file,
    module: all("module")[0]?.[1],
    uses: all("use").flatMap(([, place]) => (place && place !== "(" ? folderAt(place) : [])),
    replaced: new Map(local.map((words) => [words[1]!, folderAt(words.at(-1)!)])),
  };
}
