/** The variables of `dev --run`. */
import { decodeJwt } from "jose";
import { expect, test, vi } from "vitest";
import { type DescribedRoute, emptyDescription } from "../../src/contracts/stack-description";
import { PROTECTION_ANNOTATION } from "../../src/fission/labels";
import { runVariables } from "../../src/local/dev/run-variables";
import { TestKey } from "../../src/local/test-key";
import { folder, writeTree } from "../support/files";

function deployed(name: string, values: Record<string, string>, routes: Partial<DescribedRoute>[] = []) {
  const common = { construct: "", address: "", isPrefix: false, functions: [`${name}/api`] };
  return { description: { ...emptyDescription(name), routes: routes.map((each) => ({ ...common, ...each })) }, values };
}

async function variablesOf(...stacks: ReturnType<typeof deployed>[]) {
  const warn = vi.fn();
  const routes = [["read"], undefined, ["read", "write"], ["admin"]].map((scopes) => ({
    annotations: { [PROTECTION_ANNOTATION]: JSON.stringify({ auth: { type: "jwt", scopes } }) },
  }));
  const api: any = { listMetadata: async () => [{}, ...routes] };
  const cluster = { routerUrl: "http://127.0.0.1:1", testKey: await TestKey.keptIn(folder()), api };
  const { FISSION_TEST_TOKEN, ...rest } = await runVariables(cluster, stacks, warn);
  return { claims: decodeJwt(FISSION_TEST_TOKEN), rest, warnings: warn.mock.calls.flat() };
}

test("the token has every scope, and a name that stacks share gets the stack's", async () => {
  const { claims, rest, warnings } = await variablesOf(
    deployed("shop", { url: "1", dbHost: "2" }, [
      {},
      { path: "/a b/{id:[0-9]+}", host: "shop.example" },
      { path: "/later" },
    ]),
    deployed("admin", { url: "3" }, [{ path: "/admin", functions: ["admin/tools/panel"] }]),
  );
  expect([claims.scope, warnings]).toEqual(["read write admin", []]);
  expect(rest).toEqual({
    FISSION_URL_API: "http://127.0.0.1:1/a%20b/{id}",
    FISSION_URL_TOOLS_PANEL: "http://127.0.0.1:1/admin",
    FISSION_OUTPUT_SHOP_URL: "1",
    FISSION_OUTPUT_DB_HOST: "2",
    FISSION_OUTPUT_ADMIN_URL: "3",
  });
});

test("what no variable can hold, or no name can tell apart, is left out with a warning", async () => {
  const { rest, warnings } = await variablesOf(
    deployed("shop", { "a-b": "1", a_b: "2", nul: "\0", large: "x".repeat(200_000) }),
  );
  expect(rest).toEqual({});
  expect(warnings).toEqual([
    expect.stringMatching(/FISSION_OUTPUT_SHOP_A_B .*shop\/a-b and shop\/a_b/),
    expect.stringMatching(/FISSION_OUTPUT_NUL /),
    expect.stringMatching(/FISSION_OUTPUT_LARGE /),
  ]);
});

test("a folder keeps its key from one start to the next, and replaces a broken one", async () => {
  const directory = folder();
  const { publicJwk } = await TestKey.keptIn(directory);
  expect((await TestKey.keptIn(directory)).publicJwk).toBe(publicJwk);
  writeTree(directory, { "test-key.json": "{}" });
  expect(await TestKey.foundIn(directory)).toBeUndefined();
  expect((await TestKey.keptIn(directory)).publicJwk).not.toBe(publicJwk);
});
