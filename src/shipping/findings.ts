/** The error of a step that sees to many objects. */
import { listOf, NAMES_SHOWN } from "../base/name-list";
import { UserError } from "../base/user-error";

/** Terraform's error keeps only the last 8 KiB of a step's output. */
const ROOM = 6000;

export interface Finding {
  readonly path: string;
  readonly headline: string;
  /** As it is to be printed. */
  readonly detail?: string;
  readonly advice?: string;
}

/** A `catch` handler for what went wrong with one object, so that the step goes on with the others. */
export function findingFor(path: string): (error: unknown) => Finding {
  return (error) => {
    if (!(error instanceof UserError)) throw error;
    return { path, headline: error.message };
  };
}

/** Those with the same cause share it. */
export function errorOf(findings: readonly Finding[], ending?: string): UserError {
  const causes = new Map<string, Finding[]>();
  for (const finding of findings) {
    const cause = finding.detail ?? finding.headline;
    causes.set(cause, [...(causes.get(cause) ?? []), finding]);
  }
  const [parts, unsaid]: [string[], string[]] = [[], []];
  for (const alike of causes.values()) {
    const shown = alike.slice(0, NAMES_SHOWN);
    const { detail } = alike[0]!;
    const headlines = [...new Set(shown.map(({ headline }) => headline))].join("\n");
    // Indented, since Terraform rewraps every other line.
    const part = detail === undefined ? headlines : `${headlines}\n\n${detail.trim().replace(/^/gm, "  ")}`;
    const fits = parts.length === 0 || [...parts, part].join().length < ROOM;
    if (fits) parts.push(part);
    unsaid.push(...alike.slice(fits ? NAMES_SHOWN : 0).map(({ path }) => path));
  }
  if (unsaid.length > 0) parts.push(`These failed too: ${listOf(unsaid)}.`);
  const advice = new Set(findings.map((finding) => finding.advice));
  return new UserError([...parts, ...advice, ending].filter(Boolean).join("\n\n"));
}
