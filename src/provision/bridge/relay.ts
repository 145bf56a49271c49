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

/** Terraform starts both at once, unless it destroys the stack. */
const START_SECONDS = 10;
/** If it must first change what the credentials come from, it holds the ordinary step back until the wait has ended. */
const HELD_SECONDS = 30;
const END_SECONDS = 1800;

const FAILED = "No copies are known to answer for what this deploy renames or removes, so nothing was deleted.";
const HELD =
  "This deploy renames or removes objects, and also changes what the kubernetes provider's settings come from. Calls " +
  "would fail, so nothing was deleted. Deploy one of the two changes, and then the other.";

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

const isThere = (name: "bridge" | "notice"): Promise<boolean> => Promise.resolve(fs.existsSync(runFile(name)));

/** `finish` removes the file. */
async function awaitEnd(): Promise<string | undefined> {
  const read = (): Promise<string> => fs.promises.readFile(runFile("bridge"), "utf8").catch(() => "ended");
  return until(END_SECONDS, async () => /ended|failed/.exec(await read())?.[0]);
}

/**
 * Tells the wait that this apply is no destroy. It needs no credentials, so nothing holds it back. It fails when the
 * wait does, since it must then run in the next apply too.
 */
export async function giveNotice(): Promise<void> {
  fs.writeFileSync(runFile("notice"), "");
  if ((await until(2 * HELD_SECONDS, () => isThere("bridge"))) && (await awaitEnd()) !== "ended")
    throw new UserError(FAILED);
}

export async function awaitBridge(): Promise<void> {
  const isComing = await until(START_SECONDS, async () => (await isThere("notice")) || isThere("bridge"));
  if (isComing) await until(HELD_SECONDS, () => isThere("bridge"));
  if (!isComing && begin("ended")) return;
  if (begin("failed")) throw new UserError(HELD);
  if ((await awaitEnd()) !== "ended") throw new UserError(FAILED);
}
