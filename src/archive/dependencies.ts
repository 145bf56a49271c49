/** Whether code needs the builder, and the files that make Fission's own builder install what the code lists. */
import path from "node:path";
import { rootFiles } from "../fission/code/languages";
import type { Plan, Subject } from "./dependency-plan";
import { textFile } from "./files";
import { dependenciesOf, type NpmManifest, prepareNpmInstall, readManifest } from "./npm";
import { planPyproject } from "./python/plan";
import { checkRequirements } from "./python/requirements";
import type { Reader } from "./reader";
import { type Reading, some } from "./reading";
import type { CodeSource } from "./source";

/** The package.json that the user put at the package's root, if the builder is to install from it. */
export function npmManifestOf(source: CodeSource, reader: Reader, { base }: Reading): NpmManifest | undefined {
  if (source.kind === "inline" || source.kind === "file") return undefined;
  if (reader.build === false || (reader.conventions?.language ?? "node") !== "node") return undefined;
  const file = source.add?.["package.json"] ?? (source.kind === "directory" && path.join(source.path, "package.json"));
  const manifest = file ? readManifest(path.resolve(base, file)) : {};
  return Object.keys(dependenciesOf(manifest)).length > 0 ? manifest : undefined;
}

function planNode({ source, content, paths, reader }: Subject, reading: Reading): Plan {
  const hasManifest = paths.includes("package.json");
  if (content.packed) return { hasBuildFile: hasManifest && !paths.some((file) => file.startsWith("node_modules/")) };
  const manifest = hasManifest && npmManifestOf(source, reader, reading);
  const runsNpm = reader.isStock && !reader.hasOwnBuild;
  if (manifest)
    return { hasBuildFile: true, generated: runsNpm ? prepareNpmInstall(manifest, content.files, reading) : [] };

  const { dependencies = {} } = content.bundle ?? {};
  if (Object.keys(dependencies).length === 0 || reader.build === false) return {};
  if (hasManifest) {
    reading.notify(
      "not-installed",
      `The added package.json lacks ${some(Object.keys(dependencies))}. List each there.`,
    );
    return {};
  }
  const text = JSON.stringify({ private: true, dependencies }, null, 2);
  return { installs: true, generated: [textFile("package.json", `${text}\n`)] };
}

export function planDependencies(subject: Subject, reading: Reading): Plan {
  const { conventions, paths, content, reader } = subject;
  if (conventions.language === "node") return planNode(subject, reading);
  const hasBuildFile = rootFiles(paths).some((file) => conventions.buildsOn?.test(file));
  if (conventions.language !== "python" || content.packed || reader.hasOwnBuild) return { hasBuildFile };
  if (!hasBuildFile) return paths.includes("pyproject.toml") ? planPyproject(subject, reading) : {};
  if (reader.isStock && reader.build !== false) checkRequirements(content.files, conventions, reading);
  return { hasBuildFile };
}
