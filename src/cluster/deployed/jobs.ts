import { LABELS } from "../../fission/labels";
import { decodeRecord, type JobRecord } from "../../job/record";
import { hasReason } from "../api/errors";
import { type ObjectOf, stackOf } from "../api/objects";
import type { Session } from "../session";
import { newestFirst } from "./functions";

export interface JobSummary extends Pick<JobRecord, "finishedAt" | "result" | "error" | "thrown"> {
  readonly name: string;
  readonly stack?: string;
  /** `unknown` when the record is unreadable. */
  readonly outcome: NonNullable<JobRecord["outcome"]> | "not run" | "unknown";
}

/**
 * The last run of each Job of a namespace. Records are beside the function, or in Fission's namespace
 * when the driver runs there; `denied` says that one of the two could not be read.
 */
export async function readJobs(
  { cluster, namespace, fissionNamespace }: Session,
  withResults: boolean,
): Promise<{ jobs: Map<string, JobSummary>; denied: boolean }> {
  const labelSelector = `${LABELS.job},${LABELS.jobNamespace}=${namespace}`;
  const records: ObjectOf<"Secret">[] = [];
  let denied = false;
  for (const place of new Set([namespace, fissionNamespace])) {
    try {
      records.push(...(await cluster.list("Secret", { namespace: place, labelSelector })));
    } catch (error) {
      if (!hasReason(error, "forbidden")) throw error;
      denied = true;
    }
  }
  const jobs = new Map<string, JobSummary>();
  for (const record of records.sort(newestFirst).reverse()) {
    const name = record.metadata.labels![LABELS.job]!;
    const { outcome = "not run", finishedAt, result, error, thrown } = decodeRecord(record.data);
    // A run that has not succeeded leaves the result of the one before in the record.
    const shown = withResults && { result: outcome === "succeeded" ? result : result && "" };
    jobs.set(name, { name, stack: stackOf(record), outcome, finishedAt, error, thrown: thrown || undefined, ...shown });
  }
  return { jobs, denied };
}
