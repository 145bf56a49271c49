import pLimit from "p-limit";
import type { Session } from "../cluster/session";
import { planRollback } from "../shipping/releases/rollback-plan";
import { rollBack } from "../shipping/rollback";

/** The console's rollbacks take turns. A button names its release, so a second press finds nothing to do. */
export class Rollbacks {
  private readonly inTurn = pLimit(1);
  /** By function, what its last rollback could not verify. */
  private readonly warnings = new Map<string, string[]>();

  constructor(private readonly session: Session) {}

  warningsOf(name: string): readonly string[] {
    return this.warnings.get(name) ?? [];
  }

  run(name: string, to: number): Promise<void> {
    return this.inTurn(async () => {
      const warnings: string[] = [];
      this.warnings.set(name, warnings);
      await rollBack(this.session, [await planRollback(this.session, name, to)], {
        warn: (text) => warnings.push(text),
      });
    });
  }
}
