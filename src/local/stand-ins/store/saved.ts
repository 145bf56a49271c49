/** What Fission keeps in its store. It is a file in the cluster's folder, so it lasts from one start to the next. */
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import path from "node:path";
import type { Context } from "../../context";

const SAVE_MS = 200;

export class Saved {
  private readonly file: string;
  private readonly tables: Map<string, Map<string, unknown>>;
  private timer?: NodeJS.Timeout;

  constructor({ folder, onStop }: Context) {
    this.file = path.join(folder.directory, "store.json");
    const tables = existsSync(this.file)
      ? (JSON.parse(readFileSync(this.file, "utf8")) as [string, [string, unknown][]][])
      : [];
    this.tables = new Map(tables.map(([name, rows]) => [name, new Map(rows)]));
    onStop(() => this.timer && this.save());
  }

  /** Call `changed` after a write to it. */
  table<Row>(name: string): Map<string, Row> {
    if (!this.tables.has(name)) this.tables.set(name, new Map());
    return this.tables.get(name) as Map<string, Row>;
  }

  changed(): void {
    this.timer ??= setTimeout(() => this.save(), SAVE_MS).unref();
  }

  private save(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (!existsSync(path.dirname(this.file))) return;
    writeFileSync(`${this.file}.new`, JSON.stringify([...this.tables].map(([name, rows]) => [name, [...rows]])), {
      mode: 0o600,
    });
    renameSync(`${this.file}.new`, this.file);
  }
}
