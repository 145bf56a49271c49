/**
 * The resources that a stack has for each cluster. They are known by their names, since `destroy` and `diff` must
 * also find them in a state whose description is gone.
 */

/** By role, the type. */
const TYPES = {
  ...{ record: "kubernetes_secret_v1", receipt: "kubernetes_secret_v1" },
  ...{ claims: "terraform_data", check: "terraform_data", serve: "terraform_data", finish: "terraform_data" },
  ...{ bridge: "terraform_data", ahead: "terraform_data", notice: "terraform_data" },
  ...{ turn: "terraform_data", guard: "terraform_data", since: "terraform_data" },
  ...{ lull: "terraform_data", handover: "terraform_data" },
  ...{ state: "terraform_data", began: "terraform_data", salts: "terraform_data" },
  ...{ applier: "terraform_data", cluster: "terraform_data", pool: "terraform_data" },
  // Only a state of format 2 has these.
  ...{ paused: "terraform_data", sweep: "terraform_data" },
} as const;

export type BookkeepingRole = keyof typeof TYPES;

/** After the cluster's word comes what tells one wave's from another's. */
const ADDRESS = /^(\w+)\.(?:\w+_)?([a-z]+)-(fission[^[]*)/;

/** The word by which the library's own blocks and providers name the cluster of a kubernetes provider. */
export function clusterWordOf(providerAlias: string | undefined): string {
  return providerAlias ? `fission_${providerAlias}` : "fission";
}

export function bookkeepingAddress(role: BookkeepingRole, clusterWord: string): string {
  return `${TYPES[role]}.${role}-${clusterWord}`;
}

/** Undefined for any other resource. */
export function bookkeepingAt(address: string): { role: BookkeepingRole; clusterWord: string } | undefined {
  const [, type, word, clusterWord] = ADDRESS.exec(address) ?? [];
  const role = word as BookkeepingRole;
  return clusterWord && TYPES[role] === type ? { role, clusterWord } : undefined;
}
