import { expect } from "vitest";
import { succeed } from "../../support/terraform";
import type { Scenario } from "../example";

export const scenario: Scenario = {
  async prepare(example) {
    expect((await succeed(example.run("npm", "test"))).output).toMatch(/pass [1-9]/);
  },
  async call(example) {
    expect(await example.call()).toEqual({ status: 200, body: "hello from fission via terraform" });
  },
  change: (example) => example.edit("src/main.py", "hello from", "hello again from"),
  async callChanged(example) {
    expect(await example.call()).toEqual({ status: 200, body: "hello again from fission via terraform" });
  },
};
