/** The step that tries each change before any is written. */
import { listOf } from "../../base/name-list";
import type { Cluster } from "../../cluster/api/client";
import type { CheckInput, FunctionCheck } from "../../contracts/step-inputs";
import { CHECKED_ANNOTATION } from "../../fission/labels";
import { rollbackOf } from "../../cluster/deployed/releases";
import { Journal } from "../journal";
import { LiveObjects } from "../../shipping/live-objects";
import { announce, failWith, ifAble, ifPossible, notePasses, readPasses } from "../run";
import { inForks } from "./forks";
import { lockRoutes } from "./lock";
import { withPackages } from "./packages";
import { asItWillRun, refuseOutdatedPlan } from "./rollbacks";
import { endInterruptedRollouts, rollOutGradually } from "./rollouts";
import { keepClaims } from "./unmarking";
import { Trials } from "../../shipping/check/trials";

/** The Function on the cluster is the evidence, since it is written only after its check. */
async function isDue(live: LiveObjects, item: FunctionCheck): Promise<boolean> {
  const fn = await live.find("Function", item);
  // The annotation is of the declared code, which has not run since the rollback.
  const endsRollback = fn && (rollbackOf(fn)?.key ?? item.releaseKey) !== item.releaseKey;
  if (fn?.metadata.annotations?.[CHECKED_ANNOTATION] === item.checked && !endsRollback) return false;
  const callees = await Promise.all((item.callees ?? []).map((callee) => live.find("Function", callee)));
  return callees.every(Boolean);
}

async function whoHasMoved(live: LiveObjects, input: CheckInput, changed: readonly string[]): Promise<string> {
  const moved: string[] = [];
  if (input.functions) {
    const journal = await Journal.read(live.cluster, input);
    for (const each of input.functions) {
      const fn = await live.find("Function", each);
      if (fn && journal.isRecent(fn.metadata)) moved.push(each.path);
    }
  }
  if (moved.length === 0) return "This deploy has moved no function.";
  const waiting = [...new Set(changed)].filter((path) => !moved.includes(path));
  return `These functions had to come first, and have moved: ${listOf(moved)}.\nThese have not: ${listOf(waiting)}.`;
}

export async function check(cluster: Cluster, input: CheckInput): Promise<void> {
  const live = new LiveObjects(cluster);
  const items = Object.values(input.items);
  await ifPossible(() => Promise.all([refuseOutdatedPlan(live, input), endInterruptedRollouts(live, input)]));
  const passed = readPasses();
  const due: FunctionCheck[] = [];
  for (const item of items) {
    if (item.kind !== "Function" || passed.includes(item.path)) continue;
    if (await ifAble(item.whenUnable, () => isDue(live, item))) due.push(await asItWillRun(live, item));
  }
  const paths = due.map(({ path }) => path);
  announce("checking", paths);
  const environments = items.filter((item) => item.kind === "Environment");
  const functions = await withPackages(cluster, due);
  const findings = await new Trials(live, { state: input.state, ifAble, environments, sharing: inForks }).run(
    functions,
  );
  if (findings.length === 0) findings.push(...(await lockRoutes(live, input)));
  if (findings.length === 0) findings.push(...(await rollOutGradually(live, input, functions)));
  if (findings.length === 0) findings.push(...(await keepClaims(live, input, functions)));
  if (findings.length > 0) failWith(findings, await whoHasMoved(live, input, [...passed, ...paths]));
  notePasses(paths);
}
