/** The kinds that the local cluster reads and writes, as the API server sends them. */
import type * as k8s from "@kubernetes/client-node";
import { API_VERSION, PLURALS, type Kind } from "../../fission/kinds";
import type { Spec } from "../../fission/specs";

export type Metadata = k8s.V1ObjectMeta & { name: string; namespace: string; uid: string; resourceVersion: string };

export interface Condition {
  type: string;
  status: "True" | "False";
  reason: string;
  message: string;
  lastTransitionTime?: string;
  observedGeneration?: number;
}

export type BuildStatus = "pending" | "running" | "succeeded" | "failed" | "none";

export interface FissionStatus {
  conditions?: Condition[];
  observedGeneration?: number;
  buildstatus?: BuildStatus | "";
  buildlog?: string;
  lastUpdateTimestamp?: string | null;
}

interface BuiltIn {
  ConfigMap: k8s.V1ConfigMap;
  CustomResourceDefinition: k8s.V1CustomResourceDefinition;
  Deployment: k8s.V1Deployment;
  HorizontalPodAutoscaler: k8s.V2HorizontalPodAutoscaler;
  Job: k8s.V1Job;
  MutatingWebhookConfiguration: k8s.V1MutatingWebhookConfiguration;
  Namespace: k8s.V1Namespace;
  Node: k8s.V1Node;
  Pod: k8s.V1Pod;
  ReplicationController: k8s.V1ReplicationController;
  Secret: k8s.V1Secret;
  Service: k8s.V1Service;
  ServiceAccount: k8s.V1ServiceAccount;
  ValidatingWebhookConfiguration: k8s.V1ValidatingWebhookConfiguration;
}

type Bodies = BuiltIn & { [K in Kind]: { spec: Spec<K>; status?: FissionStatus } };

export type AnyKind = keyof Bodies;
export type Stored<K extends AnyKind> = Omit<Bodies[K], "metadata"> & { metadata: Metadata };
export type Draft<K extends AnyKind> = Omit<Bodies[K], "metadata"> & { metadata: Address & k8s.V1ObjectMeta };

export interface Address {
  readonly name: string;
  readonly namespace?: string;
}

const API_VERSIONS: Partial<Record<AnyKind, string>> = {
  CustomResourceDefinition: "apiextensions.k8s.io/v1",
  Deployment: "apps/v1",
  HorizontalPodAutoscaler: "autoscaling/v2",
  Job: "batch/v1",
  MutatingWebhookConfiguration: "admissionregistration.k8s.io/v1",
  ValidatingWebhookConfiguration: "admissionregistration.k8s.io/v1",
};

export function apiVersionOf(kind: AnyKind): string {
  return kind in PLURALS ? API_VERSION : (API_VERSIONS[kind] ?? "v1");
}

export function pathOf(kind: AnyKind, { namespace, name }: Partial<Address> = {}): string {
  const version = apiVersionOf(kind);
  const group = version === "v1" ? "/api/v1" : `/apis/${version}`;
  return [group, namespace && `namespaces/${namespace}`, `${kind.toLowerCase()}s`, name].filter(Boolean).join("/");
}

export function keyOf({ namespace, name }: Address): string {
  return `${namespace ?? ""}/${name}`;
}

/** The `ownerReferences` that have an object removed with `owner`. */
export function ownedBy(kind: AnyKind, { metadata: { name, uid } }: { metadata: Metadata }): k8s.V1OwnerReference[] {
  return [{ apiVersion: apiVersionOf(kind), kind, name, uid }];
}

/** The time as Kubernetes writes it, in whole seconds. */
export function timestamp(): string {
  return new Date().toISOString().replace(/\.\d+Z$/, "Z");
}
