/** What each use of the project needs from RBAC, and whether the current user has it. */
import { API_GROUP, PLURALS, TRIGGER_KINDS } from "../fission/kinds";
import { AUTH_SECRET } from "../fission/signing";
import type { Session } from "./session";

export interface Permission {
  readonly verb: string;
  readonly group: string;
  readonly resource: string;
  readonly subresource?: string;
  readonly name?: string;
  readonly namespace: string;
}

export interface Need {
  /** The commands that need these. */
  readonly purpose: string;
  readonly permissions: Permission[];
}

export function needs({ namespace, fissionNamespace }: Session): Need[] {
  const each = (verbs: string[], resources: string[], rest: Partial<Permission> = {}): Permission[] =>
    resources.flatMap((resource) => verbs.map((verb) => ({ verb, resource, group: "", namespace, ...rest })));
  const fission = { group: API_GROUP };
  const inFission = { namespace: fissionNamespace };
  const triggers = TRIGGER_KINDS.map((kind) => PLURALS[kind]);
  const all = [PLURALS.Environment, PLURALS.Package, PLURALS.Function, ...triggers];
  return [
    {
      purpose: "list, source",
      permissions: [...each(["get", "list"], all, fission), ...each(["list"], ["configmaps"])],
    },
    { purpose: "deploy", permissions: each(["create", "patch", "delete"], all, fission) },
    { purpose: "Job results", permissions: each(["list"], ["secrets"]) },
    { purpose: "logs", permissions: [...each(["list"], ["pods"]), ...each(["get"], ["pods"], { subresource: "log" })] },
    {
      purpose: "pause, resume",
      permissions: [
        ...each(["create", "patch", "delete"], triggers, fission),
        ...each(["get", "create", "update", "delete"], ["configmaps"]),
      ],
    },
    {
      purpose: "invoke, large packages",
      permissions: [
        ...each(["list"], ["pods"], inFission),
        // Over a WebSocket it is a GET, and newer API servers ask for `create` as well.
        ...each(["get", "create"], ["pods"], { ...inFission, subresource: "portforward" }),
        ...each(["get"], ["secrets"], { ...inFission, name: AUTH_SECRET.name }),
      ],
    },
  ];
}

export async function missingPermissions({ cluster }: Session, permissions: Permission[]): Promise<Permission[]> {
  const allowed = await Promise.all(
    permissions.map(async (resourceAttributes) => {
      const review = await cluster.api.json<{ status: { allowed: boolean } }>({
        method: "POST",
        path: "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
        body: { spec: { resourceAttributes } },
        action: "review their own access",
      });
      return review.status.allowed;
    }),
  );
  return permissions.filter((_, index) => !allowed[index]);
}

/** Such as `get, list on functions, packages in namespace "shop"`. */
export function describePermissions(permissions: Permission[]): string {
  const verbsByPlace = new Map<string, string[]>();
  for (const { verb, resource, subresource, name } of permissions) {
    const place = [resource, subresource, name].filter(Boolean).join("/");
    verbsByPlace.set(place, [...(verbsByPlace.get(place) ?? []), verb]);
  }
  const placesByVerbs = new Map<string, string[]>();
  for (const [place, verbs] of verbsByPlace) {
    const key = verbs.join(", ");
    placesByVerbs.set(key, [...(placesByVerbs.get(key) ?? []), place]);
  }
  const clauses = [...placesByVerbs].map(([verbs, places]) => `${verbs} on ${places.join(", ")}`);
  return `${clauses.join("; ")} in namespace "${permissions[0]?.namespace}"`;
}
