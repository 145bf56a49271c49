/** The kinds that the tools and the local cluster read and write, as the API server's JSON has them. */
import type * as k8s from "@kubernetes/client-node";
import { KEDA_API } from "../../fission/components/chart";
import { API_VERSION, type Kind, KINDS, type Spec } from "../../fission/kinds";
import { STACK_ANNOTATION } from "../../fission/labels";
import type { RunStatus } from "../../fission/workflows/runs";

/** A model of the client library before its deserializer has run: times are still text. */
export type Json<T> = T extends Date ? string : T extends object ? { [P in keyof T]: Json<T[P]> } : T;

export interface ObjectRef {
  /** Absent for a cluster-scoped kind. */
  readonly namespace?: string;
  readonly name: string;
}

export type Metadata = Json<k8s.V1ObjectMeta> & { name: string };
export type StoredMetadata = Metadata & { namespace: string; uid: string; resourceVersion: string };

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  lastTransitionTime?: string;
  observedGeneration?: number;
}

export interface FissionStatus extends RunStatus {
  /** On a CanaryConfig. */
  status?: string;
  /** On a Function with `warmPods`. */
  provisionedReady?: number;
  provisionedTarget?: number;
  conditions?: Condition[];
  observedGeneration?: number;
  /** `none` means that no build is needed. */
  buildstatus?: "" | "none" | "pending" | "running" | "succeeded" | "failed";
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
  NetworkPolicy: k8s.V1NetworkPolicy;
  Node: k8s.V1Node;
  Pod: k8s.V1Pod;
  ReplicaSet: k8s.V1ReplicaSet;
  ReplicationController: k8s.V1ReplicationController;
  Role: k8s.V1Role;
  RoleBinding: k8s.V1RoleBinding;
  ScaledObject: { spec: object; status?: { conditions?: Condition[] } };
  Secret: k8s.V1Secret;
  Service: k8s.V1Service;
  ServiceAccount: k8s.V1ServiceAccount;
  ValidatingWebhookConfiguration: k8s.V1ValidatingWebhookConfiguration;
}

type Bodies = { [K in keyof BuiltIn]: Omit<Json<BuiltIn[K]>, "metadata"> } & {
  [K in Kind]: { apiVersion?: string; kind?: string; spec: Spec<K>; status?: FissionStatus };
};

export type ObjectKind = keyof Bodies;
/** An object that can be written. */
export type ObjectOf<K extends ObjectKind> = Bodies[K] & { metadata: Metadata };
/** An object that has been read. */
export type Stored<K extends ObjectKind> = Bodies[K] & { metadata: StoredMetadata };
export type Pod = Stored<"Pod">;

/** The kinds outside the core group. */
const API_VERSIONS: Partial<Record<ObjectKind, string>> = {
  CustomResourceDefinition: "apiextensions.k8s.io/v1",
  Deployment: "apps/v1",
  HorizontalPodAutoscaler: "autoscaling/v2",
  Job: "batch/v1",
  MutatingWebhookConfiguration: "admissionregistration.k8s.io/v1",
  NetworkPolicy: "networking.k8s.io/v1",
  ReplicaSet: "apps/v1",
  Role: "rbac.authorization.k8s.io/v1",
  RoleBinding: "rbac.authorization.k8s.io/v1",
  ScaledObject: KEDA_API,
  ValidatingWebhookConfiguration: "admissionregistration.k8s.io/v1",
};

function isFissionKind(kind: ObjectKind): kind is Kind {
  return kind in KINDS;
}

export function resourceOf(kind: ObjectKind): { apiVersion: string; plural: string } {
  if (isFissionKind(kind)) return { apiVersion: API_VERSION, plural: KINDS[kind].plural };
  return { apiVersion: API_VERSIONS[kind] ?? "v1", plural: `${kind.toLowerCase().replace(/y$/, "ie")}s` };
}

/** Whether an object could have this name. Anything else would change the meaning of an API path. */
export function isObjectName(name: string): boolean {
  return /^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/.test(name);
}

/** The value that a pod's first container has for the variable, unless it is empty. The last of one name counts. */
export function settingOf(spec: Pod["spec"], name: string): string | undefined {
  return spec?.containers[0]?.env?.filter((variable) => variable.name === name).at(-1)?.value || undefined;
}

export function isReady(pod: Pod): boolean {
  const ready = pod.status?.conditions?.find((condition) => condition.type === "Ready");
  return ready?.status === "True" && !pod.metadata.deletionTimestamp;
}

/** Undefined for an object that names none, such as one that was made by hand. */
export function stackOf({ metadata }: { readonly metadata: Metadata }): string | undefined {
  return metadata.annotations?.[STACK_ANNOTATION];
}
