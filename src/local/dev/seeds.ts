/** `dev --apply`: the Secrets and ConfigMaps that a real cluster has already. */
import { YAMLException } from "js-yaml";
import * as z from "zod";
import { readOptionalText } from "../../archive/text";
import { loadDocuments } from "../../base/kubernetes-yaml";
import { UserError } from "../../base/user-error";
import type { Cluster } from "../../cluster/api/client";
import { ignoring } from "../../cluster/api/errors";
import { textMap } from "../../fission/fields";

const seed = z.looseObject({
  kind: z.enum(["Secret", "ConfigMap"]),
  metadata: z.object({ name: z.string(), namespace: z.string().optional(), labels: textMap, annotations: textMap }),
});

export type Seed = z.infer<typeof seed>;

function documentsOf(file: string): unknown[] {
  const text = readOptionalText(file);
  if (text === undefined) throw new UserError(`--apply names ${file}, which does not exist.`);
  try {
    return loadDocuments(text);
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    // The whole message quotes the file, secrets included.
    throw new UserError(`${file}:${error.mark.line + 1} is not valid YAML (${error.reason}). Correct it.`);
  }
}

export function readSeeds(files: readonly string[]): Seed[] {
  return files.flatMap((file) =>
    documentsOf(file).map((document, index) => {
      const { data } = seed.safeParse(document);
      if (data) return data;
      throw new UserError(
        `Document ${index + 1} of ${file} is no Secret or ConfigMap with a name, and --apply takes only those.`,
      );
    }),
  );
}

/** One that names no namespace goes into each of `namespaces`. */
export async function applySeeds(api: Cluster, seeds: readonly Seed[], namespaces: readonly string[]): Promise<void> {
  for (const { metadata, ...rest } of seeds) {
    for (const namespace of metadata.namespace ? [metadata.namespace] : namespaces) {
      await api.create("Namespace", { metadata: { name: namespace } }).catch(ignoring("conflict"));
      await api.put(rest.kind, { ...rest, metadata: { ...metadata, namespace } });
    }
  }
}
