import path from "node:path";
import { UserError } from "../user-error";
import { readOptionalText } from "./text";

/** Whether the directory's package.json lists anything for `npm install` to bring to a function. */
export function hasNpmDependencies(directory: string): boolean {
  const file = path.join(directory, "package.json");
  const text = readOptionalText(file) ?? "{}";
  try {
    const manifest = JSON.parse(text) as { dependencies?: object; optionalDependencies?: object };
    return Object.keys({ ...manifest.dependencies, ...manifest.optionalDependencies }).length > 0;
  } catch (error) {
    throw new UserError(`${file} is not valid JSON (${(error as Error).message}). Correct it.`);
  }
}
