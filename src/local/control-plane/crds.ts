import { existsSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import path from "node:path";
import { load } from "js-yaml";
import * as z from "zod";
import { UserError } from "../../base/user-error";
import type { ObjectOf } from "../../cluster/api/objects";
import { API_GROUP, factsOf, type Kind, KINDS, kindsOf } from "../../fission/kinds";
import { type Feature, Release } from "../../fission/releases";

type Definition = ObjectOf<"CustomResourceDefinition">;

interface JsonSchema {
  type?: string | string[];
  properties?: Record<string, JsonSchema>;
  additionalProperties?: JsonSchema | boolean;
  items?: JsonSchema;
  anyOf?: JsonSchema[];
  required?: string[];
  enum?: unknown[];
  default?: unknown;
  format?: string;
  minimum?: number;
  maximum?: number;
  since?: Feature;
  optionalSince?: Feature;
  isQuantity?: true;
  defaultSince?: [Feature, unknown];
}

const conditions = z
  .array(
    z.object({
      type: z.string(),
      status: z.string(),
      reason: z.string(),
      message: z.string(),
      lastTransitionTime: z.string(),
      observedGeneration: z.int().optional(),
    }),
  )
  .optional()
  .meta({ since: "conditions" });

const packageStatus = z.object({
  buildstatus: z.string().optional().meta({ default: "pending" }),
  buildlog: z.string().optional(),
  lastUpdateTimestamp: z.string().nullish(),
  conditions,
});

/** CRDs made from the library's own schemas, as that release of Fission has them. */
export function generateCrds(release: Release): Definition[] {
  return kindsOf(release).map((kind) => {
    const root = z.object({
      apiVersion: z.string().optional(),
      kind: z.string().optional(),
      metadata: z.object({}),
      spec: KINDS[kind].spec,
      status: statusSchema(kind, release),
    });
    const inlineStatus = ["Package", "CanaryConfig"].includes(kind) && !release.has("statusSubresource");
    return {
      metadata: { name: `${KINDS[kind].plural}.${API_GROUP}` },
      spec: {
        group: API_GROUP,
        names: { kind, plural: KINDS[kind].plural },
        scope: factsOf(kind).isClusterScoped ? "Cluster" : "Namespaced",
        versions: [
          {
            name: "v1",
            served: true,
            storage: true,
            schema: { openAPIV3Schema: structural(z.toJSONSchema(root) as JsonSchema, release) },
            subresources: inlineStatus ? undefined : { status: {} },
          },
        ],
      },
    };
  });
}

function statusSchema(kind: Kind, release: Release): z.ZodType {
  if (kind === "Package") return packageStatus.optional();
  if (kind === "WorkflowRun") return z.unknown().optional();
  if (kind === "CanaryConfig") {
    const status = z.object({ status: z.string().optional(), conditions });
    return release.has("conditions") ? status.optional() : status;
  }
  const warm = z.int().optional().meta({ since: "warmPods" });
  const own = kind === "Function" ? { provisionedReady: warm, provisionedTarget: warm } : {};
  return z
    .object({ conditions, observedGeneration: z.int().optional(), ...own })
    .optional()
    .meta({ since: "conditions" });
}

/** Rewrites JSON Schema in the subset that Kubernetes accepts, without the fields that `release` lacks. */
function structural(schema: JsonSchema, release: Release): object {
  if (schema.isQuantity) return { "x-kubernetes-int-or-string": true };
  if (schema.anyOf) return { ...structural(schema.anyOf[0]!, release), nullable: true };
  if (Array.isArray(schema.type))
    return { ...structural({ ...schema, type: schema.type[0] }, release), nullable: true };
  if (!schema.type) return { "x-kubernetes-preserve-unknown-fields": true };

  const { type, format, required, items, additionalProperties } = schema;
  const fields = Object.entries(schema.properties ?? {})
    .filter(([, field]) => release.has(field.since))
    .map(([name, field]) => [name, structural(field, release)] as const);
  // zod bounds every integer by the safe range, which says nothing here.
  const bound = (limit?: number): number | undefined =>
    Math.abs(limit ?? 0) === Number.MAX_SAFE_INTEGER ? undefined : limit;
  const isOptional = ({ optionalSince }: JsonSchema = {}): boolean =>
    Boolean(optionalSince && release.has(optionalSince));
  return {
    type,
    format,
    required: required?.filter((key) => !isOptional(schema.properties?.[key])),
    default: schema.defaultSince && release.has(schema.defaultSince[0]) ? schema.defaultSince[1] : schema.default,
    enum: release.has("oci") ? schema.enum : schema.enum?.filter((value) => value !== "oci"),
    minimum: bound(schema.minimum),
    maximum: bound(schema.maximum),
    items: items && structural(items, release),
    properties: fields.length > 0 ? Object.fromEntries(fields) : undefined,
    additionalProperties:
      typeof additionalProperties === "object" ? structural(additionalProperties, release) : undefined,
  };
}

/** They are three quarters of the CRDs' size, judge nothing, and the kubernetes provider reads them for each resource. */
function withoutDescriptions(document: unknown): unknown {
  const drop = (key: string, value: unknown): unknown =>
    key === "description" && typeof value === "string" ? undefined : value;
  return JSON.parse(JSON.stringify(document, drop));
}

/** The CRDs in a folder of YAML files, or in its subfolder for this release, such as `v1.27.0`. */
export async function readCrds(directory: string, release: Release): Promise<Definition[]> {
  const entries = existsSync(directory) ? await readdir(directory) : [];
  const folder = entries.find((entry) => Release.parse(entry)?.name === release.name);
  if (folder) return readCrds(path.join(directory, folder), release);

  const files = entries.filter((entry) => /\.ya?ml$/.test(entry));
  const texts = await Promise.all(files.map((file) => readFile(path.join(directory, file), "utf8")));
  const definitions = texts
    .map((text) => withoutDescriptions(load(text) ?? {}) as Partial<Definition>)
    .filter((document): document is Definition => document.kind === "CustomResourceDefinition");
  const missing = kindsOf(release).find((kind) => !definitions.some(({ spec }) => spec.names.kind === kind));
  if (missing) {
    throw new UserError(
      `${directory} has no ${missing} CRD for Fission ${release.text}. Name a folder of that release's CRD files, or unset FISSION_CRDS_DIR.`,
    );
  }
  return definitions;
}
