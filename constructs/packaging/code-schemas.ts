import { z } from "zod";
import type { DirectoryOptions } from "../../src/archive/directory";
import { strict } from "../checks/check";
import * as is from "../checks/schemas";
import { Code, type CodeOrigin, type OciOptions, type UrlOptions } from "../code";

const path = is.literal(is.text);
const patterns = is.literal(z.array(is.text, "must be an array of patterns.")).optional();
const relativePath = is.textThat("a relative path with forward slashes and no . or ..", (value) =>
  value.split("/").every((segment) => /^(?!\.\.?$)[^\\:\0]+$/.test(segment)),
);

export const code = is.must('a Code, as in Code.fromDirectory("src")', (value) => value instanceof Code);
const directoryOptions = strict<DirectoryOptions>({ exclude: patterns, executable: patterns });

export const ORIGIN_SCHEMAS: Record<CodeOrigin["kind"], z.ZodType> = {
  directory: z.object({ path, options: directoryOptions }),
  file: z.object({ path }),
  bundle: z.object({ path }),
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
