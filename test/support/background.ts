/** What the scenarios of background work share. */
import type { TerraformStack } from "cdktf";
import { expect } from "vitest";
import * as fission from "../../constructs";
import { readRun, type RunDetails } from "../../src/cluster/background/runs";
import { Release } from "../../src/fission/releases";
import { hasEnded } from "../../src/fission/workflows/runs";
import { finished, type Run, startCli } from "../cli/run-cli";
import { sessionOf } from "../cluster/seed";
import { eventually, type Fixture } from "../local/fixture";
import { REAL } from "./scenario";

/** A real Fission is what it is. */
export const LACKS_BACKGROUND_WORK = REAL !== undefined && !Release.of(REAL.version).has("workflows");

export const NEWEST = { fissionVersion: Release.NEWEST.name };

export const nodeIn = (stack: TerraformStack): fission.Environment =>
  (stack.node.tryFindChild("node") as fission.Environment) ??
  new fission.Environment(stack, "node", { runtime: fission.Runtime.NODE, poolSize: 2 });

/** A Node function whose handler has `body` as its body, and `request`, `state` and `report` in scope. */
export function handling(
  stack: TerraformStack,
  id: string,
  body: string,
  props: Partial<fission.FunctionProps> = {},
  reportsTo = "",
): fission.Function {
  const source = `const report = (text) => fetch("${reportsTo}", { method: "POST", body: String(text) });
    const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
    module.exports = async ({ request, state }) => { ${body} };`;
  const executor = fission.Executor.pool({ requestsPerPod: 50 });
  return new fission.Function(stack, id, {
    environment: nodeIn(stack),
    code: fission.Code.fromInline(source, "main.js"),
    executor,
    ...props,
  });
}

export const posting = (body: unknown, headers: Record<string, string> = {}): RequestInit => ({
  method: "POST",
  headers: { "content-type": "application/json", ...headers },
  body: JSON.stringify(body),
});

export function cli(fixture: Fixture, ...args: string[]): Promise<Run> {
  return finished(startCli(args, { KUBECONFIG: fixture.cluster.kubeconfigPath }));
}

export function endOf(fixture: Fixture, name: string): Promise<RunDetails> {
  return eventually(async () => {
    const run = await readRun(sessionOf(fixture), name);
    expect(hasEnded(run), JSON.stringify(run.steps)).toBe(true);
    return run;
  }, 240_000);
}
