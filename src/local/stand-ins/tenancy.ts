import { ignoring } from "../../cluster/api/errors";
import type { Stored } from "../../cluster/api/objects";
import { AUTH_SECRET } from "../../fission/components/signing";
import { ENABLED_LABEL, MANAGED_BY_ANNOTATION } from "../../fission/labels";
import { type Context, FISSION_NAMESPACE } from "../context";
import { ownedBy } from "../control-plane/objects";
import { type Component, COMPONENTS, NAMESPACES_VARIABLE } from "./chart";
import { reportConditions } from "./conditions";

export type ServedNamespaces = readonly string[] | "all";

function listedOn(deployment: Stored<"Deployment"> | undefined): string[] {
  const variables = deployment?.spec?.template.spec?.containers[0]?.env;
  return variables?.find(({ name }) => name === NAMESPACES_VARIABLE)?.value?.split(",") ?? [];
}

/** Which namespaces Fission serves. Objects in any other are stored and ignored. */
export class Tenancy {
  constructor(private readonly context: Context) {}

  serves(component: Component, namespace: string): boolean {
    const { store, release } = this.context;
    if (this.isListed(component, namespace)) return true;
    if (!release.has("tenant")) return false;
    return (
      store.get("Namespace", { name: namespace })?.metadata.labels?.[ENABLED_LABEL] === "true" ||
      store.list("FissionTenant").some(({ spec }) => spec.namespace === namespace)
    );
  }

  private isListed(component: Component, namespace: string): boolean {
    const deployment = this.context.store.get("Deployment", { namespace: FISSION_NAMESPACE, name: component });
    return listedOn(deployment).includes(namespace);
  }

  /** Calls `listener` whenever the set of served namespaces may have changed. */
  onChange(listener: () => void): void {
    const { store } = this.context;
    store.on("Deployment", ({ object }) => object.metadata.namespace === FISSION_NAMESPACE && listener());
    for (const kind of ["Namespace", "FissionTenant"] as const) store.on(kind, listener);
  }

  /** Registers `wanted` as an administrator would, and copies the master Secret to listed namespaces, not to tenants. */
  async start(wanted: ServedNamespaces): Promise<void> {
    const { api, store } = this.context;
    const listed = wanted === "all" ? [] : wanted;
    await Promise.all(
      listed.map((name) => api.create("Namespace", { metadata: { name } }).catch(ignoring("conflict"))),
    );
    const namespaces = (): readonly string[] =>
      wanted === "all" ? store.list("Namespace").map(({ metadata }) => metadata.name) : listed;
    const deployments = COMPONENTS.map((name) => store.get("Deployment", { namespace: FISSION_NAMESPACE, name })!);
    await Promise.all(deployments.map((deployment) => this.register(deployment, namespaces())));
    await Promise.all(["default", ...listed].map((namespace) => this.copyMaster(namespace)));

    this.onChange(store.reconcile("Deployment", (deployment) => this.register(deployment, namespaces())));
    this.onChange(
      store.reconcile("Namespace", async ({ metadata }) => {
        if (!metadata.deletionTimestamp && this.isListed("router", metadata.name)) await this.copyMaster(metadata.name);
      }),
    );
    store.reconcile("Namespace", (namespace) => this.onboard(namespace));
    this.onChange(store.reconcile("FissionTenant", (tenant) => this.reportTenant(tenant)));
  }

  private async register(deployment: Stored<"Deployment">, namespaces: readonly string[]): Promise<void> {
    if (deployment.metadata.namespace !== FISSION_NAMESPACE) return;
    const listed = listedOn(deployment);
    const missing = namespaces.filter((name) => !listed.includes(name) && !name.startsWith("kube-"));
    const updated = structuredClone(deployment);
    const variable = updated.spec?.template.spec?.containers[0]?.env?.find(({ name }) => name === NAMESPACES_VARIABLE);
    if (!variable || missing.length === 0) return;
    variable.value = [...listed, ...missing].join(",");
    await this.context.api.replace("Deployment", updated);
  }

  private async copyMaster(namespace: string): Promise<void> {
    const { api, store } = this.context;
    const { name } = AUTH_SECRET;
    const master = store.get("Secret", { namespace: FISSION_NAMESPACE, name });
    if (!master || store.get("Secret", { namespace, name })) return;
    await api
      .create("Secret", { metadata: { name, namespace }, data: master.data })
      .catch(ignoring("forbidden", "conflict"));
  }

  /** Fission's controller makes the FissionTenant of a labelled namespace, and so can get there before a deploy. */
  private async onboard(namespace: Stored<"Namespace">): Promise<void> {
    const { api, release } = this.context;
    const { name, labels, deletionTimestamp } = namespace.metadata;
    if (!release.has("tenant") || deletionTimestamp || labels?.[ENABLED_LABEL] !== "true") return;
    if ((await api.list("FissionTenant")).some(({ spec }) => spec.namespace === name)) return;
    const metadata = {
      name,
      annotations: { [MANAGED_BY_ANNOTATION]: "label" },
      ownerReferences: ownedBy("Namespace", namespace),
    };
    await api.create("FissionTenant", { metadata, spec: { namespace: name } }).catch(ignoring("conflict"));
  }

  private async reportTenant(tenant: Stored<"FissionTenant">): Promise<void> {
    const { namespace } = tenant.spec;
    const exists = this.context.store.get("Namespace", { name: namespace }) !== undefined;
    await reportConditions(this.context, "FissionTenant", tenant, {
      Ready: exists ? { reason: "Onboarded" } : { reason: "NamespaceNotFound", problem: `no namespace ${namespace}` },
    });
  }
}
