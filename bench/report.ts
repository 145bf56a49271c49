export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return ((sorted[(sorted.length - 1) >> 1] ?? NaN) + (sorted[sorted.length >> 1] ?? NaN)) / 2;
}

export const megabytes = (bytes: number): number => bytes / 1e6;

export function figure(value: number): string {
  return value >= 100 ? value.toFixed(0) : value.toPrecision(3);
}

export function row(...cells: readonly (string | number)[]): void {
  console.log(`| ${cells.map((cell) => (typeof cell === "number" ? figure(cell) : cell)).join(" | ")} |`);
}

/** Starts a Markdown table. */
export function table(title: string, ...columns: readonly string[]): void {
  console.log(`\n## ${title}\n`);
  row(...columns);
  row(...columns.map(() => "---"));
}

const targets: [work: string, measured: string, must: string, verdict: string][] = [];

export function expectThat(
  work: string,
  value: number,
  relation: "at least" | "at most",
  limit: number,
  unit: string,
): void {
  const holds = relation === "at least" ? value >= limit : value <= limit;
  targets.push([work, figure(value) + unit, `${relation} ${limit}${unit}`, holds ? "holds" : "MISSED"]);
  if (!holds) process.exitCode = 1;
}

export function printTargets(): void {
  table("Targets", "Work", "Measured", "Must", "Verdict");
  for (const target of targets) row(...target);
}
