import { expect } from "vitest";
import type { Scenario } from "../example";

export const scenario: Scenario = {
  async call(example) {
    expect(await example.call()).toEqual({ status: 200, body: "Hello, world!" });
    expect(example.outputs.welcomed).toBe("Hello, Go and Fission!");
  },
  change: (example) => example.edit("src/main.go", "Hello, %s", "Howdy, %s"),
  async callChanged(example) {
    expect(await example.call("?name=gopher")).toEqual({ status: 200, body: "Howdy, gopher!" });
    expect(example.outputs.welcomed).toBe("Howdy, Go and Fission!");
  },
};
