import * as z from "zod";
import { type BundleOptions, LOADERS } from "../../src/archive/bundle/options";
import type { DirectoryOptions } from "../../src/archive/directory";
import { Code, type CodeOrigin, type OciOptions, type UrlOptions } from "../code";
import { strict } from "./check";
import * as is from "./schemas";

const path = is.literal(is.text);
const patterns = is.literal(z.array(is.text, "must be an array of patterns.")).optional();
const relativePath = is.textThat("a relative path with forward slashes and no . or ..", (value) =>
  value.split("/").every((segment) => /^(?!\.\.?$)[^\\:\0]+$/.test(segment)),
);

export const code = is.must('a Code, as in Code.fromDirectory("src")', (value) => value instanceof Code);
const add = is.literal(is.mapOf("a path", (key) => key !== "", is.text)).optional();
const directoryOptions = strict<DirectoryOptions>({
  include: is.literal(is.filledListOf(is.text)).optional(),
  exclude: patterns,
  executable: patterns,
  add,
});
const bundleOptions = strict<BundleOptions>({
  add,
  external: is.literal(is.listOf(is.word)).optional(),
  loader: is
    .literal(is.mapOf('an extension such as ".html"', (key) => /^\.[^/]*[^./]$/.test(key), is.oneOf(LOADERS)))
    .optional(),
  define: is.literal(is.mapOf("a global name", (key) => key !== "", is.text)).optional(),
  minify: is.flag.optional(),
  sourceMap: is.flag.optional(),
});

export const ORIGIN_SCHEMAS: Record<CodeOrigin["kind"], z.ZodType> = {
  directory: z.object({ path, options: directoryOptions }),
  file: z.object({ path }),
  bundle: z.object({ path, options: bundleOptions }),
  inline: z.object({ text: is.literal(is.text), fileName: is.literal(relativePath) }),
  url: z.object({
    url: is.httpUrl,
    options: strict<UrlOptions>({
      sha256: is.textThat("64 hex digits", (value) => /^[0-9a-f]{64}$/i.test(value)).optional(),
    }),
  }),
  oci: z.object({
    image: is.word,
    options: strict<OciOptions>({
      subPath: relativePath.optional(),
      imagePullSecrets: is.listOf(is.hostName).optional(),
    }),
  }),
};
