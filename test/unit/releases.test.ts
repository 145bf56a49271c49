import { expect, test } from "vitest";
import { marked, unmarked } from "../../src/contracts/log-marks";
import { verdictOf } from "../../src/shipping/gradual/verdict";
import { previousRelease } from "../../src/shipping/releases/rollback-plan";

/** Oldest first: a letter for each release's code, and for a rollback the release that it has left. */
function previousOf(...story: string[]): number | undefined {
  const all = story.map((entry, index) => {
    const [keptCode, from] = entry.split("<");
    return { number: index + 1, code: {}, keptCode, rollback: from ? { from: Number(from) } : undefined } as any;
  });
  return previousRelease(all.reverse())?.number;
}

test("a rollback passes over the same code, and over code that a rollback has left", () => {
  expect(previousOf("a", "b", "b")).toBe(1);
  expect(previousOf("a", "b", "c", "b<3")).toBe(1);
  expect(previousOf("a", "b", "a<2", "c")).toBe(3);
  expect(previousOf("a", "b", "a<2")).toBeUndefined();
  expect(previousOf("a", "b", "a<2", "b", "c"), "unless it was shipped again").toBe(4);
});

test.each([
  [{ calls: 100, failures: 5, seconds: 60 }, "pass"],
  [{ calls: 100, failures: 6, seconds: 5 }, "fail"],
  [{ calls: 20, failures: 2, seconds: 5 }, undefined],
  [{ calls: 20, failures: 2, seconds: 60 }, "fail"],
  [{ calls: 9, failures: 0, seconds: 89 }, undefined],
  [{ calls: 9, failures: 0, seconds: 90 }, "too few"],
  [{ calls: 1, failures: 1, seconds: 90 }, "fail"],
])("a step with %o: %s", (tally, verdict) => {
  expect(verdictOf(tally, { stepSeconds: 60, maxErrorPercent: 5, timeoutSeconds: 30 })).toBe(verdict);
});

test.each(["plain", '{"level":"info"}', "{'python': 1}", "", "[request=other] nested"])(
  "a mark comes off %j",
  (text) => {
    for (const ids of [{ requestId: 'a"]\\b' }, { requestId: "r", traceId: "f".repeat(32) }])
      expect(unmarked(marked(text, ids))).toEqual({ text, ...ids });
  },
);

test("a marked line of JSON is still JSON", () => {
  expect(JSON.parse(marked('{"level":"info"}', { requestId: 'a"b' }))).toEqual({
    fissionRequestId: 'a"b',
    level: "info",
  });
});
