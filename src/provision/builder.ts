import { UserError } from "../base/user-error";
import { until } from "../base/waiting";
import type { Cluster } from "../cluster/api/client";
import { LiveFission } from "../cluster/components/live-fission";
import { awaitDeployment, type Deployment, hasRolledOut, selectorOf } from "../cluster/pods";
import type { BuilderInput } from "../contracts/step-inputs";
import { builderSelector } from "../fission/components/workloads";
import { LABELS } from "../fission/labels";
import { readEnvironment, REACTION_SECONDS, touch } from "../shipping/serving/environments";

/** A builder that is merely late appears within this time. */
const LATE_SECONDS = 2;

async function isBuilt(cluster: Cluster, { name, namespace, prefix }: BuilderInput): Promise<boolean> {
  const family = await cluster.listMetadata("Package", { namespace, labelSelector: `${LABELS.package}=${name}` });
  const copy = family.find((metadata) => metadata.name.startsWith(prefix));
  return copy !== undefined && (await cluster.get("Package", copy))?.status?.buildstatus === "succeeded";
}

/** Waits until Fission has a builder that will take the Package, and has it make one if it has lost track. */
export async function ensureBuilder(cluster: Cluster, input: BuilderInput): Promise<void> {
  const { path, environment: name } = input;
  const fission = await LiveFission.find(cluster, input);
  const read = (): ReturnType<typeof readEnvironment> => readEnvironment(fission, name, path);
  const find = async (): Promise<Deployment | undefined> => {
    const labelSelector = selectorOf(builderSelector(await read()));
    return (await cluster.list("Deployment", { namespace: fission.builderNamespace, labelSelector }))[0];
  };
  const { spec } = await read();
  const subject = `${path}: the builder of Environment "${input.shownAs}"`;
  if (spec.version === 1 || !spec.builder?.image) {
    throw new UserError(
      `${subject} is not declared. Give it one, or deploy code that is ready to run, with build: false.`,
    );
  }
  if (!(await until(LATE_SECONDS, find))) {
    await touch(fission, await read());
    if (!(await until(2 * REACTION_SECONDS, find))) {
      throw new UserError(
        `${subject} does not exist. Check that Fission serves its namespace: npx cdktf-fission doctor`,
      );
    }
  }
  if (await isBuilt(cluster, input)) return;
  await awaitDeployment(cluster, {
    subject,
    seconds: input.timeoutSeconds,
    find,
    isDone: (each) => hasRolledOut(each, 1),
  });
}
