/** A requirements.txt, for Fission's builder, which has nothing but the package. */
import path from "node:path";
import { UserError } from "../../base/user-error";
import type { Plan, Subject } from "../dependency-plan";
import { type ArchiveFile, contentOf, overlaid, textFile } from "../files";
import { type Reading, some } from "../reading";
import { noteOverridden } from "./image";
import { parseRequirement, type Requirement } from "./requirement";
import { installWithUv } from "./uv-install";

export const REQUIREMENTS = "requirements.txt";

const NESTED = /^(?:-[rc]\s*|--(?:requirement|constraint)[ =]\s*)["']?(.+?)["']?$/;
const EDITABLE = /^([ \t]*)(?:-e[ \t]*|--editable[ =][ \t]*)(["']?)(.*?)\2(?=\s+#|\s*$)/gm;
const LOCAL =
  /^(?:-f\s*|--find-links[ =]\s*|[\w.[\],-]+\s*@\s*)?(?:file:)?["']?([^-/"'][^:;["']*?)["']?\s*(?:[[;].*)?$/;

/** pip also reads UTF-16, which is what PowerShell's `>` writes. */
function textOf(file: ArchiveFile): string {
  const bytes = contentOf(file);
  return new TextDecoder(bytes[0] === 0xff ? "utf-16le" : "utf-8").decode(bytes);
}

function linesOf(text: string): string[] {
  const lines = text.replace(/\\\r?\n/g, " ").split(/\r\n?|\n/);
  return lines.map((line) => line.replace(/(^|\s)#.*|\s--hash\b.*/, "").trim());
}

/** An editable install leaves only a pointer to a folder of the builder. A plain line must look like a path. */
function withoutEditables(text: string): string {
  return text.replace(EDITABLE, (_, indent: string, __, place: string) =>
    /^[./]|:/.test(place) ? indent + place : `${indent}./${place}`,
  );
}

interface Listed {
  readonly requirements: readonly Requirement[];
  /** The files that decide what is installed. */
  readonly inputs: readonly ArchiveFile[];
  readonly rewritten: readonly ArchiveFile[];
}

function read(files: readonly ArchiveFile[]): Listed {
  const [requirements, rewritten, named]: [Requirement[], ArchiveFile[], ArchiveFile[]] = [[], [], []];
  const lists = new Set(files.filter((file) => file.path === REQUIREMENTS));
  for (const file of lists) {
    const written = textOf(file);
    const text = withoutEditables(written);
    if (text !== written) rewritten.push(textFile(file.path, text));
    const asWritten = linesOf(written);
    for (const [index, line] of linesOf(text).entries()) {
      const refuse = (fix: string): never => {
        throw new UserError(
          `${file.path} has "${asWritten[index]}", and Fission's builder has only the package's own files. ${fix}.`,
        );
      };
      const nested = NESTED.exec(line)?.[1];
      if (nested && !/^\/|:\/\/|\$\{/.test(nested)) {
        const name = path.posix.join(path.posix.dirname(file.path), nested);
        lists.add(
          files.find((each) => each.path === name) ??
            refuse("Put that file in the package with add, and name it there"),
        );
      }
      const local = LOCAL.exec(line)?.[1];
      const place =
        local && (/^[-.]|\/|\.(whl|zip|gz)$/.test(line) || line.includes("@")) && path.posix.join(local, "/");
      if (place && place.startsWith("../")) refuse("Remove the line, and put that code in the package with add");
      if (place) named.push(...files.filter((each) => place === "./" || `${each.path}/`.startsWith(place)));
      const requirement = parseRequirement(line.replace(/^(?=git\+)/, "a-repository @ "));
      if (requirement) requirements.push(requirement);
    }
  }
  return { requirements, rewritten, inputs: overlaid([...lists, ...named], rewritten) };
}

export function planRequirements({ content, conventions, reader }: Subject, reading: Reading): Plan {
  const { isStock, build, destination } = reader;
  if (!destination && (!isStock || build === false)) return { hasBuildFile: true };
  const { requirements, inputs, rewritten } = read(content.files);
  if (isStock) noteOverridden(requirements, conventions, reading);
  if (destination) {
    const runs = [{ args: ["--requirements", REQUIREMENTS] }];
    return { hasBuildFile: true, installed: installWithUv({ inputs, runs, requirements }, destination, reading) };
  }
  const cloned = requirements.filter(({ source }) => source?.type === "git").map(({ name }) => name);
  if (cloned.length > 0) {
    reading.notify(
      "not-installed",
      `Fission's builder has no git to fetch ${some(cloned)} with. Set installAtSynth: true, or list it in a pyproject.toml.`,
    );
  }
  return { hasBuildFile: true, generated: rewritten };
}
