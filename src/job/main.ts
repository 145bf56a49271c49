/** The driver that runs in a Job's pod. The build bundles it into one script, which the pod gets as an argument. */
import { maskPrivateUrls } from "../fission/events/private-urls";
import { callFunction } from "./call";
import { historyAfter, lastSuccessOf, currentSuccess } from "./history";
import type { JobRecord } from "./record";
import { RecordStore } from "./record-store";
import type { DriverEnvironment } from "./settings";

async function run(environment: DriverEnvironment): Promise<void> {
  const { RUN_KEY: runKey, CODE_KEY: codeKey, ATTEMPT: attempt } = environment;
  const store = new RecordStore(environment);
  const { record, version } = await store.read();

  // Kubernetes may start a pod twice, and Terraform recreates a Job that someone deleted.
  const isCodeDone = record.codeKey === codeKey || environment.RERUN_ON_CODE_CHANGE === "false";
  const isDone = record.outcome === "succeeded" && record.runKey === runKey && isCodeDone;
  if (isDone || record.attempt === attempt) return console.log(`Nothing to do: this run is ${record.outcome}.`);

  const success = currentSuccess(record, environment);
  if (success) {
    await store.write({ ...success, attempt }, version);
    return console.log("Nothing to do: this code has run before.");
  }

  const failures = Number(record.failures ?? 0);
  const now = (): string => new Date().toISOString();
  // The run counts as failed until it succeeds, so that one whose pod dies is tried again too.
  const claim = { runKey, codeKey, attempt, startedAt: now(), failures: String(failures + 1) };
  const blank = { error: "", thrown: "", finishedAt: "" };
  await store.write({ ...lastSuccessOf(record), ...claim, ...blank, outcome: "running" }, version);
  const finish = (ending: JobRecord): Promise<void> => store.write({ ...claim, finishedAt: now(), ...ending });
  if (environment.RUN_ID === "0")
    return finish({ outcome: "skipped", result: "", succeededRunKey: "", failures: String(failures) });

  // A recorded failure exits with 0: Terraform then reads the record and prints why.
  const ending = await callFunction(environment).then(
    (result): JobRecord => {
      const history = historyAfter(record, environment, now());
      return { ...history, outcome: "succeeded", result, finishedAt: history.succeededAt, failures: String(failures) };
    },
    (error: Error): JobRecord => ({ outcome: "failed", error: maskPrivateUrls(error.message) }),
  );
  console.log(ending.error ?? "The function succeeded.");
  await finish(ending);
}

run(process.env as unknown as DriverEnvironment).catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
