import { expect } from "vitest";
import type { Scenario } from "../example";

const QUERY = `?title=${encodeURIComponent("Crème Brûlée!")}`;

export const scenario: Scenario = {
  async call(example) {
    expect(await example.call(QUERY)).toEqual({ status: 200, body: { slug: "creme-brulee" } });
    expect((await example.call()).status).toBe(400);
  },
  change: (example) => example.edit("src/slug.ts", "lower: true", "lower: false"),
  async callChanged(example) {
    expect(await example.call(QUERY)).toEqual({ status: 200, body: { slug: "Creme-Brulee" } });
  },
};
