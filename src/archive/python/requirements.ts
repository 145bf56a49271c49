/** Checks a requirements.txt against Fission's builder, which has nothing but the package. */
import path from "node:path";
import { UserError } from "../../base/user-error";
import type { Conventions } from "../../fission/code/languages";
import { type ArchiveFile, contentOf } from "../files";
import type { Reading } from "../reading";
import { noteUnmet, parseRequirement, type Requirement } from "./requirement";

const NESTED = /^(?:-[rc]\s*|--(?:requirement|constraint)[ =]\s*)["']?(.+?)["']?$/;
const OUTSIDE = /^(?:-e\s*|--editable[ =]\s*)?(?:[\w.[\],-]+\s*@\s*)?(?:file:)?["']?((?:\.\/)?\.\.(?:\/[^;]*)?)$/;

/** pip also reads UTF-16, which is what PowerShell's `>` writes. */
function linesOf(file: ArchiveFile): string[] {
  const bytes = contentOf(file);
  const text = new TextDecoder(bytes[0] === 0xff ? "utf-16le" : "utf-8").decode(bytes);
  const lines = text.replace(/\\\r?\n/g, " ").split(/\r\n?|\n/);
  return lines.map((line) => line.replace(/(^|\s)#.*|\s--hash\b.*/, "").trim());
}

export function checkRequirements(files: readonly ArchiveFile[], conventions: Conventions, reading: Reading): void {
  const requirements: Requirement[] = [];
  const queue = new Set(files.filter((file) => file.path === "requirements.txt"));
  for (const file of queue) {
    for (const line of linesOf(file)) {
      const refuse = (fix: string): never => {
        throw new UserError(
          `${file.path} has "${line}", and Fission's builder has only the package's own files. ${fix}.`,
        );
      };
      if (OUTSIDE.test(line)) refuse("Remove the line, and put that code in the package with add");
      const nested = NESTED.exec(line)?.[1];
      if (nested && !/^\/|:\/\/|\$\{/.test(nested)) {
        const name = path.posix.join(path.posix.dirname(file.path), nested);
        queue.add(
          files.find((each) => each.path === name) ??
            refuse("Put that file in the package with add, and name it there"),
        );
      }
      const requirement = parseRequirement(line.replace(/^(-e\s*)?(?=git\+)/, "a-repository @ "));
      if (requirement) requirements.push(requirement);
    }
  }
  noteUnmet(requirements, conventions, reading);
}
