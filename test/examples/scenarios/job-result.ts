import { expect } from "vitest";
import type { Scenario } from "../example";

export const scenario: Scenario = {
  async call(example) {
    expect(JSON.parse(example.outputs.limits!)).toEqual({ low: 14, high: 26 });
    expect(await example.call("?reading=21")).toEqual({ status: 200, body: { normal: true, low: 14, high: 26 } });
    expect((await example.call("?reading=warm")).status).toBe(400);
  },
  // No code changes, so only the Job's new result can change the answer.
  change: (example) => example.edit("main.ts", "[18, 20, 22]", "[29, 30, 31]"),
  async callChanged(example) {
    expect(await example.call("?reading=21")).toEqual({ status: 200, body: { normal: false, low: 27, high: 33 } });
  },
};
