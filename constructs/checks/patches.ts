/** Checks what `patch` is given. */
import * as z from "zod";
import { KINDS } from "../../src/fission/kinds";
import type { Feature, Release } from "../../src/fission/releases";
import { isPlainObject, isToken } from "../../src/terraform/expression";
import type { Manifest } from "../../src/terraform/objects/manifest";
import type { ClusterObject } from "../interfaces/common";
import { releaseOf } from "../scopes/settings";
import { check } from "./check";
import { fail } from "./errors";
import * as is from "./schemas";
import { warn } from "./warnings";

const DEPTH_LIMIT = 32;

/** The rest is the object's identity, or is written by the cluster. */
const PATCHABLE = /^(spec\.|metadata\.(labels\.|annotations\.|(finalizers|ownerReferences)(\.|$)))/;

/** Kubernetes' own types, of which the library's schemas have only a part. */
const EMBEDDED = ["podspec", "container", "resources"];

interface FieldSchema {
  readonly properties?: Record<string, FieldSchema>;
  readonly items?: FieldSchema;
  readonly anyOf?: FieldSchema[];
  readonly since?: Feature;
}

function keysOf(path: unknown): string[] | undefined {
  const keys: unknown =
    typeof path === "string" && !isToken(path) ? path.replace(/\[(\d+)\]/g, ".$1").split(".") : path;
  const isKey = (key: unknown): boolean =>
    !isToken(key) && (typeof key === "string" ? key !== "" : Number.isInteger(key));
  return Array.isArray(keys) && keys.length <= DEPTH_LIMIT && keys.every(isKey) ? keys.map(String) : undefined;
}

/** The paths of `value`'s leaves, where it stands at `path`. */
function leavesOf(path: readonly string[], value: unknown): (readonly string[])[] {
  const entries = isPlainObject(value) || Array.isArray(value) ? Object.entries(value) : [];
  return entries.length > 0 ? entries.flatMap(([key, item]) => leavesOf([...path, key], item)) : [path];
}

/** The start of `path` up to its first key that this release's schema lacks. */
function unknownField(root: FieldSchema, path: readonly string[], release: Release): string | undefined {
  let schema = root;
  for (const [depth, key] of path.entries()) {
    const { properties, items } = schema.anyOf?.[0] ?? schema;
    if (!properties && !items) return undefined;
    const field = items ?? (Object.hasOwn(properties!, key) ? properties![key] : undefined);
    if (!field || !release.has(field.since)) return path.slice(0, depth + 1).join(".");
    if (EMBEDDED.includes(key)) return undefined;
    schema = field;
  }
  return undefined;
}

/** Only a warning, since a Fission newer than the library may have the field. */
function warnOfUnknownFields(owner: ClusterObject, path: readonly string[], value: unknown): void {
  if (path[0] !== "spec") return;
  const release = releaseOf(owner);
  const root = { properties: { spec: z.toJSONSchema(KINDS[owner.kind].spec) as FieldSchema } };
  const unknown = new Set(leavesOf(path, value).flatMap((leaf) => unknownField(root, leaf, release) ?? []));
  if (unknown.size === 0) return;
  const message = `patch sets ${[...unknown].join(", ")}, which a ${owner.kind} of Fission ${release.text} does not have, so the deploy will drop or refuse it. Check the spelling and the case.`;
  warn(owner, undefined, "unknown-field", message);
}

export function addPatch(owner: ClusterObject, manifest: Manifest | undefined, path: unknown, value: unknown): void {
  if (!manifest)
    fail(
      owner,
      "patch has nothing to change, since this construct deploys no Fission object of its own. Use resource.addOverride.",
    );
  const keys = keysOf(path);
  if (!keys) {
    fail(
      owner,
      `patch needs a path such as "spec.functionTimeout", or an array of at most ${DEPTH_LIMIT} keys, known at synth.`,
    );
  }
  if (!PATCHABLE.test(keys.join("."))) {
    fail(
      owner,
      `patch cannot set ${keys.join(".")}. Give a field under spec, one label or annotation, or metadata.finalizers or metadata.ownerReferences.`,
    );
  }
  if (keys[0] === "metadata" && /^(labels|annotations)$/.test(keys[1]!) && keys.length > 3) {
    fail(
      owner,
      `the key in ${keys.join(".")} has a dot. Pass the path as ${JSON.stringify([...keys.slice(0, 2), keys.slice(2).join(".")])}.`,
    );
  }
  check(owner, is.json.optional(), value, "value");
  if (value !== undefined) warnOfUnknownFields(owner, keys, value);
  manifest.patches.push({ path: keys, value, origin: owner.node.path });
}
