import { EventEmitter } from "node:events";

const KEPT_LINES = 5000;

export interface LogEntry {
  readonly at: Date;
  readonly text: string;
}

/** The newest lines that a pod's container has written. Emits `entry` for each new one, and `end`. */
export class PodLog extends EventEmitter {
  readonly entries: LogEntry[] = [];
  ended = false;

  write(text: string): void {
    const entry = { at: new Date(), text };
    if (this.entries.push(entry) > KEPT_LINES) this.entries.shift();
    this.emit("entry", entry);
  }

  end(): void {
    this.ended = true;
    this.emit("end");
  }
}
