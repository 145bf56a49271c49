/** An edit can fall into one synth or two by chance. */
const SYNTHS_IN_A_ROW = 3;

/** Tells the files that the app itself writes from the user's edits, since each would start the next deploy. */
export class AppOutputs {
  private streaks = new Map<string, number>();

  /** Of the files that changed during a synth, those that do so each time. */
  among(changed: readonly string[]): string[] {
    // A name may hold a time or a hash.
    const keyOf = (file: string): string => file.replace(/[a-f]*\d[\da-f]*/g, "0");
    this.streaks = new Map(changed.map(keyOf).map((key) => [key, (this.streaks.get(key) ?? 0) + 1]));
    return changed.filter((file) => this.streaks.get(keyOf(file))! >= SYNTHS_IN_A_ROW);
  }
}
