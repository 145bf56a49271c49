/** The YAML documents of a spec folder, each with its file and line. */
import fs from "node:fs";
import path from "node:path";
import ignore from "ignore";
import { YAMLException } from "js-yaml";
import { readOptionalText } from "../../archive/text";
import { loadDocuments } from "../../base/kubernetes-yaml";
import { UserError } from "../../base/user-error";
import { isTree, type Tree } from "../tidy";

const FILE_LIMIT_MIB = 16;
const DEPTH_LIMIT = 32;
const VALUE_LIMIT = 100_000;

export interface Document {
  readonly origin: string;
  readonly content: Tree;
}

/** As JSON. Aliases can make a short text stand for an endless value. */
function bounded(document: unknown, origin: string): unknown {
  let count = 0;
  const visit = (value: unknown, depth: number): void => {
    if (++count > VALUE_LIMIT || depth > DEPTH_LIMIT)
      throw new UserError(`${origin} has more than ${VALUE_LIMIT} values, or nests them deeper than ${DEPTH_LIMIT}.`);
    if (isTree(value)) Object.values(value).forEach((item) => visit(item, depth + 1));
  };
  visit(document, 0);
  return JSON.parse(JSON.stringify(document));
}

function documentsOf(file: string): Document[] {
  if (fs.statSync(file).size > FILE_LIMIT_MIB * 1024 ** 2)
    throw new UserError(`${file} is larger than ${FILE_LIMIT_MIB} MiB, which no spec is.`);
  let start = 1;
  // Split as Fission splits it, since the parser does not say where a document starts.
  return readOptionalText(file)!
    .split(/^(?=---)/m)
    .flatMap((text) => {
      const [offset, lines] = [start, text.split("\n")];
      start += lines.length - 1;
      const origin = `${file}:${
        offset +
        Math.max(
          lines.findIndex((line) => !/^(---|\s*(#|$))/.test(line)),
          0,
        )
      }`;
      try {
        return loadDocuments(text).flatMap((document) => {
          const content = bounded(document, origin);
          if (!isTree(content) || Array.isArray(content))
            throw new UserError(`${origin} is no Kubernetes object. Remove it, or list its file in .specignore.`);
          return (Array.isArray(content.items) ? content.items.filter(isTree) : [content]).map((each) => ({
            origin,
            content: each,
          }));
        });
      } catch (error) {
        if (!(error instanceof YAMLException)) throw error;
        // The whole message quotes the file, which may hold a Secret.
        throw new UserError(`${file}:${offset + error.mark.line} is not valid YAML (${error.reason}). Correct it.`);
      }
    });
}

export function readDocuments(folder: string): Document[] {
  if (!fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory())
    throw new UserError(`--specs names ${folder}, which is no folder.`);
  const ignored = ignore().add(readOptionalText(path.join(folder, ".specignore")) ?? "");
  const names = fs.readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) => /\.ya?ml$/.test(name));
  return ignored
    .filter(names)
    .sort()
    .flatMap((name) => documentsOf(path.join(folder, name)));
}
