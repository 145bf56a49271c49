/** Which of the library's constructs a Terraform resource belongs to, and what the user calls that. */
import type { DescribedOwner, StackDescription } from "../contracts/stack-description";
import { kindsWhere, NAMESPACED_KINDS } from "../fission/kinds";

/** A suffix starts with a capital, which no object's name has. */
const SUFFIX = /_[A-Z].*/;
const NAMESPACED = [...NAMESPACED_KINDS, "job"].join("|").toLowerCase();
const CLUSTER_SCOPED = kindsWhere(({ isClusterScoped }) => isClusterScoped)
  .join("|")
  .toLowerCase();
/** A word, a namespace and a name. An id that CDKTF makes from a path ends in a hash instead. */
const OWNER_ID = new RegExp(
  `^(${CLUSTER_SCOPED}|(${NAMESPACED})_[\\w-]+)_[a-z0-9-]+(_[A-Z][\\w-]*)?(?<!_[0-9A-F]{8})$`,
);

/** Without an instance's key. */
export const blockOf = (address: string): string => address.replace(/\[.*/s, "");

/** How the logical id of its construct starts, if the address is of the library's form. */
export function ownerIdIn(address: string): string | undefined {
  const [, id = ""] = /^(?:terraform_data|kubernetes_\w+|kubectl_manifest)\.(.*)/.exec(blockOf(address)) ?? [];
  return OWNER_ID.test(id) ? id.replace(SUFFIX, "") : undefined;
}

export class Owners {
  private readonly byAddress: Map<string, DescribedOwner>;
  private readonly byId: Map<string | undefined, DescribedOwner>;
  private readonly byPath: Map<string, DescribedOwner>;

  constructor(private readonly description: StackDescription) {
    const { owners } = description;
    this.byAddress = new Map(owners.flatMap((owner) => owner.addresses.map((address) => [address, owner])));
    this.byId = new Map(owners.flatMap((owner) => (owner.logicalId ? [[owner.logicalId, owner]] : [])));
    this.byPath = new Map(owners.map((owner) => [owner.construct, owner]));
  }

  /** Also for a resource that the construct no longer has. */
  of(address: string): DescribedOwner | undefined {
    return this.byAddress.get(blockOf(address)) ?? this.byId.get(ownerIdIn(address));
  }

  /** The function or Job that made a Package from its `code`, or the route that has an inner one. Else the owner itself. */
  principal(owner: DescribedOwner): DescribedOwner {
    const route = this.description.routes.find(
      ({ construct, protection }) => protection && `${construct}/Inner` === owner.construct,
    );
    const parent = owner.kind === "Package" ? owner.construct.replace(/\/Package$/, "") : route?.construct;
    return this.byPath.get(parent ?? "") ?? owner;
  }

  /** A construct's path within its stack. */
  label(construct: string): string {
    const steps = construct.split("/");
    return steps.slice(steps.indexOf(this.description.stack) + 1).join("/");
  }
}
