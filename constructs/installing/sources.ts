/** A chart and CRDs from folders of this machine. */
import fs from "node:fs";
import path from "node:path";
import { readOptionalText } from "../../src/archive/text";
import { formatSize } from "../../src/base/bytes";
import { UserError } from "../../src/base/user-error";
import { Release } from "../../src/fission/releases";
import { crdFileName } from "../../src/terraform/installation/crds";

/** Helm stores a release, with its chart, in a Secret of 1 MiB. That holds far less than this, even compressed. */
const CHART_LIMIT_BYTES = 20 * 1024 * 1024;

export function readCrds(directory: string, plurals: readonly string[]): Map<string, string> {
  const read = (plural: string): string => {
    const text = readOptionalText(path.resolve(directory, crdFileName(plural)));
    if (text !== undefined) return text.replaceAll("\r\n", "\n");
    throw new UserError(
      `crdsDirectory "${directory}" has no ${crdFileName(plural)}. Give the folder crds/v1 of Fission's repository, at this version's tag.`,
    );
  };
  return new Map(plurals.map((plural) => [plural, read(plural)]));
}

export function readChart(directory: string, version: string): Map<string, Buffer> {
  const manifest = readOptionalText(path.resolve(directory, "Chart.yaml"));
  if (manifest === undefined)
    throw new UserError(`chartDirectory "${directory}" has no Chart.yaml. Give the unpacked folder fission-all.`);
  const found = /^version: *["']?v?([^\s"']+)/m.exec(manifest)?.[1];
  const isPreview = Release.of(version).isPreview && Release.parse(found ?? "")?.mayBePreview;
  if (found !== version && !isPreview)
    throw new UserError(
      `chartDirectory "${directory}" holds version ${found}, and version is ${version}. Make them agree.`,
    );

  const files = new Map<string, Buffer>();
  let size = 0;
  for (const name of fs.readdirSync(directory, { recursive: true, encoding: "utf8" }).sort()) {
    const stats = fs.statSync(path.join(directory, name));
    if (!stats.isFile() || name.split(path.sep).includes(".git")) continue;
    if ((size += stats.size) > CHART_LIMIT_BYTES)
      throw new UserError(
        `chartDirectory "${directory}" holds over ${formatSize(CHART_LIMIT_BYTES)}. Keep only the chart there.`,
      );
    files.set(name.replaceAll(path.sep, "/"), fs.readFileSync(path.join(directory, name)));
  }
  return files;
}
