import type { V1Container, V1EnvVarSource } from "@kubernetes/client-node";
import type { ObjectRef } from "../../cluster/api/objects";
import type { Store } from "../control-plane/store";

export type Variables = Record<string, string>;

/** The kubelet's expansion: `$(NAME)` becomes a known variable's value, `$$` becomes `$`, and the rest stays. */
export function expand(text: string, variables: Variables): string {
  return text.replace(/\$\$|\$\(([^)]*)\)/g, (match, name?: string) => {
    if (name === undefined) return "$";
    return Object.hasOwn(variables, name) ? variables[name]! : match;
  });
}

/** The entries of a Secret or ConfigMap. A ConfigMap's `binaryData` is left out. */
export function dataOf(
  store: Store,
  kind: "Secret" | "ConfigMap",
  address: ObjectRef,
): Map<string, Buffer> | undefined {
  const object = store.get(kind, address);
  const encoding = kind === "Secret" ? "base64" : "utf8";
  return object && new Map(Object.entries(object.data ?? {}).map(([key, text]) => [key, Buffer.from(text, encoding)]));
}

/** A container's variables as they resolve now. Throws, as the kubelet refuses, if a required source is missing. */
export function resolveVariables(
  store: Store,
  pod: ObjectRef,
  container: Pick<V1Container, "env" | "envFrom">,
): Variables {
  const read = (
    kind: "Secret" | "ConfigMap",
    reference: { name?: string; optional?: boolean },
  ): Map<string, Buffer> => {
    const data = dataOf(store, kind, { namespace: pod.namespace, name: reference.name ?? "" });
    if (!data && !reference.optional) throw new Error(`${kind.toLowerCase()} "${reference.name}" not found`);
    return data ?? new Map<string, Buffer>();
  };
  const valueOf = ({ secretKeyRef, configMapKeyRef, fieldRef }: V1EnvVarSource): string | undefined => {
    const reference = secretKeyRef ?? configMapKeyRef;
    if (!reference)
      return { "metadata.name": pod.name, "metadata.namespace": pod.namespace }[fieldRef?.fieldPath ?? ""];
    const kind = secretKeyRef ? "Secret" : "ConfigMap";
    const value = read(kind, reference).get(reference.key);
    if (!value && !reference.optional)
      throw new Error(`couldn't find key ${reference.key} in ${kind} ${reference.name}`);
    return value?.toString();
  };

  const variables: Variables = {};
  for (const { prefix = "", secretRef, configMapRef } of container.envFrom ?? []) {
    const data = secretRef ? read("Secret", secretRef) : read("ConfigMap", configMapRef ?? {});
    for (const [key, value] of data) variables[prefix + key] = value.toString();
  }
  for (const { name, value = "", valueFrom } of container.env ?? []) {
    const resolved = valueFrom ? valueOf(valueFrom) : expand(value, variables);
    if (resolved !== undefined) variables[name] = resolved;
  }
  return variables;
}

/** What any process needs. Nothing else of the user's environment reaches a function or a Job. */
export function baseVariables(home: string): Variables {
  return { PATH: process.env.PATH ?? "", HOME: home, TMPDIR: home, LANG: "C.UTF-8", TZ: "UTC" };
}
