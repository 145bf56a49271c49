import type { Construct } from "constructs";
import { contentOf } from "../../src/archive/files";
import { type EntrypointRule, type Listing, ruleProblem } from "../../src/fission/entrypoints";
import {
  CONVENTIONS,
  type Conventions,
  defaultEntrypoint,
  entrypointProblem,
  type Language,
} from "../../src/fission/languages";
import { isToken } from "../../src/terraform/expression";
import { fail, onBehalfOf } from "../checks/errors";
import type { IPackage } from "../package";
import type { LocalCode } from "./local-code";

const WITHOUT_FILES: Record<Language, string | undefined> = {
  python: "main.main",
  go: "Handler",
  node: undefined,
  other: undefined,
};

function bundleEntrypoint(construct: Construct, exports: readonly string[], given?: string): string {
  const [, wanted = "default"] = given?.split(".") ?? [];
  const preferred = ["default", "handler"].find((name) => exports.includes(name));
  const chosen = given === undefined ? (preferred ?? (exports.length === 1 ? exports[0] : undefined)) : wanted;
  // The runtime also looks for a named handler on the default export.
  if (chosen !== undefined && (exports.includes(chosen) || exports.includes("default"))) {
    return given ?? (chosen === "default" ? "main" : `main.${chosen}`);
  }
  const has = exports.length > 0 ? `It exports ${exports.join(", ")}` : "It exports nothing";
  fail(
    construct,
    `the bundle has no export "${wanted}". ${has}. Export the handler as the default, or set entrypoint: "main.<export>".`,
  );
}

function listingOf({ paths, needsBuild, content }: LocalCode): Listing | undefined {
  const textOf = (wanted: string): string | undefined => {
    const file = content.packed ? undefined : content.files.find(({ path }) => path === wanted);
    return file && contentOf(file).toString();
  };
  return paths && { paths, isBuilt: needsBuild, textOf };
}

function entrypointByRule(
  construct: Construct,
  rule: EntrypointRule,
  code?: Listing,
  given?: string,
): string | undefined {
  if (given !== undefined) {
    const problem = ruleProblem(rule, given, code);
    return problem ? fail(construct, `entrypoint "${given}" ${problem}.`) : given;
  }
  if (rule.loadsWithout?.(code)) return undefined;
  return (
    onBehalfOf(construct, () => rule.guess?.(code)) ??
    fail(construct, `this runtime needs an entrypoint, and the code suggests none. Set entrypoint to ${rule.help}.`)
  );
}

/** The language of a Package's code, and the entrypoint to send: checked if given, else worked out. */
export function resolveHandler(
  construct: Construct,
  fissionPackage: IPackage,
  given?: string,
): { language: Language; entrypoint?: string } {
  const { environment, localCode: code, hasOwnBuild } = fissionPackage;
  const conventions: Conventions = code?.conventions ?? environment.runtime?.conventions ?? CONVENTIONS.other;
  const { language, takesOneFile, entrypoint: rule } = conventions;
  if (takesOneFile && given !== undefined) fail(construct, "this runtime ignores entrypoint. Remove it.");
  if (isToken(given)) return { language, entrypoint: given };
  const { keepsArchive } = environment;
  if (rule) {
    // A runtime that expects files sees none of those in an archive that stays packed.
    const listing = code && (!keepsArchive || conventions.keepsArchive) ? listingOf(code) : undefined;
    return { language, entrypoint: entrypointByRule(construct, rule, listing, given) };
  }
  if (keepsArchive) return { language, entrypoint: given };

  const files = hasOwnBuild ? undefined : code?.paths;
  const exports = code?.content.exports;
  const fallback = code?.paths ? defaultEntrypoint(language, code.paths) : WITHOUT_FILES[language];
  const entrypoint = given ?? fallback;
  if (entrypoint === undefined) {
    if (!files || language === "other") return { language };
    const main = language === "python" ? "main.py" : "main.js";
    fail(
      construct,
      `the code has no ${main} at its root, only ${files.slice(0, 8).join(", ")}. Add one, or set entrypoint.`,
    );
  }
  const problem = entrypointProblem(language, entrypoint, files);
  if (problem) fail(construct, `entrypoint "${entrypoint}" ${problem}.`);
  if (language === "go" && files && !files.some((file) => /^[^/]+\.(go|so)$/.test(file))) {
    fail(construct, "the code has no .go file at its root, where Fission's builder looks. Move package main there.");
  }
  return { language, entrypoint: exports ? bundleEntrypoint(construct, exports, given) : entrypoint };
}
