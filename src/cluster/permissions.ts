/** What each use of the project needs from RBAC, and whether the current user has it. */
import { AUTH_SECRET } from "../fission/components/signing";
import { API_GROUP, factsOf, KINDS, kindsOf, TRIGGER_KINDS } from "../fission/kinds";
import { Release } from "../fission/releases";
import type { Installation } from "./components/installation";
import type { Session } from "./session";

export interface Permission {
  readonly verb: string;
  readonly group: string;
  readonly resource: string;
  readonly subresource?: string;
  readonly name?: string;
  /** Absent for the whole cluster. */
  readonly namespace?: string;
}

export interface Need {
  /** The commands that need these. */
  readonly purpose: string;
  readonly permissions: Permission[];
  /** Set where the commands work without the permissions: what is lost then. */
  readonly withoutThem?: string;
}

/** What the needs depend on. */
export type Layout = Pick<Installation, "authSecret" | "functionNamespace" | "release">;

export function needs({ namespace, fissionNamespace }: Session, layout: Layout = {}): Need[] {
  const each = (verbs: string[], resources: string[], rest: Partial<Permission> = {}): Permission[] =>
    resources.flatMap((resource) => verbs.map((verb) => ({ verb, resource, group: "", namespace, ...rest })));
  const fission = { group: API_GROUP };
  const inFission = { namespace: fissionNamespace };
  const withPods = { namespace: (namespace === "default" && layout.functionNamespace) || namespace };
  const triggers = TRIGGER_KINDS.map((kind) => KINDS[kind].plural);
  const kinds = kindsOf(layout.release ?? Release.OLDEST).map(factsOf);
  const all = kinds.filter(({ writtenBy }) => writtenBy === "every stack").map(({ plural }) => plural);
  const occasional = kinds
    .filter(({ writtenBy }) => writtenBy === "some stacks")
    .map(({ plural, word, isClusterScoped }) => ({
      purpose: `deploy a ${word}`,
      withoutThem: `a stack with a ${word} cannot be deployed`,
      permissions: each(["get", "list", "create", "patch", "delete"], [plural], {
        ...fission,
        ...(isClusterScoped && { namespace: undefined }),
      }),
    }));
  // Over a WebSocket it is a GET, and newer API servers ask for `create` as well.
  const forwarding = (place: Partial<Permission>): Permission[] =>
    each(["get", "create"], ["pods"], { ...place, subresource: "portforward" });
  const signedCalls = [
    ...each(["list"], ["pods"], inFission),
    ...forwarding(inFission),
    ...each(["get"], ["secrets"], { ...inFission, name: layout.authSecret ?? AUTH_SECRET.name }),
  ];
  const podLogs = [
    ...each(["list"], ["pods"], withPods),
    ...each(["get"], ["pods"], { ...withPods, subresource: "log" }),
  ];
  return [
    {
      purpose: "list, source",
      permissions: [...each(["get", "list"], all, fission), ...each(["list"], ["configmaps"])],
    },
    {
      purpose: "deploy",
      permissions: [
        ...each(["create", "patch", "delete"], all, fission),
        // For the stack's record.
        ...each(["get", "create", "delete"], ["secrets"]),
        // The kubernetes provider looks there for the schema of each manifest.
        { verb: "list", group: "apiextensions.k8s.io", resource: "customresourcedefinitions" },
      ],
    },
    ...occasional,
    {
      purpose: "verified rollouts",
      withoutThem: "deploys work, but are not verified",
      permissions: [
        ...signedCalls,
        ...podLogs,
        ...each(["delete"], ["pods"], withPods),
        ...forwarding(withPods),
        ...each(["list", "create", "patch", "delete"], ["deployments"], { ...withPods, group: "apps" }),
        ...each(["list", "delete"], ["replicasets"], { ...withPods, group: "apps" }),
        ...each(["patch"], ["services"], withPods),
        ...each(["delete"], ["horizontalpodautoscalers"], { ...withPods, group: "autoscaling" }),
      ],
    },
    {
      purpose: "see old pods' connections",
      withoutThem: `from Fission ${Release.firstWith("keptConnections").name}, a Deployment's rollout waits out the function's time-out`,
      permissions: each(["get", "create"], ["pods"], { ...withPods, subresource: "exec" }),
    },
    { purpose: "Job results", permissions: each(["list"], ["secrets"]) },
    { purpose: "logs", permissions: podLogs },
    {
      purpose: "see failed loads",
      withoutThem: "a pooled function that cannot load shows as ready",
      permissions: [
        ...podLogs,
        ...each(["list"], ["pods"], inFission),
        ...each(["get"], ["pods"], { ...inFission, subresource: "log" }),
      ],
    },
    { purpose: "metrics", permissions: [...each(["list"], ["pods"], inFission), ...forwarding(inFission)] },
    {
      purpose: "pause, resume",
      permissions: [
        ...each(["create", "patch", "delete"], triggers, fission),
        ...each(["get", "create", "update", "delete"], ["configmaps"]),
      ],
    },
    { purpose: "invoke, large packages", permissions: signedCalls },
  ];
}

export async function missingPermissions({ cluster }: Session, permissions: Permission[]): Promise<Permission[]> {
  const allowed = await Promise.all(
    permissions.map(async (resourceAttributes) => {
      const review = await cluster.server.json<{ status: { allowed: boolean } }>({
        method: "POST",
        path: "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
        body: { spec: { resourceAttributes } },
        isIdempotent: true,
        action: "review their own access",
      });
      return review.status.allowed;
    }),
  );
  return permissions.filter((_, index) => !allowed[index]);
}

/** Such as `a Role that grants get on pods in namespace "shop"`, with one role for each place. */
export function describeRoles(permissions: Permission[]): string {
  const namespaces = new Set(permissions.map(({ namespace }) => namespace));
  const roles = [...namespaces].map((namespace) => {
    const granted = describePermissions(permissions.filter((permission) => permission.namespace === namespace));
    return `a ${namespace ? "Role" : "ClusterRole"} that grants ${granted}`;
  });
  return roles.join(", and ");
}

/** Such as `get, list on functions, packages in namespace "shop"`, for permissions of one place. */
function describePermissions(permissions: Permission[]): string {
  const verbsByPlace = new Map<string, string[]>();
  for (const { verb, resource, subresource, name } of permissions) {
    const place = [resource, subresource, name].filter(Boolean).join("/");
    verbsByPlace.set(place, [...new Set(verbsByPlace.get(place)).add(verb)]);
  }
  const placesByVerbs = new Map<string, string[]>();
  for (const [place, verbs] of verbsByPlace) {
    const key = verbs.join(", ");
    placesByVerbs.set(key, [...(placesByVerbs.get(key) ?? []), place]);
  }
  const clauses = [...placesByVerbs].map(([verbs, places]) => `${verbs} on ${places.join(", ")}`);
  const namespace = permissions[0]?.namespace;
  return `${clauses.join("; ")} in ${namespace ? `namespace "${namespace}"` : "the whole cluster"}`;
}
