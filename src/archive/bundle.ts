import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import type * as Esbuild from "esbuild";
import { UserError } from "../user-error";
import { hashInputs, readInputs, wasSavedSince } from "./bundle-inputs";
import { type ArchiveFile, changedError, textFile } from "./files";

/** Gives bundled CommonJS dependencies what an ES module lacks. */
const COMMONJS_GLOBALS = [
  'import { createRequire as __createRequire } from "node:module";',
  "const require = __createRequire(import.meta.url), __dirname = import.meta.dirname, __filename = import.meta.filename;",
].join("\n");

/** How often to bundle files that keep changing. */
const ATTEMPTS = 3;

export interface Bundle {
  readonly file: ArchiveFile;
  /** Undefined for a CommonJS entry, whose exports are known only when it runs. */
  readonly exports?: readonly string[];
  readonly inputs: readonly string[];
  /** Of the inputs and their compiler options, whatever esbuild makes of them. */
  readonly sourceHash: string;
}

function describe({ text, location }: Esbuild.Message, workingDirectory: string): string {
  if (!location) return text;
  const file = path.relative(process.cwd(), path.resolve(workingDirectory, location.file));
  return `${file}:${location.line}:${location.column + 1}: ${text}`;
}

/** Bundles `entry` and all that it imports into `main.mjs`. */
export function bundle(entry: string, attempt: number = 1): Bundle {
  // Loaded here, so that apps that bundle nothing do not pay for it.
  const esbuild = createRequire(__filename)("esbuild") as typeof Esbuild;
  const workingDirectory = fs.realpathSync(path.dirname(entry));
  const startMs = Date.now();
  try {
    const { outputFiles, metafile } = esbuild.buildSync({
      absWorkingDir: workingDirectory,
      entryPoints: [`./${path.basename(entry)}`],
      outfile: "main.mjs",
      bundle: true,
      platform: "node",
      target: "node22",
      format: "esm",
      banner: { js: COMMONJS_GLOBALS },
      // Unminified output names each module by its path, which differs between machines.
      minify: true,
      keepNames: true,
      lineLimit: 160,
      metafile: true,
      write: false,
      logLevel: "silent",
    });
    const output = metafile.outputs["main.mjs"];
    const isCommonJs = metafile.inputs[output?.entryPoint ?? ""]?.format === "cjs";
    if (outputFiles.length > 1) throw new UserError(`${entry} imports a style sheet. Import only code, JSON and .txt.`);
    const inputs = readInputs(metafile, output?.entryPoint ?? "", workingDirectory);
    const saved = inputs.find((input) => wasSavedSince(input, startMs));
    if (saved && attempt < ATTEMPTS) return bundle(entry, attempt + 1);
    if (saved) throw changedError(saved.diskPath);
    return {
      file: textFile("main.mjs", outputFiles[0]?.text ?? ""),
      exports: isCommonJs ? undefined : output?.exports,
      inputs: inputs.map((input) => input.diskPath),
      sourceHash: hashInputs(inputs),
    };
  } catch (error) {
    const { errors } = error as Partial<Esbuild.BuildFailure>;
    if (!errors) throw error;
    throw new UserError(`Bundling failed.\n${errors.map((message) => describe(message, workingDirectory)).join("\n")}`);
  }
}
