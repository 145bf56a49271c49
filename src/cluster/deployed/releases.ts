/** A function's releases, as the cluster keeps them. doc/releases.md has the format, which later versions must read. */
import { UserError } from "../../base/user-error";
import type { CodeReference, Rollback } from "../../contracts/rollbacks";
import type { Spec } from "../../fission/kinds";
import { isGated, withGate } from "../../fission/code/adapted-entrypoints";
import { LABELS, RECORD_ANNOTATION, RELEASE_KEY_ANNOTATION, ROLLBACK_ANNOTATION } from "../../fission/labels";
import type { Cluster } from "../api/client";
import type { Metadata, ObjectRef } from "../api/objects";
import { containerImageOf, type FissionFunction } from "./functions";

export const RELEASE_FORMAT = 1;

/** How the name of a kept copy of a Package starts. */
export const KEPT_PREFIX = "release-code-";

/** A longer list of names would not fit in a request. */
const NAMES_IN_A_SELECTOR = 30;

/** `history --json` prints these, so fields are only added. */
export interface ReleaseSummary {
  readonly number: number;
  /** ISO 8601. */
  readonly time: string;
  readonly deployer: string;
  /** It ends in `-dirty` if tracked files differed from it. */
  readonly commit?: string;
  /** Since the release before. No line holds a variable's value. */
  readonly changes: readonly string[];
  /** Set while the function runs the code of release `to`, and its stack declares that of `from`. */
  readonly rollback?: Pick<Rollback, "from" | "to">;
}

export interface ReleaseRecord extends ReleaseSummary {
  readonly format: typeof RELEASE_FORMAT;
  /** The Function's `RELEASE_KEY_ANNOTATION`. */
  readonly key: string;
  readonly code: CodeReference;
  /** The name of the copy of its Package, which holds a hash of the archive. */
  readonly keptCode?: string;
  /** See file-listing.ts. */
  readonly files?: string;
  /** By path. A value that a diff would not print is a short hash. */
  readonly settings: Readonly<Record<string, string>>;
  readonly isVerified: boolean;
  /** The Secret that ties the stack's state to the cluster. */
  readonly stackRecord: Required<ObjectRef>;
}

export type StoredRelease = ReleaseRecord & { readonly metadata: Metadata };

/** An annotation that someone has damaged is passed over. */
function annotated<T>({ annotations }: Metadata, key: string): Partial<T> | undefined {
  try {
    return (JSON.parse(annotations?.[key] ?? "null") as Partial<T> | null) ?? undefined;
  } catch {
    return undefined;
  }
}

function parse(metadata: Metadata): StoredRelease[] {
  const record = annotated<ReleaseRecord>(metadata, RECORD_ANNOTATION);
  if (Number(record?.format) > RELEASE_FORMAT)
    throw new UserError(`Package "${metadata.name}" holds a release in a newer format. Upgrade cdktf-fission.`);
  return record?.format === RELEASE_FORMAT ? [{ ...(record as ReleaseRecord), metadata }] : [];
}

/** By the uid of each function, newest first. `functions` are of one namespace. */
export async function readReleases(
  cluster: Cluster,
  functions: readonly Metadata[],
): Promise<Map<string, StoredRelease[]>> {
  const releases = new Map(functions.map(({ uid = "" }): [string, StoredRelease[]] => [uid, []]));
  if (functions.length === 0) return releases;
  const names = functions.length > NAMES_IN_A_SELECTOR ? "" : ` in (${functions.map(({ name }) => name).join()})`;
  const selection = { namespace: functions[0]!.namespace, labelSelector: LABELS.releaseOf + names };
  for (const metadata of await cluster.listMetadata("Package", selection))
    releases.get(metadata.ownerReferences?.[0]?.uid ?? "")?.push(...parse(metadata));
  for (const list of releases.values()) list.sort((a, b) => b.number - a.number);
  return releases;
}

export async function releasesOf(cluster: Cluster, { metadata }: FissionFunction): Promise<StoredRelease[]> {
  return (await readReleases(cluster, [metadata])).get(metadata.uid!)!;
}

export function summaryOf({ number, time, deployer, commit, changes, rollback }: ReleaseRecord): ReleaseSummary {
  return { number, time, deployer, commit, changes, rollback };
}

/** What a person reads of a release. */
export function linesOf({ changes, rollback }: ReleaseSummary): string[] {
  return [...(rollback ? [`rolled back to ${rollback.to}`] : []), ...changes];
}

export function shortCommit(commit: string): string {
  return commit.replace(/^(\w{8})\w*/, "$1");
}

export function codeOf(fn: FissionFunction): CodeReference {
  const image = containerImageOf(fn);
  const { packageref, functionName } = fn.spec.package;
  return image === undefined
    ? { package: packageref?.name, functionName: withGate(functionName, false) || undefined }
    : { image };
}

export function withCode(spec: Spec<"Function">, code: CodeReference): Spec<"Function"> {
  const { image, package: name } = code;
  const functionName = withGate(code.functionName, isGated(spec.package?.functionName));
  if (image === undefined)
    return { ...spec, package: { packageref: { ...spec.package.packageref, name }, functionName } };
  const containers = spec.podspec!.containers.map((each, index) => (index === 0 ? { ...each, image } : each));
  return { ...spec, podspec: { ...spec.podspec, containers } };
}

export function isSameCode(a: CodeReference, b: CodeReference): boolean {
  return a.package === b.package && a.functionName === b.functionName && a.image === b.image;
}

/** The same for two releases whose code is, whatever their Packages were called. */
export function codeIdOf({ code, keptCode }: ReleaseRecord): string {
  return JSON.stringify([keptCode, code.functionName, code.image]);
}

export function releaseKeyOf({ annotations }: Metadata): string | undefined {
  return annotations?.[RELEASE_KEY_ANNOTATION];
}

/** Undefined unless it is in force. A later deploy leaves the annotation where it is. */
export function rollbackOf(fn: FissionFunction): Rollback | undefined {
  const rollback = annotated<Rollback>(fn.metadata, ROLLBACK_ANNOTATION);
  const holds = rollback?.code && rollback.key === releaseKeyOf(fn.metadata) && isSameCode(rollback.code, codeOf(fn));
  return holds ? (rollback as Rollback) : undefined;
}

/** Among a function's `releases`, the last that its stack has shipped with this `key`. */
export function declaredRelease<R extends ReleaseRecord>(releases: readonly R[], key?: string): R | undefined {
  return releases.find((release) => release.key === key && !release.rollback);
}
