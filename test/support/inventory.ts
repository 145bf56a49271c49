import type { Cluster } from "../../src/cluster/api/client";
import { servedKinds } from "../../src/cluster/components/installation";
import { API_VERSION, type Kind, KINDS } from "../../src/fission/kinds";
import { request } from "./requests";

const FISSION_KINDS = (Object.keys(KINDS) as Kind[]).filter((kind) => kind !== "FissionTenant");
const BUILT_IN_PATHS = [
  ...["secrets", "serviceaccounts"].map((plural) => `/api/v1/${plural}`),
  ...["roles", "rolebindings"].map((plural) => `/apis/rbac.authorization.k8s.io/v1/${plural}`),
  "/apis/networking.k8s.io/v1/networkpolicies",
  "/apis/batch/v1/jobs",
];

/** Every object of a kind that the library makes whose name starts with `prefix`, as `plural/name`. */
export async function inventory(api: Cluster, prefix: string): Promise<string[]> {
  const served = await servedKinds(api, API_VERSION);
  const plurals = FISSION_KINDS.map((kind) => KINDS[kind].plural).filter((plural) => served.includes(plural));
  const paths = [...plurals.map((plural) => `/apis/${API_VERSION}/${plural}`), ...BUILT_IN_PATHS];
  const lists = paths.map(async (path) => {
    const { items } = await request(api, "GET", path);
    return items
      .filter(({ metadata }) => metadata.name.startsWith(prefix))
      .map(({ metadata }) => `${path.split("/").at(-1)}/${metadata.name}`);
  });
  return (await Promise.all(lists)).flat().sort();
}
