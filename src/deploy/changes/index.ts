/** Terraform's plan in the user's words. */
import { bookkeepingAt, type BookkeepingRole } from "../../contracts/bookkeeping";
import type { DescribedOwner, StackDescription } from "../../contracts/stack-description";
import { GATE_ANNOTATION, INNER_ANNOTATION } from "../../fission/labels";
import { kebabCase } from "../../fission/names";
import { blockOf, ownerIdIn, Owners } from "../owners";
import { does, type Plan, type ResourceChange } from "../plan";
import type { Change } from "./change";
import { carriesCalls, NAMESPACE_DELETED, OwnerChanges, UNEXPLAINED, wordOf } from "./declared";
import { objectBefore, routeName } from "./objects";
import { rolledBackIn, withRollbacks } from "./rollbacks";

export { rolledBackIn };

/** A resource that no construct of the library declares any more. One of them speaks for each construct. */
function goneChange(resource: ResourceChange, stack: string, usedPackages: readonly unknown[]): Change[] {
  const isLetGo = does(resource, "forget");
  const fate = isLetGo
    ? ({ action: "let go", detail: "let go, and stays on the cluster" } as const)
    : ({ action: "remove", detail: "removed" } as const);
  const named = (name: string): string => name.replace(new RegExp(`^${kebabCase(stack)}-(?=.)`), "");
  const id = ownerIdIn(resource.address);
  const lastWord = named(id?.split("_").at(-1) ?? "");
  if (resource.type === "kubernetes_namespace_v1" && !isLetGo)
    return [{ subject: lastWord, kind: "tenant", ...NAMESPACE_DELETED }];
  if (resource.name === `${id}_Run_Outcome`) return [{ subject: lastWord, kind: "job", ...fate, endsService: false }];
  const object = objectBefore(resource);
  if (!object || (id && id !== resource.name) || usedPackages.includes(object.metadata.name)) return [];
  // The routes that it has served say what callers gain or lose.
  if ([INNER_ANNOTATION, GATE_ANNOTATION].some((key) => object.metadata.annotations?.[key])) return [];
  const subject = object.kind === "HTTPTrigger" ? routeName(object.spec) : lastWord || named(object.metadata.name);
  // A Package is often named as a function that stays.
  const detail = object.kind === "Package" ? `package ${fate.detail}` : fate.detail;
  return [{ subject, kind: wordOf(object.kind), ...fate, detail, endsService: !isLetGo && carriesCalls(object.kind) }];
}

function otherChange(resource: ResourceChange): Change[] {
  const line = (action: Change["action"], detail: string): Change[] => [
    { subject: resource.address, kind: "other", action, detail, endsService: false },
  ];
  if (resource.change.importing) return line("adopt", "imported");
  if (does(resource, "forget")) return line("let go", "forgotten");
  if (does(resource, "delete")) return line("remove", does(resource, "create") ? "replaced" : "destroyed");
  if (does(resource, "create")) return line("add", "created");
  return does(resource, "update") ? line("change", "changed") : [];
}

/** Whether the cluster has the stack's record, and no receipt of its last deploy. */
export function isResumed({ resource_changes: resources = [] }: Plan): boolean {
  const named = (role: BookkeepingRole): ResourceChange[] =>
    resources.filter(({ address }) => bookkeepingAt(address)?.role === role);
  return named("record").some(({ change }) => change.before) && named("receipt").some(({ change }) => !change.before);
}

/** `project` is the folder of `cdktf.json`. */
export function changesOf(plan: Plan, declaration: StackDescription, project: string): Change[] {
  const description = withRollbacks(plan, declaration);
  const owners = new Owners(description);
  const owned = new Map<DescribedOwner, ResourceChange[]>(description.owners.map((owner) => [owner, []]));
  const [gone, others]: [ResourceChange[], ResourceChange[]] = [[], []];
  const steps = new Set(description.steps.map(({ address }) => address));
  for (const resource of plan.resource_changes ?? []) {
    const { mode, address, change } = resource;
    if (mode === "data") continue;
    const owner = owners.of(address);
    if (owner) owned.get(owner)!.push(resource);
    else if (steps.has(blockOf(address)) || bookkeepingAt(address)) continue;
    else (!change.after && (ownerIdIn(address) || objectBefore(resource)) ? gone : others).push(resource);
  }

  const declared = [...owned]
    .filter(([, resources]) => resources.length > 0)
    .flatMap(([owner, resources]) => new OwnerChanges(owner, resources, { description, owners, project }).list());
  const withNewCode = new Set(
    description.packages.flatMap(({ construct, users }) => {
      const label = owners.label(construct.replace(/\/Package$/, ""));
      const isChanged = declared.some(({ subject, detail }) => subject === label && detail !== UNEXPLAINED);
      return isChanged ? users.map((user) => owners.label(user)) : [];
    }),
  );
  const usedPackages = gone.map(
    (each) => (objectBefore(each)?.spec as { package?: { packageref?: { name?: string } } })?.package?.packageref?.name,
  );
  const resumes = isResumed(plan);
  const explained = new Set([...withNewCode, ...rolledBackIn(plan, description).map(({ subject }) => subject)]);
  return [
    ...declared.filter(({ subject, detail }) => detail !== UNEXPLAINED || !(resumes || explained.has(subject))),
    ...gone.flatMap((resource) => goneChange(resource, description.stack, usedPackages)),
    ...others.flatMap(otherChange),
  ];
}
