import { existsSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import path from "node:path";
import { load } from "js-yaml";
import { z } from "zod";
import type { ObjectOf } from "../../cluster/objects";
import { API_GROUP, type Kind, KINDS, kindsOf } from "../../fission/kinds";
import { atLeast, minorOf, supports } from "../../fission/versions";
import { UserError } from "../../user-error";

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
  since?: string;
  optionalSince?: string;
}

/** The first release whose kinds report conditions. */
export const CONDITIONS_SINCE = "1.24";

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
  .meta({ since: CONDITIONS_SINCE });

const packageStatus = z.object({
  buildstatus: z.string().optional().meta({ default: "pending" }),
  buildlog: z.string().optional(),
  lastUpdateTimestamp: z.string().nullish(),
  conditions,
});

/** CRDs made from the library's own schemas, as that release of Fission has them. */
export function generateCrds(version: string): Definition[] {
  return kindsOf(version).map((kind) => {
    const root = z.object({
      apiVersion: z.string().optional(),
      kind: z.string().optional(),
      metadata: z.object({}),
      spec: KINDS[kind].spec,
      status: statusSchema(kind, version),
    });
    const inlineStatus = ["Package", "CanaryConfig"].includes(kind) && !supports(version, "statusSubresource");
    return {
      metadata: { name: `${KINDS[kind].plural}.${API_GROUP}` },
      spec: {
        group: API_GROUP,
        names: { kind, plural: KINDS[kind].plural },
        scope: kind === "FissionTenant" ? "Cluster" : "Namespaced",
        versions: [
          {
            name: "v1",
            served: true,
            storage: true,
            schema: { openAPIV3Schema: structural(z.toJSONSchema(root) as JsonSchema, version) },
            subresources: inlineStatus ? undefined : { status: {} },
          },
        ],
      },
    };
  });
}

function statusSchema(kind: Kind, version: string): z.ZodType {
  if (kind === "Package") return packageStatus.optional();
  if (kind === "CanaryConfig") {
    const status = z.object({ status: z.string().optional(), conditions });
    return atLeast(version, CONDITIONS_SINCE) ? status.optional() : status;
  }
  return z.object({ conditions, observedGeneration: z.int().optional() }).optional().meta({ since: CONDITIONS_SINCE });
}

/** Rewrites JSON Schema in the subset that Kubernetes accepts, without the fields that `version` lacks. */
function structural(schema: JsonSchema, version: string): object {
  if (schema.anyOf) return { ...structural(schema.anyOf[0]!, version), nullable: true };
  if (Array.isArray(schema.type))
    return { ...structural({ ...schema, type: schema.type[0] }, version), nullable: true };
  if (!schema.type) return { "x-kubernetes-preserve-unknown-fields": true };

  const { type, format, required, items, additionalProperties } = schema;
  const fields = Object.entries(schema.properties ?? {})
    .filter(([, field]) => atLeast(version, field.since ?? version))
    .map(([name, field]) => [name, structural(field, version)] as const);
  // zod bounds every integer by the safe range, which says nothing here.
  const bound = (limit?: number): number | undefined =>
    Math.abs(limit ?? 0) === Number.MAX_SAFE_INTEGER ? undefined : limit;
  return {
    type,
    format,
    required: required?.filter((key) => !atLeast(version, schema.properties?.[key]?.optionalSince ?? "")),
    default: schema.default,
    enum: supports(version, "oci") ? schema.enum : schema.enum?.filter((value) => value !== "oci"),
    minimum: bound(schema.minimum),
    maximum: bound(schema.maximum),
    items: items && structural(items, version),
    properties: fields.length > 0 ? Object.fromEntries(fields) : undefined,
    additionalProperties:
      typeof additionalProperties === "object" ? structural(additionalProperties, version) : undefined,
  };
}

/** They are three quarters of the CRDs' size, judge nothing, and the kubernetes provider reads them for each resource. */
function withoutDescriptions(document: unknown): unknown {
  const drop = (key: string, value: unknown): unknown =>
    key === "description" && typeof value === "string" ? undefined : value;
  return JSON.parse(JSON.stringify(document, drop));
}

/** The CRDs in a folder of YAML files, or in its subfolder for this release, such as `v1.27.0`. */
export async function readCrds(directory: string, version: string): Promise<Definition[]> {
  const entries = existsSync(directory) ? await readdir(directory) : [];
  const release = entries.find((entry) => minorOf(entry) === minorOf(version));
  if (release) return readCrds(path.join(directory, release), version);

  const files = entries.filter((entry) => /\.ya?ml$/.test(entry));
  const texts = await Promise.all(files.map((file) => readFile(path.join(directory, file), "utf8")));
  const definitions = texts
    .map((text) => withoutDescriptions(load(text) ?? {}) as Partial<Definition>)
    .filter((document): document is Definition => document.kind === "CustomResourceDefinition");
  const missing = kindsOf(version).find((kind) => !definitions.some(({ spec }) => spec.names.kind === kind));
  if (missing) {
    throw new UserError(
      `${directory} has no ${missing} CRD for Fission ${version}. Name a folder of that release's CRD files, or unset FISSION_CRDS_DIR.`,
    );
  }
  return definitions;
}
