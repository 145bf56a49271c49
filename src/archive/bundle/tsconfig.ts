/** The options of a tsconfig.json that change what a bundled file does. */
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import type * as Jsonc from "jsonc-parser";
import { ancestorsOf } from "../text";

type Options = Readonly<Record<string, unknown>>;

/** `paths` and `baseUrl` are not here, since they show in which files are bundled. */
const TYPESCRIPT_OPTIONS = [
  "experimentalDecorators",
  "importsNotUsedAsValues",
  "preserveValueImports",
  "verbatimModuleSyntax",
];
const JSX_OPTIONS = ["jsx", "jsxFactory", "jsxFragmentFactory", "jsxImportSource"];

function isFile(file: string): boolean {
  return fs.existsSync(file) && fs.statSync(file).isFile();
}

export function nearestConfig(directory: string): string | undefined {
  const candidatesIn = (folder: string): string[] =>
    ["tsconfig.json", "jsconfig.json"].map((name) => path.join(folder, name));
  return ancestorsOf(directory).flatMap(candidatesIn).find(isFile);
}

/** Undefined for a base that is missing, which does not stop esbuild either. */
function resolveBase(specifier: string, from: string): string | undefined {
  if (specifier.startsWith(".") || path.isAbsolute(specifier)) {
    const base = path.resolve(path.dirname(from), specifier);
    return [base, `${base}.json`, path.join(base, "tsconfig.json")].find(isFile);
  }
  for (const candidate of [specifier, `${specifier}/tsconfig.json`]) {
    try {
      const file = createRequire(from).resolve(candidate);
      if (file.endsWith(".json")) return file;
    } catch {
      continue;
    }
  }
  return undefined;
}

export function readOptions(file: string | undefined, extenders: readonly string[] = []): Options {
  if (!file || extenders.includes(file)) return {};
  // Loaded here, so that apps that bundle nothing do not pay for it.
  const { parse } = createRequire(__filename)("jsonc-parser") as typeof Jsonc;
  const config = parse(fs.readFileSync(file, "utf8")) as { extends?: unknown; compilerOptions?: Options } | undefined;
  const bases = [config?.extends].flat().filter((base) => typeof base === "string");
  const inherited = bases.map((base) => readOptions(resolveBase(base, file), [...extenders, file]));
  return Object.assign({}, ...inherited, config?.compilerOptions) as Options;
}

/** Only options that differ from the defaults, in a fixed order. */
export function compilerOptionsOf(file: string): Options {
  const isTypeScript = /\.([mc]?ts|tsx)$/.test(file);
  const names = [...(isTypeScript ? TYPESCRIPT_OPTIONS : []), ...(/\.[jt]sx$/.test(file) ? JSX_OPTIONS : [])];
  if (names.length === 0 || file.split(path.sep).includes("node_modules")) return {};
  const options = readOptions(nearestConfig(path.dirname(file)));
  const chosen = Object.fromEntries(names.filter((name) => options[name]).map((name) => [name, options[name]]));
  // The target matters only as this option's default.
  const definesFields = options.useDefineForClassFields ?? !/^es([356]|201\d|202[01])$/i.test(String(options.target));
  return isTypeScript && !definesFields ? { ...chosen, useDefineForClassFields: false } : chosen;
}
