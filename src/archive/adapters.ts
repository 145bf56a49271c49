/** The files of src/adapters/, as they go into a package. */
import fs from "node:fs";
import { packageFile } from "../base/package-file";
import { ADAPTER_FOLDER } from "../fission/code/adapted-entrypoints";
import { type ArchiveFile, textFile } from "./files";

const PYTHON = "src/adapters/python";

const copyOf = (source: string, name: string): ArchiveFile =>
  textFile(`${ADAPTER_FOLDER}/${name}`, fs.readFileSync(packageFile(source), "utf8"));

const READERS = {
  node: (): ArchiveFile[] => [
    copyOf("dist/node-adapter.js", "load.js"),
    // Whatever type the user's own package.json has.
    textFile(`${ADAPTER_FOLDER}/package.json`, '{ "type": "commonjs" }\n'),
  ],
  python: (): ArchiveFile[] => ["__init__.py", "asgi.py", "prefix.py"].map((name) => copyOf(`${PYTHON}/${name}`, name)),
};

const read: Partial<Record<keyof typeof READERS, readonly ArchiveFile[]>> = {};

export function adapterFiles(language: keyof typeof READERS): readonly ArchiveFile[] {
  return (read[language] ??= READERS[language]());
}
