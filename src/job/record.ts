/**
 * A Job's record: the data of a Secret that Terraform creates empty and the driver writes.
 * Users' clusters store it, so keys are only ever added.
 */
export interface JobRecord {
  /** `running` that outlives the pod means that the driver died. */
  readonly outcome?: "running" | "succeeded" | "failed" | "skipped";
  /** The function's response in the last success. It outlasts a failure, which a revert may undo. */
  readonly result?: string;
  /** Why the run failed. */
  readonly error?: string;
  /** What the function threw in a failed run, from its log. The deploy adds it, since the driver cannot read logs. */
  readonly thrown?: string;
  /** How many runs have not succeeded, ever. Each one makes the next deploy try again. */
  readonly failures?: string;
  /** A digest of the run id and the payload. */
  readonly runKey?: string;
  /** A digest of the code. */
  readonly codeKey?: string;
  /** A digest that tells one attempt at a run from the next. */
  readonly attempt?: string;
  /** ISO 8601. */
  readonly startedAt?: string;
  /** ISO 8601. */
  readonly finishedAt?: string;
  /** The `codeKey` of the last success, and after a space the digest of its source. */
  readonly succeededCode?: string;
  /** The `runKey` of the last success. Empty after a skipped run. */
  readonly succeededRunKey?: string;
  /** The `finishedAt` of the last success. */
  readonly succeededAt?: string;
  /** The digests of the code of earlier successes, between spaces. */
  readonly replacedCode?: string;
  /** Of all successes. Replaced code runs again only with a higher one. */
  readonly highestRunId?: string;
}

export function decodeRecord(data: Readonly<Record<string, string>> = {}): JobRecord {
  return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, Buffer.from(value, "base64").toString()]));
}

export function encodeRecord(record: JobRecord): Record<string, string> {
  const entries = Object.entries(record) as [string, string][];
  return Object.fromEntries(entries.map(([key, value]) => [key, Buffer.from(value).toString("base64")]));
}

/** The driver's namespace, and the name of its record there. */
export interface RecordRef {
  readonly name: string;
  readonly namespace: string;
}
