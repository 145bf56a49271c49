/** Code that bundles without an error, and then does not do what it did on the developer's machine. */
import fs from "node:fs";
import path from "node:path";
import type { Message } from "esbuild";
import { type Reading, some } from "../reading";
import { pathFrom } from "../text";
import { describe, externalWith } from "./failure";
import { type BundleInput, packageHolding } from "./inputs";
import type { BundleOptions } from "./options";
import type { Surroundings } from "./surroundings";
import { nearestConfig, readOptions } from "./tsconfig";

const SCRIPT = /\.[cm]?[jt]sx?$/;
const LITERAL = String.raw`["'\x60][^"'\x60\n]*["'\x60]`;
/** A path that starts at the module's own folder, in each way that people write one. */
const OWN_FOLDER_PATH = new RegExp(
  [
    String.raw`(?:__dirname|import\.meta\.dirname)((?:\s*[,+]\s*${LITERAL})+)`,
    String.raw`(?:__dirname|import\.meta\.dirname)\}([^$\x60\n]+)`,
    String.raw`URL\(\s*(${LITERAL}),\s*import\.meta\.url`,
    String.raw`require\.resolve\(\s*(?=.\.)(${LITERAL})`,
  ].join("|"),
  "g",
);
const LOADS_ADDON = /(?:require\(|from )["'](?:bindings|node-gyp-build|@mapbox\/node-pre-gyp)[/"']|\.node["'`]\s*\)/;
const COMPUTED_REQUIRE = /\brequire\(\s*[A-Za-z_$]/;
const DECORATOR = /^\s*@[A-Za-z_$][\w$.]*(\(|\s*$)/m;

interface Bundled {
  readonly inputs: readonly BundleInput[];
  readonly warnings: readonly Message[];
  readonly workingDirectory: string;
  readonly options: BundleOptions;
  readonly surroundings: Surroundings;
}

type Script = BundleInput & { readonly text: string };

/** The files and folders beside a script that it names, as it names them. */
function pathsReadBy({ text, diskPath }: Script): string[] {
  const named = [...text.matchAll(OWN_FOLDER_PATH)].map(([, joined, templated, url, resolved]) => {
    const parts = (joined ?? url ?? resolved)?.match(new RegExp(LITERAL, "g"))?.map((part) => part.slice(1, -1));
    return path.posix.join(".", ...(parts ?? [templated!])).replace(/\/$/, "");
  });
  return named.filter((name) => !/^[./]*$/.test(name) && fs.existsSync(path.resolve(path.dirname(diskPath), name)));
}

function noteMissingFiles(
  scripts: readonly Script[],
  { options, surroundings }: Bundled,
  { base, notify }: Reading,
): void {
  const added = Object.keys(options.add ?? {}).map((key) => path.posix.join(key, "/"));
  const isAdded = (name: string): boolean =>
    added.some((key) => key === "./" || `${name}/`.startsWith(key) || key.startsWith(`${name}/`));
  const bundledPackages = new Set(scripts.map(({ diskPath }) => packageHolding(diskPath)));
  const loadsMissingPeer = (text: string, name: string): boolean =>
    COMPUTED_REQUIRE.test(text) && surroundings.peersOf(name).some((peer) => !bundledPackages.has(peer));
  const holders = new Set<string>();
  for (const script of scripts) {
    const missed = [...new Set(pathsReadBy(script))].filter((name) => !isAdded(name));
    const { text, through } = script;
    if (through) {
      if (missed.length > 0 || LOADS_ADDON.test(text) || loadsMissingPeer(text, through)) holders.add(through);
      continue;
    }
    for (const name of missed) {
      const source = pathFrom(base, path.resolve(path.dirname(script.diskPath), name));
      const key = name.replace(/^(\.\.\/)+/, "");
      const fix = `${key === name ? "Set" : `The bundle is at the package's root, so read "${key}", and set`} add: ${JSON.stringify({ [key]: source })}.`;
      notify(
        "missing-from-bundle",
        `${pathFrom(base, script.diskPath)} seems to read ${name}, which is not in the package. ${fix}`,
      );
    }
  }
  if (holders.size === 0) return;
  const message =
    `The bundle lacks files, drivers or native code that ${some([...holders])} may load. ` +
    `Set ${externalWith(options, holders)}, and list each under dependencies in package.json, so that the builder installs it.`;
  notify("missing-from-bundle", message);
}

function noteOtherMeanings(scripts: readonly Script[], { base, notify }: Reading): void {
  const messages = new Set<string>();
  for (const { diskPath, text } of scripts) {
    const config = /\.[cm]?tsx?$/.test(diskPath) && /\bclass\b/.test(text) && nearestConfig(path.dirname(diskPath));
    if (!config) continue;
    const { emitDecoratorMetadata, target, module, useDefineForClassFields } = readOptions(config);
    if (emitDecoratorMetadata && DECORATOR.test(text)) {
      messages.add(
        `${pathFrom(base, config)} has emitDecoratorMetadata, and esbuild emits none, so decorators cannot see types. ` +
          "Compile with tsc and bundle its output, or give each decorator its type or token.",
      );
    }
    if (target === undefined && useDefineForClassFields === undefined && !/^node/i.test(String(module))) {
      messages.add(
        `${pathFrom(base, config)} has no target, so esbuild sets each class field that has no value to undefined, and tsc 5 does not. ` +
          "Set target or useDefineForClassFields there.",
      );
    }
  }
  for (const message of messages) notify("bundle-changes-meaning", message);
}

export function noteSurprises(bundled: Bundled, reading: Reading): void {
  const { inputs, warnings, workingDirectory } = bundled;
  const scripts = inputs
    .filter(({ diskPath }) => SCRIPT.test(diskPath))
    .map((input) => ({ ...input, text: fs.readFileSync(input.diskPath, "utf8") }));
  const own = scripts.filter(({ through }) => !through);
  noteMissingFiles(scripts, bundled, reading);
  noteOtherMeanings(own, reading);
  for (const warning of warnings.filter(({ location }) => !packageHolding(location?.file ?? "")))
    reading.notify("bundle-changes-meaning", `${describe(warning, workingDirectory, reading.base)}.`);
}
