import type { Command } from "commander";
import { UserError } from "../base/user-error";
import type { Check } from "../cluster/doctor/check";
import { type ClusterFlags, openSession, withClusterOptions } from "./cluster-options";
import { EXIT, exitCodeOf } from "./exit-codes";
import { paint, print, printable, printJson, type Style, withProgress } from "./output";

const STYLES: Record<Check["status"], Style> = { ok: "green", failed: "red", unknown: "yellow" };

export function register(program: Command): void {
  const command = program
    .command("doctor")
    .description("check the cluster, Fission and your permissions, and say how to fix what fails")
    .option("--json", "print JSON");
  withClusterOptions(command).action(doctor);
}

async function doctor(flags: ClusterFlags & { json?: boolean }): Promise<void> {
  const { diagnose } = await import("../cluster/doctor/diagnosis.js");
  let checks: Check[];
  try {
    checks = await withProgress("Checking the cluster", async () => diagnose(await openSession(flags)));
    if (checks.some((check) => check.status === "failed")) process.exitCode = EXIT.failed;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    checks = [{ name: "cluster", status: "failed", detail: error.message }];
    process.exitCode = exitCodeOf(error);
  }
  if (flags.json) printJson({ ok: !process.exitCode, checks });
  else printChecks(checks);
}

function printChecks(checks: Check[]): void {
  const width = Math.max(...checks.map((check) => check.name.length));
  for (const { name, status, detail, fix } of checks) {
    print(`${paint(STYLES[status], status.padEnd(7))}  ${name.padEnd(width)}  ${printable(detail)}`);
    if (fix) print(`         fix: ${printable(fix)}`);
  }
}
