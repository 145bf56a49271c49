import { loadAll } from "js-yaml";
import { isObjectName } from "../../cluster/api/objects";
import type { DescribedNamespace } from "../../contracts/stack-description";
import { type BlockJson, entriesOf } from "../../contracts/terraform-config";
import type { Stack } from "../../deploy/synth";

interface Placed {
  readonly kind?: string;
  readonly metadata?: { readonly name?: string; readonly namespace?: string };
}

/** The objects of a resource that the user declared. One that is a Terraform expression says nothing before the plan. */
function objectsOf(type: string, block: BlockJson): (Placed | null)[] {
  const { manifest, yaml_body: yaml, metadata, namespace, override_namespace } = block;
  if (typeof (namespace ?? override_namespace) === "string")
    return [{ metadata: { namespace: String(namespace ?? override_namespace) } }];
  if (typeof yaml === "string") return yaml.startsWith("${") ? [] : parseYaml(yaml);
  const kind = /^kubernetes_namespace(_v1)?$/.test(type) ? "Namespace" : undefined;
  return [manifest ?? { kind, metadata: [metadata].flat()[0] }] as Placed[];
}

function parseYaml(text: string): (Placed | null)[] {
  try {
    return loadAll(text) as (Placed | null)[];
  } catch {
    // Terraform will fill in its interpolations, or say what is wrong.
    return [];
  }
}

function namespacesOf({ config, description }: Stack): DescribedNamespace[] {
  const objects = entriesOf(config.resource).flatMap(({ type, block }) => objectsOf(type, block));
  const ofUser = objects.map((object) => {
    const isCreated = object?.kind === "Namespace";
    return { name: object?.metadata?.[isCreated ? "name" : "namespace"] ?? "", isCreated };
  });
  return [...description.namespaces, ...ofUser.filter(({ name }) => isObjectName(name))];
}

/** The namespaces that the stacks put objects in and do not create, since the real cluster has them already. */
export function assumedNamespaces(stacks: readonly Stack[]): string[] {
  const namespaces = stacks.flatMap(namespacesOf);
  const created = new Set(namespaces.filter(({ isCreated }) => isCreated).map(({ name }) => name));
  return [...new Set(namespaces.map(({ name }) => name))].filter((name) => !created.has(name));
}
