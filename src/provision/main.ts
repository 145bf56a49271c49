/** Terraform runs this during an apply, with the step's name as its argument. See src/terraform/provisioner.ts. */
import { inspect } from "node:util";
import { gunzipSync } from "node:zlib";
import { Cluster } from "../cluster/client";
import { ClusterError } from "../cluster/errors";
import { maskPrivateUrls } from "../fission/private-urls";
import { NOTICE, type WhenUnable } from "../step-inputs";
import { messageOf, UserError } from "../user-error";
import { checkClaims } from "./claims";
import { type Connection, kubeConfigOf } from "./connection";
import { awaitInstallation } from "./installed";
import { keepJobLog } from "./job-log";
import { ensureNamespace } from "./namespace";
import { markDropped } from "./paused";
import { ensureBuilder } from "./rollout/builder";
import { checkEnvironment, checkFunction } from "./rollout/checks";
import { serve } from "./rollout/serve";
import { isFirstNotice } from "./run";
import { sweepPackages } from "./sweep";
import { uploadArchive } from "./upload";

const STEPS = {
  upload: uploadArchive,
  namespace: ensureNamespace,
  sweep: sweepPackages,
  claims: checkClaims,
  builder: ensureBuilder,
  check: checkFunction,
  "check-environment": checkEnvironment,
  serve,
  "job-log": keepJobLog,
  paused: markDropped,
  installed: awaitInstallation,
};

function prepare({ FISSION_CONNECTION = "", FISSION_STEP_INPUT }: NodeJS.ProcessEnv): [Cluster, never] {
  try {
    if (!FISSION_STEP_INPUT) throw new UserError("The step's settings are too large to be passed to it.");
    const cluster = new Cluster(kubeConfigOf(JSON.parse(FISSION_CONNECTION) as Connection, process.env));
    return [cluster, JSON.parse(gunzipSync(Buffer.from(FISSION_STEP_INPUT, "base64")).toString()) as never];
  } catch (error) {
    throw new ClusterError("refused", messageOf(error));
  }
}

/** A `ClusterError` means that the step could not be run. Any other error is what it found. */
async function run(step: keyof typeof STEPS, whenUnable: WhenUnable): Promise<void> {
  try {
    await STEPS[step](...prepare(process.env));
  } catch (error) {
    if (!(error instanceof ClusterError) || whenUnable === "fail") throw error;
    if (whenUnable === "say" && isFirstNotice()) console.log(`${NOTICE} ${maskPrivateUrls(error.message)}`);
  }
}

run(process.argv[2] as keyof typeof STEPS, process.env.FISSION_WHEN_UNABLE as WhenUnable).catch((error: unknown) => {
  console.error(maskPrivateUrls(error instanceof UserError ? error.message : inspect(error)));
  process.exitCode = 1;
});
