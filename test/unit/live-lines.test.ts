import xterm from "@xterm/headless";
import { expect, onTestFinished, test, vi } from "vitest";
import { LiveLines } from "../../src/cli/live-lines";
import { formatTable } from "../../src/cli/output";

/** Returns what gives the lines that a terminal of this size holds, with those that have scrolled away. */
function terminal(size: { rows: number; columns: number }): () => Promise<string[]> {
  const screen = new xterm.Terminal({ rows: size.rows, cols: size.columns, convertEol: true, allowProposedApi: true });
  const { isTTY, rows, columns } = process.stderr;
  onTestFinished(() => void Object.assign(process.stderr, { isTTY, rows, columns }));
  Object.assign(process.stderr, { isTTY: true, ...size });
  vi.stubEnv("TERM", "xterm");
  vi.stubEnv("NO_COLOR", "1");
  vi.spyOn(process.stderr, "write").mockImplementation((chunk) => (screen.write(chunk), true));
  return async () => {
    await new Promise<void>((resolve) => screen.write("", resolve));
    const { active } = screen.buffer;
    return Array.from({ length: active.length }, (_, row) => active.getLine(row)!.translateToString(true)).filter(
      Boolean,
    );
  };
}

test("on a terminal each function has one line, and those that have ended stay above the rest", async () => {
  const screen = terminal({ rows: 24, columns: 80 });
  const live = new LiveLines();
  live.onPhase("api", "building");
  live.onPhase("orders", "checking");
  live.onPhase("api", "checking");
  expect(await screen()).toEqual(["api: checking", "orders: checking"]);
  live.onNote("a note");
  live.onPhase("orders", "serving");
  expect(await screen()).toEqual(["a note", "orders: serving", "api: checking"]);
});

test("lines under way that are too many and too wide for the terminal leave nothing behind", async () => {
  const screen = terminal({ rows: 4, columns: 14 });
  const live = new LiveLines();
  const names = ["a", "b", "注文", "d"];
  for (const phase of ["uploading", "serving"] as const) for (const name of names) live.onPhase(name, phase);
  expect(await screen()).toEqual(names.map((name) => `${name}: serving`));
});

test("a table's columns line up after wide characters", () => {
  expect(
    formatTable([
      ["注文", "a"],
      ["order", "b"],
    ]),
  ).toBe("注文   a\norder  b");
});
