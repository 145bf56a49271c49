/** Terraform runs this during an apply, with the step's name as its argument. See src/terraform/provisioner.ts. */
import { Cluster } from "../cluster/client";
import { UserError } from "../user-error";
import { type Connection, kubeConfigOf } from "./connection";
import { ensureNamespace } from "./namespace";
import { sweepPackages } from "./sweep";
import { uploadArchive } from "./upload";

const STEPS = { upload: uploadArchive, namespace: ensureNamespace, sweep: sweepPackages };

async function run(step: keyof typeof STEPS, environment: NodeJS.ProcessEnv): Promise<void> {
  const connection = JSON.parse(environment.FISSION_CONNECTION ?? "") as Connection;
  const cluster = new Cluster(kubeConfigOf(connection, environment));
  await STEPS[step](cluster, JSON.parse(environment.FISSION_STEP_INPUT ?? "") as never);
}

run(process.argv[2] as keyof typeof STEPS, process.env).catch((error: unknown) => {
  console.error(error instanceof UserError ? error.message : error);
  process.exitCode = 1;
});
