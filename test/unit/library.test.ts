import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { packageFile } from "../../src/base/package-file";
import { typeErrors } from "../support/typecheck";

test("a handler's result with no status does not compile", () => {
  const handler = (result: string) =>
    `import type { Handler } from "cdktf-fission";\nexport const handler: Handler<{ name: string }> = async ({ request }) => (${result});`;
  const errors = typeErrors({
    good: handler("{ status: 200, body: request.body.name }"),
    bad: handler('{ body: "hangs" }'),
  });
  expect(errors).toEqual([expect.stringMatching(/^bad: .*Property 'status' is missing/)]);
});

test("importing the library loads none of the tools", () => {
  const script = 'require("cdktf-fission"); console.log(Object.keys(require.cache).join("\\n"))';
  const loaded = execFileSync("node", ["-e", script], { cwd: packageFile("."), encoding: "utf8" }).split("\n");
  expect(loaded).toContain(packageFile("dist/library.js"));
  const tools =
    /dist\/src\/(cli|console|local|cluster|provision)\/|node_modules\/(@kubernetes|commander|express|esbuild|@cdktf)\//;
  expect(loaded.filter((file) => tools.test(file))).toEqual([]);
});
