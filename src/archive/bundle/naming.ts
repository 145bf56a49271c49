/** esbuild names each module by its path, which depends on the machine. These put the inputs' lasting names there. */
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { type ArchiveFile, textFile } from "../files";
import type { Reading } from "../reading";
import type { BundleInput } from "./inputs";

/** In code that is not minified, a module starts with a comment, and a wrapped one with a method of its name. */
const MODULE_HEADING = /^(\/\/ | *(?:async )?")(.+?)("\(.*)?$/gm;

export function withoutMachinePaths(code: string, inputs: readonly BundleInput[]): string {
  const unescape = (text: string): string =>
    text.replace(/\\(?:x(\w\w)|u(\w{4}))/g, (_, byte?: string, unit?: string) =>
      String.fromCharCode(parseInt(byte ?? unit!, 16)),
    );
  const names = new Map(inputs.map(({ key, name }) => [key, JSON.stringify(name).slice(1, -1)]));
  return code.replace(
    MODULE_HEADING,
    (_, start: string, key: string, end: string = "") => start + (names.get(unescape(key)) ?? key) + end,
  );
}

interface Mapped {
  readonly name: string;
  readonly code: string;
  readonly map: string;
  readonly inputs: readonly BundleInput[];
  readonly workingDirectory: string;
}

export function sourceMapFiles(
  { name, code, map, inputs, workingDirectory }: Mapped,
  { isDebugged }: Reading,
): ArchiveFile[] {
  const names = new Map(inputs.map((input) => [input.diskPath, input.name]));
  const rename = (source: string): string => {
    const url = URL.parse(source, pathToFileURL(path.join(workingDirectory, name)).href);
    if (url?.protocol !== "file:" || url.host) return source;
    if (isDebugged) return url.href;
    // An input's own source map leads to files that were not bundled.
    const lasting = names.get(fileURLToPath(url))?.split("/").map(encodeURIComponent).join("/");
    return (
      lasting?.replaceAll("%40", "@") ??
      /.*\/(node_modules\/.*)/.exec(url.pathname)?.[1] ??
      path.posix.basename(url.pathname)
    );
  };
  const parsed = JSON.parse(map) as { sources: string[] };
  const renamed = JSON.stringify({ ...parsed, sources: parsed.sources.map(rename) });
  // A browser's debugger cannot read a file.
  const url = isDebugged ? `data:application/json;base64,${Buffer.from(renamed).toString("base64")}` : `${name}.map`;
  return [textFile(name, `${code}//# sourceMappingURL=${url}\n`), textFile(`${name}.map`, renamed)];
}
