import type { PodSpec } from "./pod-spec";

const BANNED_FIELDS = ["hostNetwork", "hostPID", "hostIPC", "serviceAccountName", "serviceAccount"];

interface SecurityContext {
  readonly privileged?: boolean;
  readonly allowPrivilegeEscalation?: boolean;
  readonly capabilities?: { readonly add?: readonly string[] };
}

/** The parts of a pod spec that Fission 1.24 and later refuse. */
export function bannedPodSettings(podSpec: Partial<PodSpec>): string[] {
  const list = <T>(value: unknown): T[] => (Array.isArray(value) ? (value as T[]).filter(Boolean) : []);
  const containers = [podSpec.containers, podSpec.initContainers].flatMap(list<{ securityContext?: SecurityContext }>);
  const contexts = containers.map((container) => container.securityContext ?? {});
  return [
    ...BANNED_FIELDS.filter((field) => (podSpec as Record<string, unknown>)[field]),
    ...(list<{ hostPath?: unknown }>(podSpec.volumes).some((volume) => volume.hostPath) ? ["a hostPath volume"] : []),
    ...(["privileged", "allowPrivilegeEscalation"] as const).filter((key) =>
      contexts.some((context) => context[key] === true),
    ),
    ...contexts
      .flatMap((context) => list<string>(context.capabilities?.add))
      .filter((name) => name !== "NET_BIND_SERVICE"),
  ];
}
