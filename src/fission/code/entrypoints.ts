/** What the entrypoint means to each runtime beyond Python, Node and Go. */
import path from "node:path";

/** What is known of code whose paths can be listed. */
export interface Listing {
  readonly paths: readonly string[];
  /** The builder may add files. */
  readonly isBuilt: boolean;
  /** Undefined inside a ready archive. */
  readonly textOf: (file: string) => string | undefined;
}

export interface EntrypointRule {
  /** The form, in words that fit "Write …". */
  readonly help: string;
  readonly pattern?: RegExp;
  /** Whether the runtime may load this code with no entrypoint. */
  readonly loadsWithout?: (code: Listing | undefined) => boolean;
  readonly guess?: (code: Listing | undefined) => string | undefined;
  /** The file or folder of the package that an entrypoint names. */
  readonly pathOf?: (entrypoint: string) => string;
}

function only(items: readonly string[]): string | undefined {
  return items.length === 1 ? items[0] : undefined;
}

function atRoot(code: Listing | undefined): string[] {
  return code?.paths.filter((file) => !file.includes("/")) ?? [];
}

/** What the first group of `pattern` holds, for each path that matches. */
function captures(code: Listing | undefined, pattern: RegExp): string[] {
  return [...new Set(code?.paths.flatMap((file) => pattern.exec(file)?.[1] ?? []))];
}

function mainScript(roots: readonly string[], extension: string): string | undefined {
  const preferred = [`main${extension}`, `index${extension}`].find((file) => roots.includes(file));
  return preferred ?? only(roots.filter((file) => file.endsWith(extension)));
}

function guessRuby(code: Listing | undefined): string | undefined {
  if (!code || code.isBuilt) return "handler";
  const mayDefineIt = (file: string): boolean =>
    file.endsWith(".rb") && (code.textOf(file)?.includes("handler") ?? true);
  return code.paths.some(mayDefineIt) ? "handler" : undefined;
}

function guessPhp(code: Listing | undefined): string | undefined {
  const file = mainScript(atRoot(code), ".php");
  const text = file && code?.textOf(file);
  if (text === undefined) return undefined;
  const functions = [...text.matchAll(/(?:^|<\?php)\s*function\s+(\w+)/gm)].map(([, name]) => name);
  // A bare file is run again for each request, and PHP cannot declare a function twice.
  if (functions.length === 0) return file;
  return functions.includes("handler") && !/(?:^|<\?php)\s*namespace\s/m.test(text) ? `${file}::handler` : undefined;
}

function guessScript(code: Listing | undefined): string | undefined {
  // The builder runs build.sh.
  const roots = atRoot(code).filter((file) => !code?.isBuilt || file !== "build.sh");
  return mainScript(roots, ".sh") ?? (code?.isBuilt ? undefined : only(roots));
}

function guessClass(code: Listing | undefined): string | undefined {
  const pattern = code?.isBuilt ? /^src\/main\/java\/([^-]+)\.java$/ : /^([^$-]+)\.class$/;
  return only(captures(code, pattern))?.replaceAll("/", ".");
}

export const ENTRYPOINT_RULES = {
  ruby: {
    help: 'the name of a top-level method, as in "handler", with no file name',
    pattern: /^[^./:]+$/,
    guess: guessRuby,
  },
  php: {
    help: '"file::function", as in "index.php::handler", or only the file if it prints its response',
    guess: guessPhp,
    pathOf: (entrypoint) => entrypoint.split("::")[0]!,
  },
  binary: {
    help: 'the path of the shell script, as in "main.sh"',
    // Code that cannot be listed may be one bare file.
    loadsWithout: (code) => !code,
    guess: guessScript,
    pathOf: (entrypoint) => entrypoint,
  },
  jvm: {
    help: 'the full name of the class that implements io.fission.Function, as in "com.example.Hello"',
    pattern: /^[^./:]+(\.[^./:]+)*$/,
    guess: guessClass,
  },
  tensorflow: {
    help: 'the folder that holds the model\'s numbered versions, as in "model" or "model:classify"',
    loadsWithout: (code) => !code || code.isBuilt || code.paths.some((file) => /^\d+\//.test(file)),
    guess: (code) => only(captures(code, /^(.+)\/\d+\/saved_model\.pb(?:txt)?$/)),
    pathOf: (entrypoint) => entrypoint.split(":")[0]!,
  },
  rust: {
    help: 'the name of the binary, as in "server"',
    loadsWithout: (code) => !code || code.isBuilt || atRoot(code).length === 1 || code.paths.includes("handler"),
    pathOf: (entrypoint) => entrypoint,
  },
} as const satisfies Record<string, EntrypointRule>;

/** Why the runtime could not load `entrypoint`, with the fix. */
export function ruleProblem(rule: EntrypointRule, entrypoint: string, code: Listing | undefined): string | undefined {
  if (rule.pattern?.test(entrypoint) === false) return `is not in the runtime's form. Write ${rule.help}`;
  if (!rule.pathOf || !code || code.isBuilt) return undefined;
  const wanted = path.posix.join(".", rule.pathOf(entrypoint)).replace(/\/$/, "");
  // What lies outside the package belongs to the image.
  if (wanted === "." || wanted.startsWith("..")) return undefined;
  if (code.paths.some((file) => file === wanted || file.startsWith(`${wanted}/`))) return undefined;
  return `needs ${wanted}, which is not in the package. It has ${code.paths.slice(0, 8).join(", ")}. Write ${rule.help}`;
}
