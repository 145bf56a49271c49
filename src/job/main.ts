/** The driver that runs in a Job's pod. The build bundles it into one script, which the pod gets as an argument. */
import { callFunction } from "./call";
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

  const failures = Number(record.failures ?? 0);
  const finish = (ending: JobRecord): Promise<void> => store.write({ ...ending, finishedAt: new Date().toISOString() });
  // The run counts as failed until it succeeds, so that one whose pod dies is tried again too.
  const claim = { runKey, codeKey, attempt, startedAt: new Date().toISOString(), failures: String(failures + 1) };
  await store.write({ ...claim, result: "", error: "", thrown: "", finishedAt: "", outcome: "running" }, version);
  if (environment.RUN_ID === "0") return finish({ outcome: "skipped", failures: String(failures) });

  // A recorded failure exits with 0: Terraform then reads the record and prints why.
  const ending = await callFunction(environment).then(
    (result): JobRecord => ({ outcome: "succeeded", result, failures: String(failures) }),
    (error: Error): JobRecord => ({ outcome: "failed", error: error.message }),
  );
  console.log(ending.error ?? "The function succeeded.");
  await finish(ending);
}

run(process.env as unknown as DriverEnvironment).catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
