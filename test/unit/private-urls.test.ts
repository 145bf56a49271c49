import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { packageFile } from "../../src/base/package-file";
import { excerptOf } from "../../src/cluster/loading/load-failure";
import { printable, printableLines } from "../../src/cluster/plain-text";
import { html } from "../../src/console/html";
import { testPanel } from "../../src/console/views/test";

const SECRET = "0b5c1c9e-7d3a-4f60-8a21-93e4d7c6f1ab";
const URL = `http://router.fission/_private/${SECRET}/orders`;

test.each([
  [`404 for url: ${URL}, ${URL}`, `404 for url: ${Array(2).fill(URL.replace(SECRET, "(secret)")).join(", ")}`],
  [`"\\/_private\\/${SECRET}"`, '"\\/_private\\/(secret)"'],
  [`?next=%2F_private%2F${SECRET}`, "?next=%2F_private%2F(secret)"],
  [`/_private/${SECRET.slice(0, 20)}…`, "/_private/(secret)…"],
  ["src/_private/add.py", "src/_private/add.py"],
])("%s is printed as %s", (text, shown) => {
  expect([printable(text), printableLines(text)]).toEqual([shown, shown]);
});

test("a log that is cut in the middle of a private URL does not show the rest", () => {
  expect(excerptOf(`${URL} ${"x".repeat(4960)}`)).not.toContain(SECRET.slice(-12));
});

test("the console masks what it shows, and keeps what was typed into its form", () => {
  expect(html`<p>${URL}</p>`.markup).toBe("<p>http://router.fission/_private/(secret)/orders</p>");
  const form = { method: "POST", path: "/", headers: "", body: URL };
  expect(testPanel({ root: "" } as any, { name: "api" } as any, { form }).markup).toContain(`${URL}</textarea>`);
});

test("a step masks its error, which Terraform prints as it is", () => {
  const FISSION_CONNECTION = JSON.stringify({ config_path: `/absent/_private/${SECRET}` });
  const env = { FISSION_CONNECTION, FISSION_STEP_INPUT: "unread", FISSION_WHEN_UNABLE: "fail" };
  const { stderr } = spawnSync(process.execPath, [packageFile("dist/deploy-step.js"), "job-log"], { env });
  expect(String(stderr)).toContain("/absent/_private/(secret)");
});
