/** How each of Fission's runtimes finds a handler, and when its code needs the builder. */
import type { EntrypointRule } from "./entrypoints";

export type Language = "python" | "node" | "go" | "other";

/** The conventions that the library knows about a runtime. */
export interface Conventions {
  readonly language: Language;
  /** Code with a matching file at its root goes through the builder. */
  readonly buildsOn?: RegExp;
  /** The builder installs what `manifest` lists only if `name` is beside it. */
  readonly lockFile?: { readonly name: string; readonly manifest: string; readonly command: string };
  /** For the language "other". Without one, an entrypoint is optional and unchecked. */
  readonly entrypoint?: EntrypointRule;
  /** Variables that the builder needs. */
  readonly builderEnv?: Readonly<Record<string, string>>;
  /** The runtime loads the archive itself, as a jar. */
  readonly keepsArchive?: boolean;
  /** The runtime speaks only version 1 of Fission's interface: one bare file, no entrypoint, and a pool of 3. */
  readonly takesOneFile?: boolean;
  /** Modules in a Python image, beside the standard library, that are found before a function's own. */
  readonly imageModules?: readonly string[];
  /** The versions of the distributions in the pinned Python image, by their normalized names. */
  readonly imageVersions?: Readonly<Record<string, string>>;
}

const FLASK_MODULES = `bjoern blinker certifi chardet charset_normalizer click dateutil flask flask_sockets gevent gevent_ws
  greenlet hiredis httplib2 idna importlib_metadata itsdangerous jinja2 markupsafe pip pyparsing redis requests sentry_sdk
  server six socket_tracker urllib3 werkzeug zipp zope`;
const FASTAPI_MODULES = `annotated_doc annotated_types anyio click fastapi h11 idna pip pydantic pydantic_core server
  starlette typing_extensions typing_inspection uvicorn`;

const FLASK_VERSIONS = `bjoern==3.2.2 blinker==1.9.0 certifi==2026.5.20 chardet==7.4.3 charset-normalizer==3.4.7 click==8.4.1
  flask==3.1.3 gevent==26.5.0 gevent-ws==2.1.0 greenlet==3.5.1 hiredis==3.4.0 httplib2==0.31.2 idna==3.18
  importlib-metadata==9.0.0 itsdangerous==2.2.0 jinja2==3.1.6 markupsafe==3.0.3 pyparsing==3.3.2 python-dateutil==2.9.0.post0
  redis==8.0.0 requests==2.34.2 sentry-sdk==2.61.1 six==1.17.0 urllib3==2.7.0 werkzeug==3.1.8 zipp==4.1.0 zope-event==6.2 zope-interface==8.5`;
const FASTAPI_VERSIONS = "fastapi==0.136.3 uvicorn==0.49.0";
const versions = (pins: string): Record<string, string> =>
  Object.fromEntries(pins.split(/\s+/).map((pin) => pin.split("==") as [string, string]));

const python = { language: "python", buildsOn: /^requirements\.txt$/ } as const;

export const CONVENTIONS = {
  flask: { ...python, imageModules: FLASK_MODULES.split(/\s+/), imageVersions: versions(FLASK_VERSIONS) },
  fastapi: { ...python, imageModules: FASTAPI_MODULES.split(/\s+/), imageVersions: versions(FASTAPI_VERSIONS) },
  python,
  // Whether a package.json needs the builder depends on what it lists. From 1.25 on, Fission cannot unpack a build
  // that has symbolic links, which npm would make in node_modules/.bin.
  node: { language: "node", builderEnv: { NPM_CONFIG_BIN_LINKS: "false" } },
  go: { language: "go", buildsOn: /\.go$/ },
  other: { language: "other" },
} as const satisfies Record<string, Conventions>;

const SCRIPTS = { python: /\.py$/, node: /\.[mc]?js$/, go: /\.go$/ } as const;

export function rootFiles(files: readonly string[]): string[] {
  return files.filter((file) => !file.includes("/"));
}

export function languageOf(file: string): Language {
  return (["python", "node", "go"] as const).find((name) => SCRIPTS[name].test(file)) ?? "other";
}

/** For a runtime that the library does not know: the conventions that a `main.*` file suggests. */
export function guessConventions(files: readonly string[]): Conventions {
  const mains = files.filter((file) => /^main\.\w+$/.test(file));
  const language = (["python", "node", "go"] as const).find((name) => mains.some((file) => SCRIPTS[name].test(file)));
  return CONVENTIONS[language ?? "other"];
}

/** The entrypoint in `main.*`, or in the only script at the root. */
export function defaultEntrypoint(language: Language, files: readonly string[]): string | undefined {
  if (language === "other") return undefined;
  if (language === "go") return "Handler";
  const stems = rootFiles(files)
    .filter((file) => SCRIPTS[language].test(file))
    .map((file) => file.replace(SCRIPTS[language], ""));
  const preferred = (language === "node" ? ["main", "index"] : ["main"]).find((stem) => stems.includes(stem));
  const stem = preferred ?? (stems.length === 1 ? stems[0] : undefined);
  if (stem === undefined || stem.includes(".")) return undefined;
  return language === "python" ? `${stem}.main` : stem;
}

const FORMS = {
  python: {
    pattern: /^[^./\\:]+(\.[^./\\:]+)*(?<!\.py)(:[^./\\:()]+(\.[^./\\:()]+)*(\(\))?)?$/,
    help: 'Write "module.function", as in "api.notes.handle", or "module:app" for a web application, with no ".py"',
  },
  node: {
    pattern: /^[^./\\][^.\\]*(\.(?![mc]?[jt]s$)[^./\\]+)?$/,
    help: 'Write "file" for a default export or "file.export", with no extension and no other dot',
  },
  go: { pattern: /^\p{Lu}[\p{L}\p{N}_]*$/u, help: 'Write the name of an exported symbol, as in "Handler"' },
} as const;

function candidateFiles(language: "python" | "node", entrypoint: string): string[] {
  const parts = entrypoint.split(".");
  if (language === "node") return [".js", ".mjs", ".cjs"].map((extension) => `${parts[0]}${extension}`);
  const module =
    (entrypoint.includes(":") ? entrypoint.split(":")[0]!.split(".") : parts.slice(0, -1)).join("/") || "main";
  return [`${module}.py`, `${module}/__init__.py`];
}

/** Why the runtime could not load `entrypoint`, with the fix. Without `files` only its form is checked. */
export function entrypointProblem(
  language: Language,
  entrypoint: string,
  files?: readonly string[],
): string | undefined {
  if (language === "other") return undefined;
  if (!FORMS[language].pattern.test(entrypoint)) return `is not in the runtime's form. ${FORMS[language].help}`;
  if (!files || language === "go") return undefined;
  const candidates = candidateFiles(language, entrypoint);
  if (candidates.some((file) => files.includes(file))) return undefined;
  const scripts = files.filter((file) => SCRIPTS[language].test(file));
  const has = scripts.length > 0 ? `It has ${scripts.slice(0, 8).join(", ")}` : `It has no ${language} file`;
  return `needs ${candidates.join(" or ")}, which is not in the package. ${has}. Change the entrypoint or add the file`;
}

/** Methods that the runtime answers with 405 without calling the function. */
export function unroutedMethods(language: Language): readonly string[] {
  return language === "python" ? ["PATCH", "CONNECT", "TRACE"] : [];
}
