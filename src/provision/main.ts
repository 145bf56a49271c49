/** Terraform runs this during an apply, with the step's name as its argument. See src/terraform/steps/provisioner.ts. */
import { inspect } from "node:util";
import { gunzipSync } from "node:zlib";
import { messageOf, UserError } from "../base/user-error";
import { Cluster } from "../cluster/api/client";
import { ClusterError } from "../cluster/api/errors";
import { ITEMS_VARIABLE, type StepInputs, type StepName } from "../contracts/step-inputs";
import { maskPrivateUrls } from "../fission/events/private-urls";
import { bridge } from "./bridge/build";
import { awaitBridge, bridgeAhead, giveNotice } from "./bridge/relay";
import { awaitLull, handOverSchedules } from "./bridge/schedules";
import { check } from "./check/checks";
import { checkClaims } from "./claims/claims";
import { clear } from "./clear";
import { type Connection, kubeConfigOf } from "./connection";
import { finish } from "./finish";
import { awaitInstallation } from "./installed";
import { keepJobLog } from "./job-log";
import { ensureNamespace } from "./namespace";
import { ensureBuilder } from "./builder";
import { awaitNewPool } from "./pool";
import { keepFiles } from "./serve/keep";
import { serve } from "./serve/serve";
import { unlessRefused } from "./run";
import { uploadArchive } from "./upload";

/** These have no credentials. */
const OFFLINE = { "bridge-notice": giveNotice, "bridge-wait": awaitBridge };
const isOffline = (name: StepName): name is keyof typeof OFFLINE => name in OFFLINE;

const STEPS: {
  [Name in Exclude<StepName, keyof typeof OFFLINE>]: (cluster: Cluster, input: StepInputs[Name]) => Promise<void>;
} = {
  upload: uploadArchive,
  namespace: ensureNamespace,
  claims: checkClaims,
  bridge,
  "bridge-ahead": bridgeAhead,
  lull: awaitLull,
  handover: handOverSchedules,
  builder: ensureBuilder,
  check,
  keep: keepFiles,
  pool: awaitNewPool,
  serve,
  finish,
  clear,
  "job-log": keepJobLog,
  installed: awaitInstallation,
};

function decode(text = ""): object {
  if (!text) throw new UserError("The step's settings are too large to be passed to it.");
  return JSON.parse(gunzipSync(Buffer.from(text, "base64")).toString()) as object;
}

function prepare(env: NodeJS.ProcessEnv): [Cluster, never] {
  try {
    const cluster = new Cluster(kubeConfigOf(JSON.parse(env.FISSION_CONNECTION ?? "") as Connection, env));
    const parts = Object.keys(env).filter((name) => name.startsWith(ITEMS_VARIABLE));
    const items = Object.fromEntries(parts.flatMap((name) => Object.entries(decode(env[name]))));
    return [cluster, { ...decode(env.FISSION_STEP_INPUT), items } as never];
  } catch (error) {
    throw new ClusterError("refused", messageOf(error));
  }
}

const name = process.argv[2] as StepName;
unlessRefused(() => (isOffline(name) ? OFFLINE[name]() : STEPS[name](...prepare(process.env)))).catch(
  (error: unknown) => {
    console.error(maskPrivateUrls(error instanceof UserError ? error.message : inspect(error)));
    process.exitCode = 1;
  },
);
