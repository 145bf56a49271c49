/** The files of src/adapters/, as they go into a package. */
import fs from "node:fs";
import { packageFile } from "../base/package-file";
import { type Adapter, ADAPTER_FOLDER } from "../fission/code/adapted-entrypoints";
import { type ArchiveFile, textFile } from "./files";

const PYTHON = "src/adapters/python";

/** A builder runs its command in the package's folder. */
export const BUILD_COMMANDS = {
  python: `python3 ${ADAPTER_FOLDER}/install.py`,
  go: `sh ${ADAPTER_FOLDER}/build-go.sh`,
} as const;

const copyOf = (source: string, name: string): ArchiveFile =>
  textFile(`${ADAPTER_FOLDER}/${name}`, fs.readFileSync(packageFile(source), "utf8"));

const READERS = {
  node: (): ArchiveFile[] => [
    copyOf("dist/node-adapter.js", "load.js"),
    // Whatever type the user's own package.json has.
    textFile(`${ADAPTER_FOLDER}/package.json`, '{ "type": "commonjs" }\n'),
  ],
  python: (): ArchiveFile[] =>
    fs
      .readdirSync(packageFile(PYTHON))
      .filter((name) => name.endsWith(".py"))
      .map((name) => copyOf(`${PYTHON}/${name}`, name)),
  "plain python": (): ArchiveFile[] => ["state.py", "tracing.py"].map((name) => copyOf(`${PYTHON}/${name}`, name)),
};

const read: Partial<Record<Adapter, readonly ArchiveFile[]>> = {};

export function adapterFiles(adapter: Adapter): readonly ArchiveFile[] {
  return (read[adapter] ??= READERS[adapter]());
}

export function builderScript(name: "install.py" | "build-go.sh"): ArchiveFile {
  return copyOf(`src/adapters/builders/${name}`, name);
}
