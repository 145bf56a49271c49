import { expect, onTestFinished, test, vi } from "vitest";
import { LiveLines } from "../../src/cli/live-lines";

/** Returns the lines that a terminal of this size would hold. */
function terminal(size: { rows: number; columns: number }): string[] {
  const lines: string[] = [];
  const { isTTY, rows, columns } = process.stderr;
  onTestFinished(() => void Object.assign(process.stderr, { isTTY, rows, columns }));
  Object.assign(process.stderr, { isTTY: true, ...size });
  vi.stubEnv("TERM", "xterm");
  vi.stubEnv("NO_COLOR", "1");
  vi.spyOn(process.stderr, "write").mockImplementation((chunk) => {
    const [, erased = 0, text] = /^(?:.\[(\d+)A.\[J)?(.*)$/s.exec(String(chunk))!;
    lines.splice(lines.length - Number(erased), Infinity, ...text.split("\n").slice(0, -1));
    return true;
  });
  return lines;
}

test("on a terminal each function has one line, and those that have ended stay above the rest", () => {
  const screen = terminal({ rows: 24, columns: 80 });
  const live = new LiveLines();
  live.onPhase("api", "building");
  live.onPhase("orders", "checking");
  live.onPhase("api", "checking");
  expect(screen).toEqual(["api: checking", "orders: checking"]);
  live.onNote("a note");
  live.onPhase("orders", "serving");
  expect(screen).toEqual(["a note", "orders: serving", "api: checking"]);
});

test("the lines under way fit the terminal, since what wraps or scrolls away cannot be erased", () => {
  const screen = terminal({ rows: 4, columns: 11 });
  const live = new LiveLines();
  for (const name of ["a", "b", "c"]) live.onPhase(name, "uploading");
  expect(screen).toEqual(["a: uploadi", "b: uploadi"]);
});
