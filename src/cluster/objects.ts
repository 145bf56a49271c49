/** The kinds that the tools read and write, as the API server's JSON has them. */
import type * as k8s from "@kubernetes/client-node";
import { API_VERSION, PLURALS, type Kind } from "../fission/kinds";
import type { Spec } from "../fission/specs";

/** A model of the client library before its deserializer has run: times are still text. */
type Json<T> = T extends Date ? string : T extends object ? { [P in keyof T]: Json<T[P]> } : T;

export type Metadata = Json<k8s.V1ObjectMeta> & { name: string };
type BuiltIn<T> = Omit<Json<T>, "metadata"> & { metadata: Metadata };

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
}

export interface FissionObject<K extends Kind> {
  apiVersion?: string;
  kind?: string;
  metadata: Metadata;
  spec: Spec<K>;
  status?: { conditions?: Condition[]; buildstatus?: string; buildlog?: string };
}

interface BuiltInObjects {
  ConfigMap: BuiltIn<k8s.V1ConfigMap>;
  Deployment: BuiltIn<k8s.V1Deployment>;
  HorizontalPodAutoscaler: BuiltIn<k8s.V2HorizontalPodAutoscaler>;
  Job: BuiltIn<k8s.V1Job>;
  Namespace: BuiltIn<k8s.V1Namespace>;
  Pod: BuiltIn<k8s.V1Pod>;
  ReplicaSet: BuiltIn<k8s.V1ReplicaSet>;
  Secret: BuiltIn<k8s.V1Secret>;
  Service: BuiltIn<k8s.V1Service>;
}

type Objects = BuiltInObjects & { [K in Kind]: FissionObject<K> };
export type ObjectKind = keyof Objects;
export type ObjectOf<K extends ObjectKind> = Objects[K];
export type Pod = ObjectOf<"Pod">;

export interface Resource {
  readonly apiVersion: string;
  readonly plural: string;
}

const BUILT_IN: Record<keyof BuiltInObjects, Resource> = {
  ConfigMap: { apiVersion: "v1", plural: "configmaps" },
  Deployment: { apiVersion: "apps/v1", plural: "deployments" },
  HorizontalPodAutoscaler: { apiVersion: "autoscaling/v2", plural: "horizontalpodautoscalers" },
  Job: { apiVersion: "batch/v1", plural: "jobs" },
  Namespace: { apiVersion: "v1", plural: "namespaces" },
  Pod: { apiVersion: "v1", plural: "pods" },
  ReplicaSet: { apiVersion: "apps/v1", plural: "replicasets" },
  Secret: { apiVersion: "v1", plural: "secrets" },
  Service: { apiVersion: "v1", plural: "services" },
};

export function isFissionKind(kind: ObjectKind): kind is Kind {
  return kind in PLURALS;
}

export function resourceOf(kind: ObjectKind): Resource {
  return isFissionKind(kind) ? { apiVersion: API_VERSION, plural: PLURALS[kind] } : BUILT_IN[kind];
}

/** Whether an object could have this name. Anything else would change the meaning of an API path. */
export function isObjectName(name: string): boolean {
  return /^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/.test(name);
}

export function isReady(pod: Pod): boolean {
  const ready = pod.status?.conditions?.find((condition) => condition.type === "Ready");
  return ready?.status === "True" && !pod.metadata.deletionTimestamp;
}
