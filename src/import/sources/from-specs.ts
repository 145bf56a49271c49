/** A folder for `fission spec apply`. */
import path from "node:path";
import { globSync } from "tinyglobby";
import * as z from "zod";
import { asText } from "../../base/kubernetes-yaml";
import { messageOf, UserError } from "../../base/user-error";
import { type Kind, KINDS } from "../../fission/kinds";
import type { Notes } from "../found";
import { Inventory, type LocalArchive } from "../inventory";
import { type Document, readDocuments } from "./spec-files";
import { isTree, tidy } from "../tidy";

const ARCHIVE_SCHEME = "archive://";

const text = z.preprocess(asText, z.string());
const uploadSchema = z.object({
  name: text,
  rootdir: text.nullish(),
  include: z.array(text).min(1),
  exclude: z.array(text).nullish(),
});

function localArchive({ origin, content }: Document, folder: string): LocalArchive {
  const { data } = uploadSchema.safeParse(content);
  if (!data) throw new UserError(`${origin}: an ArchiveUploadSpec needs a name, and a list under include.`);
  const { name, rootdir, include } = data;
  const root = path.resolve(folder, "..", rootdir ?? "");
  // As Go matches: a wildcard takes dot files too, and never a slash.
  const options = {
    cwd: root,
    absolute: true,
    dot: true,
    onlyFiles: false,
    expandDirectories: false,
    globstar: false,
    braceExpansion: false,
    extglob: false,
  };
  const matches = include.map((pattern) =>
    globSync(pattern.replace(/\/+$/, ""), options)
      .map((match) => path.resolve(match))
      .sort(),
  );
  const unmatched = include.find((_, index) => matches[index]!.length === 0);
  if (unmatched !== undefined)
    throw new UserError(
      `${origin}: the archive ${name} includes ${unmatched}, which is not in ${root}. Build or restore it first.`,
    );
  return { root, include, exclude: data.exclude ?? [], matches };
}

/** `namespace` is for objects that name none. */
export function readSpecs(folder: string, namespace: string, notes: Notes): Inventory {
  const uploads = new Map<unknown, Document>();
  const inventory = new Inventory(notes, ({ url = "" }, { origin }) => {
    if (!url.startsWith(ARCHIVE_SCHEME)) return Promise.resolve(undefined);
    const upload = uploads.get(url.slice(ARCHIVE_SCHEME.length));
    if (!upload) throw new UserError(`${origin}: the Package needs ${url}, and no ArchiveUploadSpec has that name.`);
    return Promise.resolve(localArchive(upload, folder));
  });
  for (const document of readDocuments(folder)) {
    const { origin, content } = document;
    const kind = String(content.kind);
    if (kind === "ArchiveUploadSpec") {
      uploads.set(asText(content.name), document);
    } else if (Object.hasOwn(KINDS, kind)) {
      try {
        inventory.add({ ...tidy(kind as Kind, content, namespace, notes), origin });
      } catch (error) {
        throw new UserError(`${origin}: in this ${kind}, ${messageOf(error)}. Correct it.`);
      }
    } else if (kind !== "DeploymentConfig") {
      const name = isTree(content.metadata) ? `${kind} ${String(content.metadata.name)}` : "The document";
      notes.about(`${name} (${origin})`)(
        "lost",
        undefined,
        "It is no object of Fission's. Go on applying it as you do now",
      );
    }
  }
  return inventory;
}
