import { pbkdf2Sync } from "node:crypto";
import { expect } from "vitest";
import type { Example, Scenario } from "../example";

async function expectAnswers(example: Example, rounds: number): Promise<void> {
  const digest = pbkdf2Sync("stress", "suite", rounds, 32, "sha256").toString("hex");
  expect(await example.call("", {}, "fast_url")).toEqual({ status: 200, body: "ok" });
  expect(await example.call("", {}, "cpu_url")).toEqual({ status: 200, body: { rounds, digest } });
  expect(await example.post([1, { a: 2 }], "json_url")).toEqual({ status: 200, body: [{ a: 2 }, 1] });
  expect((await example.post({}, "json_url")).status).toBe(400);
}

export const scenario: Scenario = {
  async call(example) {
    // The load comes first, so that it meets cold functions.
    const url = example.fixture.cluster.routerUrl;
    const { code, output } = await example.run("npm", "run", "--silent", "load", "--", "--url", url);
    // Not console.log, which the reporter may hide for a test that passes.
    process.stdout.write(`\n${output}\n`);
    expect(output).toContain("900 calls per function, 90 at a time");
    for (const name of ["fast", "cpu", "json"]) expect(output).toMatch(new RegExp(`^${name} +900/900 .* none$`, "m"));
    expect(code).toBe(0);
    await expectAnswers(example, 10_000);
  },
  change: (example) => example.edit("src/handlers.ts", "10_000", "20_000"),
  callChanged: (example) => expectAnswers(example, 20_000),
};
