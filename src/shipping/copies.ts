/** Objects under other names. Fission names a pod's main container as the object, so that is renamed too. */
import type { Metadata, ObjectOf } from "../cluster/api/objects";
import type { FissionFunction } from "../cluster/deployed/functions";
import type { Spec, TriggerKind } from "../fission/kinds";
import { INNER_ANNOTATION, PROTECTION_ANNOTATION, STATE_ANNOTATION } from "../fission/labels";
import { keyspaceOf, RETAIN_ANNOTATION } from "../fission/state";

type Labels = Readonly<Record<string, string>>;

/** The library's annotations that a copy keeps. By the state's, a later deploy finds one that was left. */
const KEPT = [STATE_ANNOTATION, PROTECTION_ANNOTATION, INNER_ANNOTATION];

export function metadataCopy({ namespace, labels, annotations = {} }: Metadata, name: string, more: Labels): Metadata {
  const kept = Object.entries(annotations).filter(([key]) => KEPT.includes(key) || !key.startsWith("cdktf-fission/"));
  return { name, namespace, labels: { ...labels, ...more }, annotations: Object.fromEntries(kept) };
}

function renamer(from: string, name: string): <C extends { name: string }>(container: C) => C {
  return (container) => (container.name === from ? { ...container, name } : container);
}

export function environmentCopy(
  { metadata, spec }: ObjectOf<"Environment">,
  name: string,
  labels: Labels,
): ObjectOf<"Environment"> {
  const renamed = renamer(metadata.name, name);
  const { container, podspec } = spec.runtime;
  const runtime = {
    ...spec.runtime,
    container: container && renamed(container),
    podspec: podspec && { ...podspec, containers: podspec.containers.map(renamed) },
  };
  return { metadata: metadataCopy(metadata, name, labels), spec: { ...spec, runtime, builder: undefined } };
}

export function triggerCopy<K extends TriggerKind>(
  { metadata, spec }: ObjectOf<K>,
  name: string,
  labels: Labels,
): ObjectOf<K> {
  const { podspec } = spec as Partial<Spec<"MessageQueueTrigger">>;
  const renamed = podspec && {
    podspec: { ...podspec, containers: podspec.containers.map(renamer(metadata.name, name)) },
  };
  return { metadata: metadataCopy(metadata, name, labels), spec: { ...spec, ...renamed } } as ObjectOf<K>;
}

/** It shares the function's state. Unless it `standsIn` for a function that is to go, its removal never erases that. */
export function functionCopy(
  fn: FissionFunction,
  name: string,
  labels: Labels,
  standsIn: boolean = false,
): FissionFunction {
  const { metadata, spec } = fn;
  const state = spec.state && { ...spec.state, keyspace: keyspaceOf(fn) };
  const annotations = { ...metadata.annotations, ...(state && !standsIn && { [RETAIN_ANNOTATION]: "true" }) };
  const podspec = spec.podspec && {
    ...spec.podspec,
    containers: spec.podspec.containers.map(renamer(metadata.name, name)),
  };
  return {
    metadata: metadataCopy({ ...metadata, annotations }, name, labels),
    spec: { ...spec, podspec, state, tool: undefined, versioning: undefined },
  };
}
