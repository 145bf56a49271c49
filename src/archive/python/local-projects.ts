/** Projects of this machine, as an installer would leave them: their modules, and their metadata. */
import fs from "node:fs";
import path from "node:path";
import { UserError } from "../../base/user-error";
import { placed } from "../additions";
import { type ArchiveFile, contentOf, overlaid, textFile } from "../files";
import type { Reading } from "../reading";
import { pathFrom, readOptionalText } from "../text";
import { layoutOf, moduleOf, NOT_SHIPPED, type Placement } from "./layout";
import type { Pyproject } from "./pyproject";

const VERSION = /^(?:__version__|VERSION)\b[^=\n]*=[^"'\n]*["']v?([\w.+!-]+)["']/m;

export const topOf = (file: string): string => file.split("/")[0]!;

/** Whether its tool installs the project itself, and not only its dependencies. */
export function isPackaged({ data, isProject }: Pyproject): boolean {
  const { uv, poetry } = data.tool ?? {};
  return isProject && (uv?.package ?? poetry?.["package-mode"] ?? (data["build-system"] ?? poetry) !== undefined);
}

export function filesAt({ file, directory }: Pyproject, placements: readonly Placement[]): ArchiveFile[] {
  return overlaid(
    [],
    placements.flatMap(({ from, to }) => {
      if (path.posix.join(to).startsWith("..")) throw new UserError(`${file} installs ${from} outside its package.`);
      const diskPath = path.resolve(directory, from);
      if (fs.existsSync(diskPath)) return placed(diskPath, to, { mayBeEmpty: true });
      throw new UserError(`${file} names ${from}, which does not exist.`);
    }),
  );
}

/** Those of `files`, by their paths from the project's folder, that installing it would put in another place. */
export function lifted(project: Pyproject, files: readonly ArchiveFile[]): ArchiveFile[] {
  const hasSrcPackage = files.some((file) => file.path === "src/__init__.py");
  const told = layoutOf(project).filter(({ from }) => topOf(from) !== "src" || !hasSrcPackage);
  return files.flatMap((file) => {
    const { from, to } = told.find(({ from }) => !pathFrom(from, file.path).startsWith("..")) ?? {
      from: "src",
      to: ".",
    };
    const place = path.posix.join(to, pathFrom(from, file.path));
    const isMoved = place !== file.path && !NOT_SHIPPED.test(topOf(place)) && !(hasSrcPackage && from === "src");
    return isMoved ? { ...file, path: place } : [];
  });
}

function versionOf(
  { data, directory }: Pyproject,
  modules: readonly ArchiveFile[],
  reading: Reading,
): string | undefined {
  const written = data.project?.version ?? data.tool?.poetry?.version;
  if (written) return written;
  const named = data.tool?.hatch?.version?.path && path.join(directory, data.tool.hatch.version.path);
  if (named) reading.watch(named);
  const likely = modules.filter((file) => /^[^/]+\.py$|\/(__init__|__about__|_*version_*)\.py$/.test(file.path));
  const texts = named ? [readOptionalText(named) ?? ""] : likely.map((file) => contentOf(file).toString());
  return texts.map((text) => VERSION.exec(text)?.[1]).find(Boolean);
}

/** What `importlib.metadata` reads. There is none for a version that only a build would find. */
export function metadataOf(project: Pyproject, modules: readonly ArchiveFile[], reading: Reading): ArchiveFile[] {
  const version = versionOf(project, modules, reading);
  if (!version) return [];
  const { project: standard, tool } = project.data;
  const groups = { console_scripts: standard?.scripts, ...tool?.poetry?.plugins, ...standard?.["entry-points"] };
  const textOf = (lines: readonly string[]): string => lines.map((line) => `${line.replace(/\s+/g, " ")}\n`).join("");
  const name = standard?.name ?? tool?.poetry?.name ?? project.name;
  const folder = `${moduleOf(project.name)}-${version.replace(/[^\w.+!]/g, "_")}.dist-info`;
  const points = Object.entries(groups).flatMap(([group, entries]) =>
    entries ? [`[${group}]`, ...Object.entries(entries).map((entry) => entry.join(" = "))] : [],
  );
  return [
    textFile(`${folder}/METADATA`, textOf(["Metadata-Version: 2.1", `Name: ${name}`, `Version: ${version}`])),
    ...(points.length > 0 ? [textFile(`${folder}/entry_points.txt`, textOf(points))] : []),
  ];
}
