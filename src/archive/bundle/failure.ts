/** esbuild's errors, each with the option of `Code.bundle` that mends it. */
import path from "node:path";
import type { Message } from "esbuild";
import { UserError } from "../../base/user-error";
import type { Reading } from "../reading";
import { pathFrom } from "../text";
import { packageHolding, packageNamed } from "./inputs";
import type { BundleOptions } from "./options";

const SHOWN = 10;

export function describe({ text, location }: Message, workingDirectory: string, base: string): string {
  if (!location) return text;
  const file = pathFrom(base, path.resolve(workingDirectory, location.file));
  return `${file}:${location.line}:${location.column + 1}: ${text}`;
}

/** The option as it would be with `names` too. */
export function externalWith({ external = [] }: BundleOptions, names: Iterable<string>): string {
  return `external: [${[...new Set([...external, ...names])].map((name) => JSON.stringify(name)).join(", ")}]`;
}

export function explainFailure(
  errors: readonly Message[],
  workingDirectory: string,
  options: BundleOptions,
  { base, watch }: Reading,
): UserError {
  const [externals, extensions, advice] = [new Set<string>(), new Set<string>(), new Set<string>()];
  for (const { text, location } of errors) {
    const importer = path.resolve(workingDirectory, location?.file ?? ".");
    const missing = /^Could not resolve "(.+)"$/.exec(text)?.[1];
    const [, extension, file = ""] = /^No loader is configured for "(.+?)" files: (.+)$/.exec(text) ?? [];
    const isRelative = missing?.startsWith(".");
    const holder = packageHolding(extension ? file : importer);
    if (location) watch(importer);
    if (missing && isRelative) watch(path.dirname(path.resolve(path.dirname(importer), missing)));

    if (missing && !isRelative && holder) externals.add(packageNamed(missing));
    else if (missing && !isRelative) advice.add(`Install ${packageNamed(missing)}, or list it in external.`);
    else if (holder) externals.add(holder);
    else if (extension) extensions.add(extension);
  }
  if (externals.size > 0) {
    advice.add(
      `Set ${externalWith(options, externals)}. The builder installs those that your package.json lists, and the code must never need the others.`,
    );
  }
  if (extensions.size > 0) {
    const loaders = [...extensions].map((extension) => `"${extension}": "text"`);
    advice.add(`Set loader: { ${loaders.join(", ")} }, or "binary" for bytes.`);
  }
  const lines = errors.slice(0, SHOWN).map((message) => describe(message, workingDirectory, base));
  if (errors.length > SHOWN) lines.push(`and ${errors.length - SHOWN} more.`);
  return new UserError(["Bundling failed.", ...lines, ...advice].join("\n"));
}
