/** A bundle is no reading. Its source map names the files that it was made from, and may hold them. */
import * as z from "zod";
import { listOf } from "../base/name-list";
import type { Source, SourceFile } from "../cluster/deployed/source";

const mapSchema = z.object({ sources: z.array(z.string()), sourcesContent: z.array(z.string().nullable()).optional() });

/** `Code.bundle` starts its output so. */
const BANNER = "import { createRequire as __createRequire }";

export interface Bundle {
  /** The user's own files, as far as the map holds them. */
  readonly originals: SourceFile[];
  readonly explanation: string;
}

function mapOf(files: readonly SourceFile[], { path }: SourceFile): z.infer<typeof mapSchema> | undefined {
  try {
    return mapSchema.parse(JSON.parse(String(files.find((file) => file.path === `${path}.map`)?.bytes)));
  } catch {
    return undefined;
  }
}

/** Undefined unless `file` is one. */
export function bundleOf({ files }: Source, file: SourceFile): Bundle | undefined {
  const map = mapOf(files, file);
  if (!map && file.bytes.toString("utf8", 0, BANNER.length) !== BANNER) return undefined;
  const own = (map?.sources ?? [])
    .map((name, index) => ({ name, text: map?.sourcesContent?.[index] }))
    .filter(({ name }) => !name.includes("node_modules/"));
  const originals = own.flatMap(({ name, text }) =>
    text ? { path: `${file.path} › ${name}`, bytes: Buffer.from(text), binary: false } : [],
  );
  const start = `${file.path} is a bundle${own.length > 0 ? ` of ${listOf(own.map(({ name }) => name))}` : ""}.`;
  const explanation =
    originals.length > 0
      ? `${start} Its source map holds those files, and they are listed here.`
      : `${start} The package does not hold the files that it was made from. Read them in the repository, at the commit that Releases names.`;
  return { originals, explanation };
}
