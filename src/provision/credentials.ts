/**
 * Fission's chart draws new passwords for each upgrade, and takes no value for them. So they are copied before the
 * upgrade and put back after it. Meanwhile the Deployments that read them are paused, so that none starts on the new
 * ones. The copy is on the cluster, where the next deploy finds it if this one is cut short.
 */
import type { Cluster } from "../cluster/api/client";
import type { Stored } from "../cluster/api/objects";
import { type Deployment, selectorOf } from "../cluster/pods";
import type { InstalledInput } from "../contracts/step-inputs";
import { DRAWN_CREDENTIALS, type DrawnCredential, MONITORS } from "../fission/components/chart";
import { readHelmValues } from "./helm-values";

const COPY = "cdktf-fission-credentials";

/** Tells a pause of the library's from someone else's. */
const PAUSED_ANNOTATION = "cdktf-fission/paused-for-upgrade";
const RESTART_ANNOTATION = "kubectl.kubernetes.io/restartedAt";

/** Every release of an Installation's has these values. */
const OWN_VALUES = ["analytics", "additionalFissionNamespaces", ...Object.keys(MONITORS)];

const keyInCopy = ({ secret, key }: DrawnCredential): string => `${secret}.${key}`;

function reads({ spec }: Deployment, credentials: readonly DrawnCredential[]): boolean {
  const variables = spec?.template.spec?.containers.flatMap(({ env }) => env ?? []) ?? [];
  const references = variables.map(({ valueFrom }) => valueFrom?.secretKeyRef);
  return credentials.some(({ secret, key }) => references.some((each) => each?.name === secret && each.key === key));
}

export class Credentials {
  private readonly namespace: string;
  private readonly release: string;

  constructor(
    private readonly cluster: Cluster,
    input: InstalledInput,
  ) {
    this.namespace = input.fissionNamespace;
    this.release = input.release;
  }

  /** Call before an upgrade, with the release's Deployments. */
  async hold(deployments: readonly Deployment[]): Promise<void> {
    const copy = (await this.secret(COPY)) ?? (await this.makeCopy());
    if (!copy) return;
    // Helm will refuse a release that someone else made, and nothing would end the pause.
    const values = await readHelmValues(this.cluster, this.namespace, this.release);
    if (!OWN_VALUES.every((name) => name in values)) return;
    const held = DRAWN_CREDENTIALS.filter((each) => copy.data?.[keyInCopy(each)]);
    const pause = { metadata: { annotations: { [PAUSED_ANNOTATION]: "true" } }, spec: { paused: true } };
    for (const { metadata } of deployments.filter((each) => reads(each, held) && !each.spec?.paused))
      await this.cluster.patch("Deployment", metadata, pause);
  }

  /** Call after it. The copy goes last, so this can be cut short anywhere. */
  async restore(deployments: readonly Deployment[]): Promise<void> {
    const copy = await this.secret(COPY);
    const held = DRAWN_CREDENTIALS.filter((each) => copy?.data?.[keyInCopy(each)]);
    const values = copy ? await readHelmValues(this.cluster, this.namespace, this.release) : {};
    for (const each of held) {
      const secret = await this.secret(each.secret);
      if (!secret || (each.value && values[each.value[0]]?.[each.value[1]])) continue;
      await this.cluster.patch("Secret", secret.metadata, { data: { [each.key]: copy?.data?.[keyInCopy(each)] } });
    }
    for (const deployment of deployments) {
      const { metadata } = deployment;
      const isMisled = copy && reads(deployment, held) && (await this.hasStartedSince(deployment, copy));
      const template = { metadata: { annotations: { [RESTART_ANNOTATION]: new Date().toISOString() } } };
      if (isMisled) await this.cluster.patch("Deployment", metadata, { spec: { template } });
      const resume = { metadata: { annotations: { [PAUSED_ANNOTATION]: null } }, spec: { paused: false } };
      if (metadata.annotations?.[PAUSED_ANNOTATION]) await this.cluster.patch("Deployment", metadata, resume);
    }
    if (copy) await this.cluster.delete("Secret", copy.metadata);
  }

  private secret(name: string): Promise<Stored<"Secret"> | undefined> {
    return this.cluster.get("Secret", { name, namespace: this.namespace });
  }

  private async makeCopy(): Promise<Stored<"Secret"> | undefined> {
    const data: Record<string, string> = {};
    for (const each of DRAWN_CREDENTIALS) {
      const value = (await this.secret(each.secret))?.data?.[each.key];
      if (value) data[keyInCopy(each)] = value;
    }
    if (Object.keys(data).length === 0) return undefined;
    return this.cluster.create("Secret", { metadata: { name: COPY, namespace: this.namespace }, data });
  }

  /** A pause does not keep a container from restarting, or a new Deployment from starting. */
  private async hasStartedSince({ spec }: Deployment, copy: Stored<"Secret">): Promise<boolean> {
    const selection = { namespace: this.namespace, labelSelector: selectorOf(spec?.selector.matchLabels) };
    const since = Date.parse(copy.metadata.creationTimestamp!);
    return (await this.cluster.list("Pod", selection)).some(({ status }) => {
      // One that does not show as running yet may have read them already.
      const startedAt = status?.containerStatuses?.[0]?.state?.running?.startedAt;
      return !startedAt || Date.parse(startedAt) >= since;
    });
  }
}
