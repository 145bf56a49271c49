/**
 * Records what functions run now, where that is news. A record is a Package, since every deployer may create those,
 * and its Function owns it.
 */
import pLimit from "p-limit";
import { ignoring } from "../../cluster/api/errors";
import type { Metadata, Stored } from "../../cluster/api/objects";
import { isUsable } from "../../cluster/deployed/builds";
import type { FissionPackage } from "../../cluster/deployed/functions";
import * as releases from "../../cluster/deployed/releases";
import type { ReleaseRecord, StoredRelease } from "../../cluster/deployed/releases";
import type { HealthRequest } from "../../contracts/step-inputs";
import { LABELS, RECORD_ANNOTATION } from "../../fission/labels";
import { shorten } from "../../fission/names";
import type { LiveObjects } from "../live-objects";
import { changesBetween, HEALTH_CHECK, settingsOf } from "./changes";
import { keepHealthCheck } from "./health-checks";
import { keepCode, keptNameOf, type OwnerReference, ownerReference } from "./kept-code";

const AT_ONCE = 8;

/** Fission takes a Package with no archive for a failed build. */
const PLACEHOLDER = { type: "literal", literal: btoa("The record is in this Package's annotation.") } as const;

/** What only the stack knows of a function. */
export interface Declaration extends Pick<ReleaseRecord, "files" | "isVerified" | "stackRecord"> {
  readonly healthCheck?: HealthRequest;
  readonly keepReleases: number;
}

export interface Recorded {
  readonly fn: Stored<"Function">;
  /** Without it, all that is as in the latest release. A function that has none then gets none. */
  readonly declaration?: Declaration;
}

export type Origin = () => Promise<Pick<ReleaseRecord, "deployer" | "commit">>;

class Recorder {
  /** By Package, the records that are to own its copy. */
  readonly owners = new Map<FissionPackage, OwnerReference[]>();

  constructor(
    private readonly live: LiveObjects,
    private readonly origin: Origin,
  ) {}

  /** `earlier` is newest first. */
  async record({ fn, declaration }: Recorded, earlier: readonly StoredRelease[]): Promise<void> {
    const { cluster } = this.live;
    const { namespace } = fn.metadata;
    const [latest, key, code] = [earlier[0], releases.releaseKeyOf(fn.metadata), releases.codeOf(fn)];
    const { isVerified = true, stackRecord } = declaration ?? latest ?? {};
    const original = await this.packageOf(namespace, code.package);
    if (!key || !stackRecord || (code.package && !original)) return;

    const keptCode = original && keptNameOf(original);
    const files = earlier.find((each) => each.keptCode === keptCode)?.files ?? declaration?.files;
    const contents = { code, keptCode, files, settings: await this.settingsOf({ fn, declaration }, latest) };
    const changes = latest ? await changesBetween(cluster, namespace, latest, contents) : ["first release"];
    const { from, to } = releases.rollbackOf(fn) ?? {};
    if (declaration && (declaration.healthCheck || latest?.settings[HEALTH_CHECK]))
      await keepHealthCheck(cluster, fn.metadata, declaration.healthCheck);

    const isNews = changes.length > 0 || latest?.key !== key || latest.rollback?.to !== to;
    const metadata = isNews
      ? await this.create(fn.metadata, {
          format: releases.RELEASE_FORMAT,
          number: (latest?.number ?? 0) + 1,
          time: new Date().toISOString(),
          ...(await this.live.once(["origin"], this.origin)),
          changes,
          rollback: from && to ? { from, to } : undefined,
          ...{ key, ...contents, isVerified, stackRecord },
        })
      : latest.metadata;
    // For an old record too, which an interrupted deploy may have left without its code.
    if (metadata && original && declaration?.keepReleases !== 0)
      this.owners.set(original, [...(this.owners.get(original) ?? []), ownerReference("Package", metadata)]);
  }

  private async packageOf(namespace: string, name?: string): Promise<FissionPackage | undefined> {
    const found = name ? await this.live.find("Package", { name, namespace }) : undefined;
    return found && isUsable(found) ? found : undefined;
  }

  private async settingsOf({ fn, declaration }: Recorded, latest?: ReleaseRecord): Promise<ReleaseRecord["settings"]> {
    const { namespace } = fn.metadata;
    const environment = await this.live.find("Environment", { name: fn.spec.environment.name, namespace });
    const carried = !declaration && latest?.settings[HEALTH_CHECK];
    return { ...settingsOf(fn, environment, declaration?.healthCheck), ...(carried && { [HEALTH_CHECK]: carried }) };
  }

  /** Undefined if someone else has just recorded that number. */
  private async create(fn: Metadata, record: ReleaseRecord): Promise<Metadata | undefined> {
    const { name, namespace = "", uid = "" } = fn;
    const metadata = {
      name: `release-${shorten(name, 38)}-${uid.slice(0, 6)}-${record.number}`,
      namespace,
      labels: { [LABELS.releaseOf]: name },
      annotations: { [RECORD_ANNOTATION]: JSON.stringify(record) },
      ownerReferences: [ownerReference("Function", fn)],
    };
    const spec = { environment: { name: "none", namespace }, deployment: PLACEHOLDER };
    return (await this.live.cluster.create("Package", { metadata, spec }).catch(ignoring("conflict")))?.metadata;
  }
}

export async function recordReleases(live: LiveObjects, functions: readonly Recorded[], origin: Origin): Promise<void> {
  const [recorder, limit] = [new Recorder(live, origin), pLimit(AT_ONCE)];
  for (const namespace of new Set(functions.map(({ fn }) => fn.metadata.namespace))) {
    const here = functions.filter(({ fn }) => fn.metadata.namespace === namespace);
    const earlier = await releases.readReleases(
      live.cluster,
      here.map(({ fn }) => fn.metadata),
    );
    await Promise.all(here.map((each) => limit(() => recorder.record(each, earlier.get(each.fn.metadata.uid)!))));
  }
  await Promise.all([...recorder.owners].map((entry) => limit(() => keepCode(live.cluster, ...entry))));
}

/** Deletes all but each function's latest release and `keep` before it. `functions` are of one namespace. */
export async function pruneReleases(
  { cluster }: LiveObjects,
  functions: readonly { readonly metadata: Metadata; readonly keep: number }[],
): Promise<void> {
  const all = await releases.readReleases(
    cluster,
    functions.map(({ metadata }) => metadata),
  );
  const old = functions.flatMap(({ metadata, keep }) => {
    const own = all.get(metadata.uid!)!;
    // A function that is rolled back can always go forward again.
    const declared = releases.declaredRelease(own, releases.releaseKeyOf(metadata));
    return own.slice(1 + keep).filter((release) => release !== declared);
  });
  const limit = pLimit(AT_ONCE);
  await Promise.all(old.map(({ metadata }) => limit(() => cluster.delete("Package", metadata))));
}
