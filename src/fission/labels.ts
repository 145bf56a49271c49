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
} as const;

/** The annotation that ties an object to the deploy step that prepared it. */
export const STAMP_ANNOTATION = "cdktf-fission/stamp";
