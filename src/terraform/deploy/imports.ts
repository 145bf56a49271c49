/**
 * For an object that it imports, `kubernetes_manifest` plans the live value of a field that is unknown until the apply,
 * such as a new Secret's name, and then fails on the real one. It does not if the field's parent is computed. That also
 * hides drift there, so it holds only from a deploy that may import the object until the object's next edit.
 */
import { digest, type Expression, hcl, templates } from "../expression";
import type { Additions } from "./additions";
import type { Member } from "./members";
import type { Needs } from "./needs";
import type { Records } from "./records";

/** As the provider spells a path. */
function childPath(path: string, key: string, isIndex: boolean): string {
  return isIndex ? `${path}[${key}]` : `${path}.${key}`;
}

function parentsOf(value: unknown, path: string, isLate: (leaf: string) => boolean): string[] {
  if (typeof value !== "object" || value === null) return [];
  const entries = Object.entries(value);
  if (entries.some(([, child]) => typeof child === "string" && isLate(child))) return [path];
  return entries.flatMap(([key, child]) => parentsOf(child, childPath(path, key, Array.isArray(value)), isLate));
}

export class Imports {
  /** Their names are known at plan time. */
  private readonly packages: ReadonlySet<string>;

  constructor(
    private readonly add: Additions,
    private readonly records: Records,
    private readonly needs: Needs,
    members: readonly Member[],
  ) {
    const keyed = members.filter(({ naming }) => naming.overlaps && !naming.revision);
    this.packages = new Set(keyed.map(({ resource }) => resource.address));
  }

  /** `mayBeImported` is asked of the plan that first has the object, and of each that resumes a deploy. */
  allowUnknowns({ resource }: Member, mayBeImported: true | (() => Expression)): void {
    const block = this.add.blockAt(resource.address);
    const { spec } = block.manifest as { spec: unknown };
    const isLate = (leaf: string): boolean =>
      leaf.includes("${") && this.needs.in(leaf).some((need) => !this.packages.has(need));
    const parents = parentsOf(spec, "spec", isLate);
    if (parents.length === 0) return;
    const version = digest(spec, 12);
    const input = mayBeImported === true ? version : hcl`(${mayBeImported()} ? ${version} : "")`;
    const imported = this.records.perStamp("imported", input, resource.friendlyUniqueId);
    block.computed_fields = this.add.resolve(
      hcl`concat(${templates(block.computed_fields)}, ${imported} == ${version} ? ${parents} : [])`,
    );
  }
}
