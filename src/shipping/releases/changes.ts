/** What a release keeps of a function's settings, and what has changed between two releases. */
import { sha256Hex } from "../../base/bytes";
import type { Cluster } from "../../cluster/api/client";
import { ignoring } from "../../cluster/api/errors";
import type { FissionFunction } from "../../cluster/deployed/functions";
import type { ReleaseRecord } from "../../cluster/deployed/releases";
import { changedFiles } from "../../contracts/file-listing";
import type { HealthRequest } from "../../contracts/step-inputs";
import { type Difference, differences, inWords, isPrinted } from "../../fission/differences";
import type { Environment } from "../serving/environments";

type Settings = ReleaseRecord["settings"];
type Contents = Pick<ReleaseRecord, "settings" | "files" | "keptCode">;

/** The setting that tells whether two releases are checked by the same request. */
export const HEALTH_CHECK = "healthCheck";

const SECRET_REFERENCE = /\.secretKeyRef\.(name|key)$/;
const FILES_NAMED = 10;

/** Too short to find a value by. */
const HASH_LENGTH = 6;

export function settingsOf(fn: FissionFunction, environment?: Environment, healthCheck?: HealthRequest): Settings {
  const { runtime, resources = fn.spec.resources, imagepullsecret } = environment?.spec ?? {};
  const { method, path, status } = healthCheck ?? {};
  // A private Environment gets another name with each change.
  const spec = { ...fn.spec, environment: undefined, runtime, resources, imagepullsecret };
  const leaves = differences({ live: {}, declared: {}, wanted: { spec }, planned: {} });
  const hash = (value: unknown): string => sha256Hex(JSON.stringify([fn.metadata.uid, value])).slice(0, HASH_LENGTH);
  return Object.fromEntries([
    ...leaves.map(({ path: at, after }) => [
      at,
      isPrinted(at) || SECRET_REFERENCE.test(at) ? String(after) : hash(after),
    ]),
    ...(healthCheck ? [[HEALTH_CHECK, hash([method, path?.split("?")[0], status])]] : []),
  ]) as Settings;
}

/** The library's Secret gets another name with each value. The deploy deletes the earlier one only at its end. */
async function compareSecrets(
  cluster: Cluster,
  namespace: string,
  difference: Difference,
  both: readonly Settings[],
): Promise<Difference[]> {
  const { path } = difference;
  const values = await Promise.all(
    both.map(async (settings) => {
      const secret = await cluster.get("Secret", { namespace, name: settings[path]! }).catch(ignoring("forbidden"));
      return secret?.data?.[settings[path.replace(/name$/, "key")]!];
    }),
  );
  if (values.includes(undefined)) return [{ ...difference, isCertain: false }];
  return values[0] === values[1] ? [] : [difference];
}

function fileLines(before: Contents, after: Contents): string[] {
  if (before.keptCode === after.keptCode) return [];
  if (!before.files || !after.files) return ["code changed"];
  const lines = changedFiles(before.files, after.files).map(({ name, change }) => `${name} ${change}`);
  if (lines.length === 0) return ["code packaged again"];
  const more = lines.length - FILES_NAMED;
  return more > 1 ? [...lines.slice(0, FILES_NAMED), `${more} more files changed`] : lines;
}

export async function changesBetween(
  cluster: Cluster,
  namespace: string,
  before: Contents,
  after: Contents,
): Promise<string[]> {
  const both = [before.settings, after.settings];
  const found = [...new Set(both.flatMap(Object.keys))]
    .map((path) => ({ path, before: before.settings[path], after: after.settings[path], isCertain: true }))
    .filter((each) => each.before !== each.after)
    .map(async (each) =>
      each.before && each.after && each.path.endsWith(".secretKeyRef.name")
        ? compareSecrets(cluster, namespace, each, both)
        : [each],
    );
  const settings = inWords((await Promise.all(found)).flat());
  return [...fileLines(before, after), ...settings.map((line) => line.replace(/may change$/, "may have changed"))];
}
