export const API_GROUP = "fission.io";
export const API_VERSION = "fission.io/v1";

/** Fission's kinds, with the plural that names each in API paths. */
export const PLURALS = {
  Environment: "environments",
  Package: "packages",
  Function: "functions",
  HTTPTrigger: "httptriggers",
  TimeTrigger: "timetriggers",
  MessageQueueTrigger: "messagequeuetriggers",
  KubernetesWatchTrigger: "kuberneteswatchtriggers",
  CanaryConfig: "canaryconfigs",
  FissionTenant: "fissiontenants",
} as const;

export type Kind = keyof typeof PLURALS;

export const TRIGGER_KINDS = ["HTTPTrigger", "TimeTrigger", "MessageQueueTrigger", "KubernetesWatchTrigger"] as const;
export type TriggerKind = (typeof TRIGGER_KINDS)[number];
