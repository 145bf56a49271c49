/** What `rollback` leaves for the plans that follow. Users' clusters store it: see doc/releases.md. */

/** With this the record's name is that of the Secret that holds the stack's rollbacks. */
export const ROLLBACKS_SUFFIX = "-rollbacks";

/** What a rollback changes of a Function: a Package and an entrypoint, or a container's image. */
export interface CodeReference {
  readonly package?: string;
  readonly functionName?: string;
  readonly image?: string;
}

/** Where a Function has each of those. */
export const CODE_PATHS = {
  package: "spec.package.packageref.name",
  functionName: "spec.package.functionName",
  image: "spec.podspec.containers.0.image",
} as const satisfies Record<keyof CodeReference, string>;

export interface Rollback {
  readonly name: string;
  readonly namespace: string;
  readonly uid: string;
  /** The `RELEASE_KEY_ANNOTATION` of the Function. The rollback lasts for as long as the stack declares this. */
  readonly key: string;
  /** The numbers of the release that the stack declares, and of the one whose code runs. */
  readonly from: number;
  readonly to: number;
  readonly code: CodeReference;
}

/** The Secret's key `rollbacks`, as JSON: each by its `key`. */
export type Rollbacks = Readonly<Record<string, Rollback>>;

/** Whether it is a data source by which a plan reads them. */
export function readsRollbacks(address: string): boolean {
  return address.startsWith("data.kubernetes_secret_v1.rollbacks-fission");
}
