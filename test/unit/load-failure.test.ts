import { expect, test } from "vitest";
import { excerptOf, headlineOf } from "../../src/cluster/loading/load-failure";

const TRACEBACK = [
  "Traceback (most recent call last):",
  '  File "/app/server.py", line 104, in loadv2',
  "    self.userfunc = self._load_v2(specialize_info)",
  '  File "/userfunc/deployarchive/main.py", line 1, in <module>',
  "    connect()",
  "RuntimeError: no database",
];
const STDERR = ["[2026-01-01 00:00:00,000] ERROR in app: Exception on /v2/specialize [POST]", ...TRACEBACK];
const STDOUT = ["2026-01-01 00:00:00,000 - ERROR - Exception on /v2/specialize [POST]", ...TRACEBACK];

test("a traceback is shown once, with the user's frames", () => {
  expect(excerptOf([...STDERR, ...STDOUT].join("\n")).split("\n")).toEqual([TRACEBACK[0], ...TRACEBACK.slice(3)]);
});

// Python's runtime writes it to both streams, and the pod's log has their lines in the order of their arrival.
test.each([
  ["its other copy", STDOUT],
  ["a line of the other stream", ["2026-01-01 00:00:00,000 - DEBUG - loading"]],
])("the error is found wherever %s cuts into a traceback", (_, other) => {
  for (let cut = 0; cut <= STDERR.length; cut++) {
    const excerpt = excerptOf(STDERR.toSpliced(cut, 0, ...other).join("\n"));
    expect(headlineOf(excerpt), `after line ${cut}`).toBe("RuntimeError: no database");
  }
});
