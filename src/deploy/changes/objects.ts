/** The Fission object in a resource's change, under either applier. */
import { load } from "js-yaml";
import { PRIVATE_PREFIX } from "../../fission/events/private-urls";
import { type RouteFields, routeOf } from "../../fission/events/routes";
import { API_VERSION, type Kind } from "../../fission/kinds";
import type { Attributes, ResourceChange } from "../plan";
import { type Difference, differences } from "../../fission/differences";

export interface PlannedObject {
  readonly apiVersion: string;
  readonly kind: Kind;
  readonly metadata: {
    readonly name: string;
    readonly namespace?: string;
    readonly annotations?: Record<string, string> | null;
  };
  readonly spec: object;
}

function declaredIn(attributes: Attributes | null): PlannedObject | undefined {
  const { manifest, yaml_body: body } = attributes ?? {};
  return ((typeof body === "string" ? load(body) : manifest) as PlannedObject | null) ?? undefined;
}

/** As the cluster has it. Only the default applier knows that, and the other knows what it last sent. */
export function objectBefore({ type, change: { before } }: ResourceChange): PlannedObject | undefined {
  if (!type.endsWith("_manifest")) return undefined;
  const object = (before?.object as PlannedObject | undefined) ?? declaredIn(before);
  return object?.apiVersion === API_VERSION ? object : undefined;
}

/** As Terraform plans it, with gaps for what it cannot know. Under kubectl one gap hides all. */
export function objectAfter({ change }: ResourceChange): PlannedObject | undefined {
  return declaredIn(change.after);
}

/** `old` is the resource that holds the object now, and `next` the one that will. */
export function differencesOf(old: ResourceChange, next: ResourceChange, wanted: unknown): Difference[] {
  const declared = old.change.importing ? undefined : declaredIn(old.change.before);
  return differences({ live: objectBefore(old), declared, wanted, planned: declaredIn(next.change.after) });
}

/** As in `GET /old`. */
export function routeName(spec: RouteFields): string {
  const { methods, host, path, isPrefix } = routeOf(spec);
  const shown = path.startsWith(PRIVATE_PREFIX) ? PRIVATE_PREFIX : path;
  return `${methods.join(",")} ${host}${shown}${isPrefix ? "*" : ""}`.trim();
}
