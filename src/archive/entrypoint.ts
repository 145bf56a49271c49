/** Checks the entrypoint that a function gives, or works one out from its code. */
import { UserError } from "../base/user-error";
import { isApplication } from "../fission/code/adapted-entrypoints";
import { type EntrypointRule, type Listing, ruleProblem } from "../fission/code/entrypoints";
import {
  CONVENTIONS,
  type Conventions,
  defaultEntrypoint,
  entrypointProblem,
  type Language,
} from "../fission/code/languages";
import { contentOf } from "./files";
import type { CodeFacts, Reader } from "./reader";

const WITHOUT_FILES: Record<Language, string | undefined> = {
  python: "main.main",
  go: "Handler",
  node: undefined,
  other: undefined,
};

function fail(message: string): never {
  throw new UserError(message);
}

function bundleEntrypoint(exports: readonly string[], given?: string): string {
  const [, wanted = "default"] = given?.split(".") ?? [];
  const preferred = ["default", "handler", "app"].find((name) => exports.includes(name));
  const chosen = given === undefined ? (preferred ?? (exports.length === 1 ? exports[0] : undefined)) : wanted;
  // The runtime also looks for a named handler on the default export.
  if (chosen !== undefined && (exports.includes(chosen) || exports.includes("default"))) {
    return given ?? (chosen === "default" ? "main" : `main.${chosen}`);
  }
  const has = exports.length > 0 ? `It exports ${exports.join(", ")}` : "It exports nothing";
  fail(
    `the bundle has no export "${wanted}". ${has}. Export the handler as the default, or set entrypoint: "main.<export>".`,
  );
}

function listingOf({ paths, needsBuild, content }: CodeFacts): Listing | undefined {
  const textOf = (wanted: string): string | undefined => {
    const file = content.packed ? undefined : content.files.find(({ path }) => path === wanted);
    return file && contentOf(file).toString();
  };
  return paths && { paths, isBuilt: needsBuild, textOf };
}

function entrypointByRule(rule: EntrypointRule, code?: Listing, given?: string): string | undefined {
  if (given !== undefined) {
    const problem = ruleProblem(rule, given, code);
    return problem ? fail(`entrypoint "${given}" ${problem}.`) : given;
  }
  if (rule.loadsWithout?.(code)) return undefined;
  return (
    rule.guess?.(code) ??
    fail(`this runtime needs an entrypoint, and the code suggests none. Set entrypoint to ${rule.help}.`)
  );
}

/** The user's own files decide, where they can. */
function defaultOf({ conventions: { language }, content, paths = [] }: CodeFacts): string | undefined {
  const own = content.packed ? paths : content.files.map(({ path }) => path);
  return defaultEntrypoint(language, own) ?? defaultEntrypoint(language, paths);
}

/** The entrypoint as the user would write it. `code` is undefined if it is not on this machine. */
export function resolveEntrypoint(reader: Reader, code: CodeFacts | undefined, given?: string): string | undefined {
  if (reader.takesOneFile) return undefined;
  const conventions: Conventions = code?.conventions ?? reader.conventions ?? CONVENTIONS.other;
  const { language, entrypoint: rule } = conventions;
  if (rule) {
    // A runtime that expects files sees none of those in an archive that stays packed.
    const listing = code && (!reader.keepsArchive || conventions.keepsArchive) ? listingOf(code) : undefined;
    return entrypointByRule(rule, listing, given);
  }
  if (reader.keepsArchive) return given;

  const files = reader.hasOwnBuild ? undefined : code?.paths;
  const exports = code?.content.bundle?.exports;
  const entrypoint = given ?? (code?.paths ? defaultOf(code) : WITHOUT_FILES[language]);
  if (entrypoint === undefined) {
    if (!files || language === "other") return undefined;
    const main = language === "python" ? "main.py" : "main.js";
    fail(`the code has no ${main} at its root, only ${files.slice(0, 8).join(", ")}. Add one, or set entrypoint.`);
  }
  const problem = entrypointProblem(language, entrypoint, files);
  if (problem) fail(`entrypoint "${entrypoint}" ${problem}.`);
  if (language === "go" && files && !files.some((file) => /^[^/]+\.(go|so)$/.test(file))) {
    fail("the code has no .go file at its root, where Fission's builder looks. Move package main there.");
  }
  if (isApplication(language, entrypoint) && (!code || code.content.packed)) {
    fail(
      `entrypoint "${entrypoint}" names an application, which needs files that the synth adds. Use Code.fromDirectory.`,
    );
  }
  return exports && entrypoint.split(".")[0] === "main" ? bundleEntrypoint(exports, given) : entrypoint;
}
