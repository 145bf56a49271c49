/** What a record remembers of earlier successes, so that a revert does not run old code again. */
import type { JobRecord } from "./record";
import type { DriverSettings } from "./settings";

/** With two keys for each version of the code, this is 34 kB. */
const KEPT_KEYS = 2000;

type Run = Pick<DriverSettings, "RUN_ID" | "RUN_KEY" | "CODE_KEY" | "SOURCE_KEY">;
type LastSuccess = Pick<JobRecord, "succeededCode" | "succeededRunKey" | "succeededAt">;

const keysIn = (list = ""): string[] => list.split(" ").filter(Boolean);
const keysOf = ({ CODE_KEY, SOURCE_KEY }: Run): string[] => [CODE_KEY, SOURCE_KEY];

/** A record from before the history was kept tells of its last run alone. */
export function lastSuccessOf(record: JobRecord): LastSuccess {
  const { outcome, codeKey = "", runKey = "", finishedAt = "" } = record;
  const { succeededCode = "", succeededRunKey = "", succeededAt = "" } = record;
  return outcome === "succeeded" && keysIn(succeededCode)[0] !== codeKey
    ? { succeededCode: codeKey, succeededRunKey: runKey, succeededAt: finishedAt }
    : { succeededCode, succeededRunKey, succeededAt };
}

/** What to add to `record` once `run` has succeeded. */
export function historyAfter(record: JobRecord, run: Run, succeededAt: string): JobRecord {
  const own = keysOf(run);
  const earlier = new Set([...keysIn(record.replacedCode), ...keysIn(lastSuccessOf(record).succeededCode)]);
  const replaced = [...earlier].filter((key) => !own.includes(key));
  return {
    succeededCode: own.join(" "),
    succeededRunKey: run.RUN_KEY,
    succeededAt,
    replacedCode: replaced.slice(-KEPT_KEYS).join(" "),
    highestRunId: String(Math.max(Number(record.highestRunId ?? 0), Number(run.RUN_ID))),
  };
}

/** If `run` only goes back to code that has succeeded, the record of the last success, which then stands. */
export function currentSuccess(record: JobRecord, run: Run): JobRecord | undefined {
  const { succeededCode, succeededRunKey: runKey, succeededAt: finishedAt } = lastSuccessOf(record);
  const isIn = (list?: string): boolean => keysIn(list).some((key) => keysOf(run).includes(key));
  const isGoingBack = isIn(succeededCode) ? record.codeKey !== run.CODE_KEY : isIn(record.replacedCode);
  if (!isGoingBack || runKey !== run.RUN_KEY) return undefined;
  return { outcome: "succeeded", runKey, codeKey: keysIn(succeededCode)[0], finishedAt, error: "", thrown: "" };
}
