/** One form for a spec, however it was written, so that two can be compared field by field. */
import * as z from "zod";
import { asText } from "../base/kubernetes-yaml";
import { UserError } from "../base/user-error";
import { type Kind, KINDS } from "../fission/kinds";
import type { Found, Notes, Notify } from "./found";

interface FieldSchema {
  readonly type?: string;
  readonly properties?: Record<string, FieldSchema>;
  readonly items?: FieldSchema;
  readonly additionalProperties?: FieldSchema;
  readonly anyOf?: FieldSchema[];
}

export type Tree = Record<string, unknown>;

export const isTree = (value: unknown): value is Tree => typeof value === "object" && value !== null;

/** Kubernetes' own types. A zero or a `false` in them can mean something. */
const EMBEDDED = ["podspec", "container", "resources", "hpaMetrics", "hpaBehavior", "inputSchema"];
/** Fields of text in those, and lists and maps of text. */
const EMBEDDED_TEXT = /^(name|value|values|key|image|command|args|hostnames|nodeSelector|matchLabels|secretName)$/;
/** Here a zero is no default. */
const POINTERS = [
  "terminationGracePeriod",
  "jitter",
  "pollingInterval",
  "cooldownPeriod",
  "minReplicaCount",
  "maxReplicaCount",
];
/** What `fission spec apply` and `kubectl apply` keep their books with. */
const BOOKKEEPING = ["fission-name", "fission-uid", "kubectl.kubernetes.io/last-applied-configuration"];

const schemas = new Map<Kind, FieldSchema>();

function schemaOf(kind: Kind): FieldSchema {
  if (!schemas.has(kind)) schemas.set(kind, z.toJSONSchema(KINDS[kind].spec) as FieldSchema);
  return schemas.get(kind)!;
}

function filled<T extends object>(value: T): T | undefined {
  return Object.keys(value).length > 0 ? value : undefined;
}

const defined = (entries: [string, unknown][]): Tree =>
  Object.fromEntries(entries.filter(([, item]) => item !== undefined));

/** An item of a list or a map of text. */
const itemText = (value: unknown): unknown => asText(value ?? "");

function withoutNulls(value: unknown, key: string): unknown {
  const isText = EMBEDDED_TEXT.test(key);
  if (!isTree(value)) return (isText ? asText(value) : value) ?? undefined;
  const tidied = (item: unknown, name: string): unknown =>
    isText && !isTree(item) ? itemText(item) : withoutNulls(item, name);
  if (Array.isArray(value)) return filled(value.map((item) => tidied(item, "")));
  const rest = defined(Object.entries(value).map(([name, item]) => [name, tidied(item, name)]));
  return key === "resources" || key === "limits" || key === "requests" ? filled(rest) : rest;
}

/** Go reads a key in any case, and takes an empty value for none. */
function walk(given: unknown, schema: FieldSchema, path: string, notify: Notify): unknown {
  const key = path.split(".").at(-1)!;
  if (EMBEDDED.includes(key)) return withoutNulls(given, key);
  const { type, properties, items, additionalProperties } = schema.anyOf?.[0] ?? schema;
  const value = type === "string" ? asText(given) : given;
  const actual = Array.isArray(value) ? "array" : Number.isInteger(value) ? "integer" : typeof value;
  if (value === null || value === undefined) return undefined;
  if (type && type !== actual) throw new UserError(`${path} must be of type ${type}`);
  if (!isTree(value)) return POINTERS.includes(key) ? value : value || undefined;
  if (Array.isArray(value))
    return filled(value.map((item, index) => walk(item, items ?? {}, `${path}.${index}`, notify)).filter(Boolean));
  if (!properties && additionalProperties?.type === "string")
    return filled(defined(Object.entries(value).map(([name, item]) => [name, itemText(item)])));
  if (!properties) return filled(value);
  const entries = Object.entries(value).map(([given, item]): [string, unknown] => {
    const name = Object.keys(properties).find((known) => known.toLowerCase() === given.toLowerCase());
    if (name) return [name, walk(item, properties[name]!, `${path}.${name}`, notify)];
    if (item && (!isTree(item) || filled(item))) notify("lost", `${path}.${given}`, "Fission has no such field");
    return [given, undefined];
  });
  return ["streaming", "state", "versioning"].includes(key) ? defined(entries) : filled(defined(entries));
}

const textMap = z.record(z.string(), z.preprocess(itemText, z.string())).nullish();
const objectSchema = z.object({
  metadata: z.looseObject({
    name: z.preprocess(asText, z.string().min(1)),
    namespace: z.preprocess(asText, z.string().nullish()),
    labels: textMap,
    annotations: textMap,
  }),
  spec: z.looseObject({}),
});

/** `namespace` is for an object that names none. */
export function tidy<K extends Kind>(kind: K, object: unknown, namespace: string, notes: Notes): Found<K> {
  const { data, error } = objectSchema.safeParse(object);
  if (!data) throw new UserError(`${error.issues[0]!.path.join(".")} is missing or malformed`);
  const { metadata } = data;
  const named = { kind, namespace: metadata.namespace || namespace, name: metadata.name };
  const notify = notes.about(named);
  if (metadata.ownerReferences)
    notify("lost", "metadata.ownerReferences", "It names an object of one cluster, and stays there");
  const annotations = Object.entries(metadata.annotations ?? {}).filter(([key]) => !BOOKKEEPING.includes(key));
  return {
    ...named,
    labels: filled(metadata.labels ?? {}),
    annotations: filled(Object.fromEntries(annotations)),
    spec: (walk(data.spec, schemaOf(kind), "spec", notify) ?? {}) as Found<K>["spec"],
  };
}
