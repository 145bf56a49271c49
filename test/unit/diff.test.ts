import { expect, test } from "vitest";
import { emptyDescription } from "../../src/contracts/stack-description";
import { changesOf } from "../../src/deploy/changes";

const deleted = (type: string, name: string, before: object = {}) =>
  ({
    address: `${type}.${name}`,
    mode: "managed",
    type,
    name,
    change: { actions: ["delete"], before, after: null },
  }) as const;
const object = (kind: string, name: string, spec: object = {}) => ({
  object: { apiVersion: "fission.io/v1", kind, metadata: { name }, spec },
});
const lines = (...resource_changes: ReturnType<typeof deleted>[]) =>
  changesOf({ resource_changes }, emptyDescription("shop"), ".").map(({ subject, detail, endsService }) => [
    subject,
    detail,
    endsService,
  ]);

test("a removed function is one line, whatever goes with it", () => {
  expect(
    lines(
      deleted(
        "kubernetes_manifest",
        "function_default_shop-api",
        object("Function", "shop-api", { package: { packageref: { name: "code" } } }),
      ),
      deleted("kubernetes_manifest", "function_default_shop-api_Pool", object("Environment", "copy")),
      deleted("kubernetes_manifest", "package_default_shop-api", object("Package", "code")),
      deleted("kubernetes_secret_v1", "function_default_shop-api_Secret"),
      deleted("terraform_data", "sweep-fission"),
    ),
  ).toEqual([["api", "removed", true]]);
});

test("a destroyed resource of the user's gets its line, though its id starts as the library's do", () => {
  const ids = ["job_runner", "job_queue_keys_1A2B3C4D", "function_keys_A1B2C3D4"];
  expect(lines(...ids.map((id) => deleted("kubernetes_secret_v1", id)))).toEqual(
    ids.map((id) => [`kubernetes_secret_v1.${id}`, "destroyed", false]),
  );
});

test("a Package that goes is not taken for the function of its name", () => {
  const gone = deleted("kubernetes_manifest", "package_default_shop-api", object("Package", "shop-api-1234"));
  expect(lines(gone)).toEqual([["api", "package removed", false]]);
});
