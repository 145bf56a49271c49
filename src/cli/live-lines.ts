/** A line for each function while it deploys: redrawn on a terminal, and one for each phase in a log. */
import type { Phase, ProgressListener } from "../deploy/progress";
import { note, paint, printable, type Style } from "./output";

const ENDS: Partial<Record<Phase, Style>> = { serving: "green", deployed: "green", done: "green", failed: "red" };

export class LiveLines implements ProgressListener {
  private readonly phases = new Map<string, Phase>();
  private readonly isTerminal = process.stderr.isTTY && process.env.TERM !== "dumb";
  private drawn = 0;

  onPhase(subject: string, phase: Phase): void {
    if (this.phases.get(subject) === phase) return;
    this.phases.set(subject, phase);
    const line = `${subject}: ${phase}`;
    if (!this.isTerminal) return note(printable(line));
    const style = ENDS[phase];
    this.redraw(style && paint(style, printable(line), process.stderr));
  }

  onNote(line: string): void {
    if (this.isTerminal) this.redraw(printable(line));
    else note(line);
  }

  /** A line that has ended goes above those under way, and stays. */
  private redraw(ended: string | undefined): void {
    const { stderr } = process;
    const underWay = [...this.phases]
      .filter(([, phase]) => !ENDS[phase])
      .slice(0, Math.max((stderr.rows || 24) - 2, 1))
      .map(([subject, phase]) => printable(`${subject}: ${phase}`).slice(0, (stderr.columns || 80) - 1));
    const erase = this.drawn > 0 ? `\x1b[${this.drawn}A\x1b[J` : "";
    stderr.write(erase + [...(ended ? [ended] : []), ...underWay].map((line) => `${line}\n`).join(""));
    this.drawn = underWay.length;
  }
}
