import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import type * as Esbuild from "esbuild";
import type * as Synckit from "synckit";
import { packageFile } from "../../base/package-file";
import { UserError } from "../../base/user-error";
import { type ArchiveFile, changedError, textFile } from "../files";
import type { Reading } from "../reading";
import { type External, externalsToInstall } from "./externals";
import { explainFailure } from "./failure";
import { type BundleInput, hashInputs, readInputs, wasSavedSince } from "./inputs";
import { withoutMachinePaths, sourceMapFiles } from "./naming";
import type { BundleOptions } from "./options";
import { noteSurprises } from "./surprises";
import { Surroundings } from "./surroundings";
import { unwrapped } from "./umd";
import type { Outcome } from "./umd-worker";

const OUTPUT = "main.mjs";

/** How often to bundle files that keep changing. */
const ATTEMPTS = 3;

type Built = Outcome & { readonly metafile: Esbuild.Metafile };

export interface Bundle {
  readonly file: ArchiveFile;
  /** The source map, and the bundle with a pointer to it. */
  readonly mapped: readonly ArchiveFile[];
  /** What has to be installed beside it. */
  readonly externals: readonly External[];
  /** Undefined for a CommonJS entry, whose exports are known only when it runs. */
  readonly exports?: readonly string[];
  /** Of the inputs and their options, whatever esbuild makes of them. */
  readonly sourceHash: string;
  readonly inputs: readonly BundleInput[];
}

/** Gives bundled CommonJS dependencies what an ES module lacks. Code that keeps its names may declare these again. */
function commonJsGlobals(minify: boolean): string {
  return [
    'import { createRequire as __createRequire } from "node:module";',
    `${minify ? "const" : "var"} require = __createRequire(import.meta.url), __dirname = import.meta.dirname, __filename = import.meta.filename;`,
  ].join("\n");
}

function build(entry: string, workingDirectory: string, options: BundleOptions, reading: Reading): Built {
  // Loaded here, so that apps that bundle nothing do not pay for it.
  const esbuild = createRequire(__filename)("esbuild") as typeof Esbuild;
  const { external = [], loader, define, minify = true, sourceMap = true } = options;
  const settings = {
    absWorkingDir: workingDirectory,
    entryPoints: [`./${path.basename(entry)}`],
    outfile: OUTPUT,
    bundle: true,
    platform: "node",
    target: "node22",
    format: "esm",
    banner: { js: commonJsGlobals(minify) },
    external: [...external],
    loader,
    define,
    minify,
    keepNames: true,
    lineLimit: minify ? 160 : undefined,
    sourcemap: (sourceMap || reading.isDebugged) && "external",
    sourcesContent: reading.isDebugged ?? false,
    metafile: true,
    write: false,
    logLevel: "silent",
  } satisfies Esbuild.BuildOptions;
  const isUmd = (key: string): boolean => {
    const file = path.resolve(workingDirectory, key);
    return /\.c?js$/.test(key) && fs.existsSync(file) && unwrapped(fs.readFileSync(file, "utf8")) !== undefined;
  };
  try {
    const built = esbuild.buildSync(settings);
    if (!Object.entries(built.metafile.inputs).some(([key, { format }]) => format === "cjs" && isUmd(key)))
      return built;
    const { createSyncFn } = createRequire(__filename)("synckit") as typeof Synckit;
    const again = createSyncFn(packageFile("dist/src/archive/bundle/umd-worker.js"))(settings) as Built;
    if (again.errors.length > 0) throw Object.assign(new Error("Bundling failed"), again);
    return again;
  } catch (error) {
    const { errors } = error as Partial<Esbuild.BuildFailure>;
    throw errors ? explainFailure(errors, workingDirectory, options, reading) : error;
  }
}

/** Bundles `entry` and all that it imports into `main.mjs`. */
export function bundle(entry: string, options: BundleOptions, reading: Reading, attempt: number = 1): Bundle {
  const workingDirectory = fs.realpathSync(path.dirname(entry));
  const startMs = Date.now();
  const { outputFiles, metafile, warnings } = build(entry, workingDirectory, options, reading);
  const { entryPoint = "", exports, imports, inputs: kept, cssBundle } = metafile.outputs[OUTPUT]!;
  const inputs = readInputs(metafile, entryPoint, workingDirectory);
  for (const { diskPath } of inputs) reading.watch(diskPath);
  if (cssBundle)
    throw new UserError(`${entry} imports a style sheet. To get its text, set loader: { ".css": "text" }.`);
  const saved = inputs.find((input) => wasSavedSince(input, startMs));
  if (saved && attempt < ATTEMPTS) return bundle(entry, options, reading, attempt + 1);
  if (saved) throw changedError(saved.diskPath);

  const textOf = (name: string): string | undefined =>
    outputFiles.find((file) => path.basename(file.path) === name)?.text;
  const [text = "", map] = [textOf(OUTPUT), textOf(`${OUTPUT}.map`)];
  const code = options.minify === false ? withoutMachinePaths(text, inputs) : text;
  const used = inputs.filter(({ key }) => kept[key]?.bytesInOutput);
  const surroundings = new Surroundings(workingDirectory, reading);
  noteSurprises({ inputs: used, warnings, workingDirectory, options, surroundings }, reading);
  return {
    file: textFile(OUTPUT, code),
    mapped: map ? sourceMapFiles({ name: OUTPUT, code, map, inputs, workingDirectory }, reading) : [],
    externals: externalsToInstall(options.external ?? [], imports, surroundings, reading),
    exports: metafile.inputs[entryPoint]?.format === "cjs" ? undefined : exports,
    sourceHash: hashInputs(inputs, options),
    inputs,
  };
}
