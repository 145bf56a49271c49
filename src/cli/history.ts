import type { Command } from "commander";
import { findFunction } from "../cluster/deployed/functions";
import { linesOf, releasesOf, shortCommit, summaryOf } from "../cluster/deployed/releases";
import { shortTime } from "../cluster/plain-text";
import { type ClusterFlags, locate, withClusterOptions } from "./cluster-options";
import { formatTable, note, paint, print, printJson } from "./output";

export function register(program: Command): void {
  const command = program
    .command("history")
    .description("list a function's releases: when, by whom, and what changed")
    .argument("<function>", "a function")
    .option("--json", "print JSON");
  withClusterOptions(command).action(history);
}

async function history(given: string, flags: ClusterFlags & { json?: boolean }): Promise<void> {
  const { session, names } = await locate(flags, [given]);
  const releases = (await releasesOf(session.cluster, await findFunction(session, names[0]!))).map(summaryOf);
  if (flags.json) return printJson(releases);
  if (releases.length === 0) return note(`"${given}" has no release yet. A deploy records one when it changes it.`);
  const rows = releases.flatMap((release) => {
    const { number, time, deployer, commit = "-" } = release;
    const [first = "-", ...more] = linesOf(release);
    const facts = [String(number), shortTime(time), deployer, shortCommit(commit)];
    return [[...facts, first], ...more.map((line) => [...facts.map(() => ""), line])];
  });
  const headings = ["RELEASE", "TIME", "DEPLOYER", "COMMIT", "CHANGES"];
  print(formatTable([headings, ...rows], (cell, row) => (row === 0 ? paint("bold", cell) : cell)));
}
