import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { DEFAULT_EXCLUDES } from "../../src/archive/directory";
import { packageFile } from "../../src/base/package-file";
import { emptyDescription } from "../../src/contracts/stack-description";
import { declarationsOf } from "../../src/deploy/types/declarations";
import { EXAMPLE_NAMES } from "../examples/folders";
import { typeErrors } from "../support/typecheck";

const read = (page: string): string => fs.readFileSync(packageFile(page), "utf8");
const PAGES = [
  "README.md",
  "CHANGELOG.md",
  "examples/README.md",
  ...EXAMPLE_NAMES.map((name) => `examples/${name}/README.md`),
  // The API reference is generated, and its blocks are signatures.
  ...fs
    .readdirSync(packageFile("doc"))
    .filter((file) => file.endsWith(".md") && file !== "api.md")
    .map((file) => `doc/${file}`),
];

/** What a snippet with no imports of its own may use. */
const SURROUNDINGS = `import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { App, TerraformOutput, TerraformResource, TerraformStack, TerraformVariable, Testing } from "cdktf";
import * as fission from "cdktf-fission";
import { Construct } from "constructs";
declare const stack: TerraformStack, database: TerraformResource, python: fission.Environment, node: fission.Environment;
declare const hello: fission.Function, stable: fission.Function, candidate: fission.Function;
`;

/** What `types` writes for the function `api` of doc/handlers.md. */
const variables = [{ name: "WORKER_URL", source: "calls", callee: "shop/worker" }] as const;
const handlers = [{ construct: "shop/api", language: "node", variables, hasState: true }] as const;
const TYPES = declarationsOf([{ ...emptyDescription("shop"), handlers }]);

test("every TypeScript snippet type-checks", () => {
  const snippets = PAGES.flatMap((page) =>
    [...read(page).matchAll(/```(?:ts|typescript)\n(.*?)```/gs)].map(([, code], index) => [
      `${page} snippet ${index + 1}`,
      /^import /m.test(code) ? code.replace("../fission-types", "./TYPES") : SURROUNDINGS + code,
    ]),
  );
  expect(snippets.length).toBeGreaterThan(20);
  expect(typeErrors({ ...Object.fromEntries(snippets), TYPES })).toEqual([]);
});

test("every link within the project leads to a file and a heading", () => {
  const anchorsOf = (page: string) =>
    [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = PAGES.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)]
      .filter(([, file, anchor]) => {
        const target = file ? path.join(path.dirname(page), file) : page;
        return !fs.existsSync(packageFile(target)) || (anchor && !anchorsOf(target).includes(anchor));
      })
      .map(([link]) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});

test("the manual lists every pattern that is left out by default", () => {
  expect(DEFAULT_EXCLUDES.filter((pattern) => !read("doc/code.md").includes(`\`${pattern}\``))).toEqual([]);
});
