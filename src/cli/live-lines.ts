/** A line for each function while it deploys: redrawn on a terminal, and one for each phase in a log. */
import type { Phase, ProgressListener } from "../deploy/progress";
import { liveArea, note, paint, printable, type Style } from "./output";

const ENDS: Partial<Record<Phase, Style>> = { serving: "green", deployed: "green", done: "green", failed: "red" };

export class LiveLines implements ProgressListener {
  private readonly phases = new Map<string, Phase>();
  private readonly area = liveArea();

  onPhase(subject: string, phase: Phase): void {
    if (this.phases.get(subject) === phase) return;
    this.phases.set(subject, phase);
    const line = `${subject}: ${phase}`;
    if (!this.area) return note(printable(line));
    const style = ENDS[phase];
    this.redraw(style && paint(style, printable(line), process.stderr));
  }

  onNote(line: string): void {
    if (this.area) this.redraw(printable(line));
    else note(line);
  }

  /** A line that has ended goes above those under way, and stays. */
  private redraw(ended: string | undefined): void {
    const area = this.area!;
    const underWay = [...this.phases].filter(([, phase]) => !ENDS[phase]);
    if (ended) area.persist(ended);
    if (underWay.length > 0) area(underWay.map(([subject, phase]) => printable(`${subject}: ${phase}`)).join("\n"));
  }
}
