import fs from "node:fs";
import { UserError } from "../user-error";

/** The text of a settings file, without its BOM; undefined when there is no such file. */
export function readOptionalText(file: string): string | undefined {
  if (!fs.existsSync(file)) return undefined;
  const bytes = fs.readFileSync(file);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new UserError(`${file} is not UTF-8 text. Save it as UTF-8.`);
  }
}
