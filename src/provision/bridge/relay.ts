/**
 * A destroy provisioner can read only the state, which must not hold a provider's credentials. Where those are known
 * only to Terraform, an ordinary step makes the copies, and the destroy provisioner holds the deletions back until then.
 */
import fs from "node:fs";
import { UserError } from "../../base/user-error";
import { until } from "../../base/waiting";
import type { Cluster } from "../../cluster/api/client";
import type { BridgeInput } from "../../contracts/step-inputs";
import { runFile } from "../run";
import { bridge } from "./build";

/** Terraform starts both at once, unless it destroys the stack, or must first change what the credentials come from. */
const START_SECONDS = 10;
const END_SECONDS = 1800;

type Stage = "building" | "ended" | "failed";

/** False if the other step has come first. */
function begin(stage: Stage): boolean {
  try {
    fs.writeFileSync(runFile("bridge"), stage, { flag: "wx" });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    return false;
  }
}

export async function bridgeAhead(cluster: Cluster, input: BridgeInput): Promise<void> {
  if (!begin("building")) return;
  let stage: Stage = "failed";
  try {
    await bridge(cluster, input);
    stage = "ended";
  } finally {
    fs.writeFileSync(runFile("bridge"), stage);
  }
}

export async function awaitBridge(): Promise<void> {
  await until(START_SECONDS, () => Promise.resolve(fs.existsSync(runFile("bridge"))));
  if (begin("ended")) return;
  const stage = await until(
    END_SECONDS,
    async () => /ended|failed/.exec(await fs.promises.readFile(runFile("bridge"), "utf8"))?.[0],
  );
  if (stage !== "ended") throw new UserError("No copies answer for what this deploy renames, so nothing was deleted.");
}
