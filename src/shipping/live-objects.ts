import type { Cluster } from "../cluster/api/client";
import type { ObjectKind, Stored } from "../cluster/api/objects";
import { LiveFission } from "../cluster/components/live-fission";
import type { Subject } from "../contracts/step-inputs";
import { LABELS } from "../fission/labels";

/** So many Packages cost less to fetch than a list of their names. */
const FEW = 5;

/** What a step that sees to many objects reads of the cluster. Each list is fetched once. */
export class LiveObjects {
  private readonly known = new Map<string, Promise<unknown>>();
  private packagesSought = 0;

  constructor(readonly cluster: Cluster) {}

  /** Does `work` for the first caller with this `key`, and gives each caller its result. */
  once<T>(key: readonly unknown[], work: () => Promise<T>): Promise<T> {
    const id = key.join("/");
    if (!this.known.has(id)) this.known.set(id, work());
    return this.known.get(id) as Promise<T>;
  }

  list<K extends ObjectKind>(kind: K, namespace: string): Promise<Stored<K>[]> {
    return this.once(["list", kind, namespace], () => this.cluster.list(kind, { namespace }));
  }

  async find<K extends ObjectKind>(kind: K, ref: { name: string; namespace: string }): Promise<Stored<K> | undefined> {
    // A list of Packages would hold all their code.
    if (kind === "Package") return this.once([kind, ref.namespace, ref.name], () => this.cluster.get(kind, ref));
    return (await this.list(kind, ref.namespace)).find(({ metadata }) => metadata.name === ref.name);
  }

  async has(kind: ObjectKind, ref: { name: string; namespace: string }): Promise<boolean> {
    if (kind !== "Package" || this.packagesSought++ < FEW) return (await this.find(kind, ref)) !== undefined;
    const selection = { namespace: ref.namespace, labelSelector: `!${LABELS.releaseOf}` };
    const all = await this.once(["names", kind, ref.namespace], () => this.cluster.listMetadata(kind, selection));
    return all.some(({ name }) => name === ref.name);
  }

  fission({ namespace, fissionNamespace }: Pick<Subject, "namespace" | "fissionNamespace">): Promise<LiveFission> {
    return this.once(["fission", namespace, fissionNamespace], () =>
      LiveFission.find(this.cluster, { namespace, fissionNamespace }),
    );
  }
}
