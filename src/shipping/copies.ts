/** Objects under other names. Fission names a pod's main container as the object, so that is renamed too. */
import type { Metadata, ObjectOf } from "../cluster/api/objects";
import type { FissionFunction } from "../cluster/deployed/functions";
import type { Spec, TriggerKind } from "../fission/kinds";
import { STATE_ANNOTATION } from "../fission/labels";

type Labels = Readonly<Record<string, string>>;

/** Of the library's annotations it keeps only the state's, by which a later deploy finds a copy that was left. */
export function metadataCopy({ namespace, labels, annotations = {} }: Metadata, name: string, more: Labels): Metadata {
  const kept = Object.entries(annotations).filter(
    ([key]) => key === STATE_ANNOTATION || !key.startsWith("cdktf-fission/"),
  );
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

export function functionCopy({ metadata, spec }: FissionFunction, name: string, labels: Labels): FissionFunction {
  const podspec = spec.podspec && {
    ...spec.podspec,
    containers: spec.podspec.containers.map(renamer(metadata.name, name)),
  };
  return {
    metadata: metadataCopy(metadata, name, labels),
    spec: { ...spec, podspec, tool: undefined },
  };
}
