/** A stack's changes, for a terminal and for a pull request. */
import type { Change } from "../deploy/changes/change";
import type { RolledBack } from "../deploy/changes/rollbacks";
import type { StackRun } from "../deploy/stack-run";
import { paint, printable, type Style } from "./output";

/** `--json` prints these, so fields are only added. */
export interface StackDiff {
  readonly stack: string;
  /** It can be true with no `changes`, when only Terraform's own records differ. */
  readonly hasChanges: boolean;
  /** False after a plan of only what has changed. */
  readonly lookedForDrift: boolean;
  /** Why `--changed` made a full plan. */
  readonly fullPlanReason?: string;
  /** The last deploy did not end, so this one also repairs what that may have left. */
  readonly isResumed?: boolean;
  /** Absent if no function is. */
  readonly rolledBack?: readonly RolledBack[];
  readonly changes: readonly Change[];
}

const MARKS: Record<Change["action"], [mark: string, style: Style]> = {
  add: ["+", "green"],
  adopt: ["=", "green"],
  change: ["~", "yellow"],
  run: [">", "cyan"],
  "let go": ["=", "yellow"],
  remove: ["-", "red"],
};

export async function diffOf(run: StackRun): Promise<StackDiff> {
  const [plan, { changesOf, isResumed, rolledBackIn }] = await Promise.all([
    run.show(),
    import("../deploy/changes/index.js"),
  ]);
  const { stack, scope, hasChanges } = run;
  const rolledBack = rolledBackIn(plan, stack.description);
  return {
    stack: stack.name,
    hasChanges,
    lookedForDrift: scope.type === "full",
    fullPlanReason: scope.type === "full" ? scope.reason : undefined,
    isResumed: isResumed(plan) || undefined,
    rolledBack: rolledBack.length > 0 ? rolledBack : undefined,
    changes: hasChanges ? changesOf(plan, stack.description, process.cwd()) : [],
  };
}

function lineOf({ action, subject, detail, endsService, opens }: Change): string {
  return printable(`${endsService ? "-" : opens ? "!" : MARKS[action][0]} ${subject}: ${detail}`);
}

function lossOf({ changes }: StackDiff): string | undefined {
  const counts = Object.entries({ function: "function", http: "route", tenant: "namespace" }).flatMap(
    ([kind, noun]) => {
      const { size } = new Set(
        changes.filter((change) => change.endsService && change.kind === kind).map(({ subject }) => subject),
      );
      return size > 0 ? `${size} ${noun}${size > 1 ? "s" : ""}` : [];
    },
  );
  return counts.length > 0 ? `Callers lose ${counts.join(" and ")}.` : undefined;
}

/** The lines that sum up what must not be overlooked. */
function alarmsOf(diff: StackDiff): string[] {
  const { length } = diff.changes.filter(({ opens }) => opens);
  const opening =
    length > 0 && `${length} ${length > 1 ? "routes open" : "route opens"} to callers that are refused now.`;
  return [lossOf(diff), opening].flatMap((line) => line || []);
}

function rollbackRemark({ subject, from, to, stays }: RolledBack): string {
  const start = `${subject} is rolled back to release ${to}`;
  if (stays === false) return `${start}. It has changed since release ${from}, so a deploy ends that.`;
  return `${start}, and stays so until its code or its own settings change. To ship release ${from} again, run: cdktf-fission rollback ${subject} --to ${from}`;
}

function remarksOn(diff: StackDiff): string[] {
  const { changes, hasChanges, lookedForDrift, fullPlanReason, isResumed, rolledBack = [] } = diff;
  return [
    ...(changes.length > 0
      ? []
      : [hasChanges ? "Only checks, outputs or Terraform's own records change." : "No changes."]),
    ...rolledBack.map((each) => printable(rollbackRemark(each))),
    ...(isResumed ? ["The last deploy did not end. This one also repairs whatever that has left."] : []),
    ...(lookedForDrift ? [] : ["Only what changed since the last deploy was planned. Drift was not looked for."]),
    ...(fullPlanReason ? [`This is a full plan, since ${fullPlanReason}.`] : []),
  ];
}

export function asText(diff: StackDiff): string {
  const stress = (text: string): string => paint("bold", paint("red", text));
  return [
    paint("bold", printable(`Stack ${diff.stack}`)),
    ...diff.changes.map((change) =>
      change.endsService || change.opens ? stress(lineOf(change)) : paint(MARKS[change.action][1], lineOf(change)),
    ),
    ...alarmsOf(diff).map(stress),
    ...remarksOn(diff),
  ].join("\n");
}

/** Each change starts with its mark, so none can end the block that keeps it text. */
export function asMarkdown(diff: StackDiff): string {
  return [
    `### Stack ${printable(diff.stack).replace(/[^\p{L}\p{N} -]/gu, "\\$&")}`,
    ...alarmsOf(diff).map((line) => `**${line}**`),
    ...(diff.changes.length > 0 ? [["```diff", ...diff.changes.map(lineOf), "```"].join("\n")] : []),
    ...remarksOn(diff),
  ].join("\n\n");
}
