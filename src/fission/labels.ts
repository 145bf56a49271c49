/** Labels that the library puts on objects, and that its tools select by. They are stored, so they never change. */
export const LABELS = {
  /** On a Package: its name without the hash and suffix. */
  package: "cdktf-fission/package",
  /** On a Package whose archive is in the storage service: which archive. */
  archive: "cdktf-fission/archive",
  /** On a Job's private Function and on its record: the Job's name. */
  job: "cdktf-fission/job",
  /** On a Job's record, which may be in another namespace: the namespace of the Job's Function. */
  jobNamespace: "cdktf-fission/job-namespace",
  /** On an object that exists only while a deploy tries new code: the name of what it stands for. */
  candidate: "cdktf-fission/candidate",
  /** On a copy that answers while a deploy removes the original: the original's name. */
  bridge: "cdktf-fission/bridge",
  /** On a copy that has a share of the calls during a gradual rollout: the name of the function. */
  rollout: "cdktf-fission/rollout",
  /** On a Package that is the record of a release: the name of the function. */
  releaseOf: "cdktf-fission/release-of",
  /** On a run that a Workflow's starter has made: the name of the Workflow. */
  workflow: "cdktf-fission/workflow",
  /** On a copy of a Package that is kept for rollbacks. */
  keptCode: "cdktf-fission/kept-code",
  /** On a Function that keeps one version of a site's files, and on its route: the name of the site. */
  keeperOf: "cdktf-fission/keeper-of",
} as const;

/** Selects the Packages that are no part of a release's record. */
export const NOT_OF_RELEASES = `!${LABELS.releaseOf},!${LABELS.keptCode}`;

/** The annotation that ties an object to the deploy step that prepared it. */
export const STAMP_ANNOTATION = "cdktf-fission/stamp";

/** The annotation that names the stack that an object belongs to. A label would change a Deployment's selector. */
export const STACK_ANNOTATION = "cdktf-fission/stack";

/** The annotation that tells the Terraform state of an object from others that have a stack of the same id. */
export const STATE_ANNOTATION = "cdktf-fission/state";

/** The annotation on a Function that is a hash of what was checked before it was written. */
export const CHECKED_ANNOTATION = "cdktf-fission/checked";

/** The annotation on a Function that is a hash of the code and the settings that its stack declares for it alone. */
export const RELEASE_KEY_ANNOTATION = "cdktf-fission/release-key";

/** The annotation on a queue trigger that is a hash of what Fission ignores an edit of, so that a change makes it anew. */
export const OUTLINE_ANNOTATION = "cdktf-fission/outline";

/** The annotation that holds the record of a release. */
export const RECORD_ANNOTATION = "cdktf-fission/release";

/** The annotation on a Function that says how it was last rolled back. */
export const ROLLBACK_ANNOTATION = "cdktf-fission/rollback";

/** The annotation on a private route: the name of the function or Job that it is for. */
export const CALLER_ANNOTATION = "cdktf-fission/caller";

/** The annotation on a keeper's route: the name of the copy of a Package that it leads to. */
export const KEPT_CODE_ANNOTATION = "cdktf-fission/keeps";

/** The annotation on a keeper's route, once its version has served: a number that is higher for a later one. */
export const SERVED_ANNOTATION = "cdktf-fission/served";

/** The annotation on a route that leads to a gate: its `Protection`, as JSON. */
export const PROTECTION_ANNOTATION = "cdktf-fission/protection";

/** The annotation on the Function and the Environment of a gate. */
export const GATE_ANNOTATION = "cdktf-fission/gate";

/** The annotation on an inner route: the name of the gate that calls it. */
export const INNER_ANNOTATION = "cdktf-fission/inner-route-of";

/** The annotation on a FissionTenant that Fission itself has made. */
export const MANAGED_BY_ANNOTATION = "fission.io/managed-by";

/** On a Namespace: opts it in under dynamic tenancy, and out under cluster tenancy. */
export const ENABLED_LABEL = "fission.io/enabled";
