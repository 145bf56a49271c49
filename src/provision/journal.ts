/** What the last deploy that ended found on the cluster. It is a Secret, which the state's record owns. */
import { sha256Hex } from "../base/bytes";
import type { Cluster } from "../cluster/api/client";
import type { Metadata, ObjectOf, ObjectRef } from "../cluster/api/objects";
import { type Deployer, JOURNAL_SUFFIX, type Turn } from "../contracts/step-inputs";
import { STACK_ANNOTATION, STATE_ANNOTATION } from "../fission/labels";

/** Each is a key of the Secret, and holds JSON. */
export interface Entries {
  readonly stamp: string;
  readonly turn: Turn;
  /** By uid, the `versionOf` each of the stack's objects. */
  readonly objects: Readonly<Record<string, string>>;
  /** The uids of objects that name the state and are not the stack's, such as those that it has let go. */
  readonly strangers: readonly string[];
  /** By the id of a revision. Terraform reads these. */
  readonly salts: Readonly<Record<string, string>>;
  /** By uid, the last generation that an imported object had while some of its fields were computed. */
  readonly imported: Readonly<Record<string, number>>;
}

/** Changes with each write but one of the status. */
export function versionOf({ generation, labels, annotations }: Metadata): string {
  return sha256Hex(JSON.stringify([generation, labels, annotations])).slice(0, 8);
}

function journalRefOf({ record }: Pick<Deployer, "record">): ObjectRef {
  return { ...record, name: record.name + JOURNAL_SUFFIX };
}

type Keeper = Omit<Deployer, "fissionNamespace">;

export class Journal {
  static async read(cluster: Cluster, deployer: Keeper): Promise<Journal> {
    const { data } = (await cluster.get("Secret", journalRefOf(deployer))) ?? {};
    const parsed = Object.entries(data ?? {}).map(([key, value]) => [key, JSON.parse(atob(value)) as unknown]);
    return new Journal(cluster, deployer, data && (Object.fromEntries(parsed) as Entries));
  }

  private constructor(
    private readonly cluster: Cluster,
    private readonly deployer: Keeper,
    /** Undefined if no deploy is known to have ended. */
    readonly entries: Entries | undefined,
  ) {}

  /** Whether it has been written since then. */
  isRecent(metadata: Metadata): boolean {
    return this.entries?.objects[metadata.uid!] !== versionOf(metadata);
  }

  /** Whether this state has made it and not let it go. */
  isOwn({ uid = "", annotations }: Metadata): boolean {
    return annotations?.[STATE_ANNOTATION] === this.deployer.state && !this.entries?.strangers.includes(uid);
  }

  /** Whether this state has made it since then. */
  isYoung(metadata: Metadata): boolean {
    if (!this.isOwn(metadata)) return false;
    return this.entries ? !(metadata.uid! in this.entries.objects) : metadata.creationTimestamp! >= this.deployer.began;
  }

  /** For an object that is to go when the stack is destroyed. Kubernetes allows no owner in another namespace. */
  async ownersIn(namespace: string): Promise<Metadata["ownerReferences"]> {
    const { record } = this.deployer;
    const { uid } = (namespace === record.namespace && (await this.cluster.get("Secret", record))?.metadata) || {};
    return uid ? [{ apiVersion: "v1", kind: "Secret", name: record.name, uid }] : undefined;
  }

  async write(entries: Entries): Promise<void> {
    const { cluster, deployer } = this;
    const ownerReferences = await this.ownersIn(deployer.record.namespace);
    if (!ownerReferences) return;
    const secret: ObjectOf<"Secret"> = {
      metadata: {
        ...journalRefOf(deployer),
        annotations: { [STACK_ANNOTATION]: deployer.stack },
        ownerReferences,
      },
      stringData: Object.fromEntries(Object.entries(entries).map(([key, value]) => [key, JSON.stringify(value)])),
    };
    await cluster.overwriteSecret(secret);
  }
}
