import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { type BundleOptions, Code } from "../../constructs";
import { NODE, read, treeOf } from "../support/code";
import { folder, type Tree } from "../support/files";

const bundleIn = (root: string, options?: BundleOptions) =>
  read(Code.bundle(path.join(root, "src/main.ts"), options), NODE);
const bundled = (main: string, tree: Tree = {}, options?: BundleOptions) =>
  bundleIn(folder({ "src/main.ts": main, ...tree }), options);

/** What the default export returns, or the stack of what it throws, through the adapter as the runtime loads it. */
function run(code: ReturnType<typeof read>): string {
  const [stem, key] = code.enter(undefined).functionName!.split(".");
  const script = `import("./${stem}.js").then((m) => m.default["${key}"]).then((handler) => handler()).then((result) => console.log(result.body), (e) => console.log(e.stack))`;
  return execFileSync("node", ["-e", script], { cwd: folder(treeOf(code)), encoding: "utf8", stdio: "pipe" }).trim();
}

const installed = (name: string, index: string, tree: Tree = {}): Tree => ({
  [`node_modules/${name}/package.json`]: JSON.stringify({ name, version: "1.2.3" }),
  [`node_modules/${name}/index.js`]: index,
  ...Object.fromEntries(Object.entries(tree).map(([file, text]) => [`node_modules/${name}/${file}`, text])),
});

test.each([
  "exports.handler = async () => ({ status: 200, body: 'ok' })",
  "module.exports = async () => ({ status: 200, body: 'ok' })",
  "Object.defineProperty(exports, '__esModule', { value: true }); exports.default = async () => ({ status: 200, body: 'ok' })",
])("the CommonJS handler %s answers", (main) => expect(run(bundled(main))).toBe("ok"));

const THROWING = [
  'import { price } from "../lib/pricing";\nexport default async () => price();',
  { "lib/pricing.ts": 'export function price(): never {\n  throw new Error("no");\n}' },
] as const;

test.each([true, false])("a stack trace names the file and line, with minify %s", (minify) => {
  expect(run(bundled(...THROWING, { minify }))).toMatch(/lib\/pricing\.ts:2:9/);
});

test("sourceMap: false ships none, and neither it nor minify is a change by the user", () => {
  const [plain, bare] = [bundled(...THROWING), bundled(...THROWING, { sourceMap: false, minify: false })];
  expect([plain.paths, bare.paths, bare.sourceHash]).toEqual([
    ["main.mjs", "main.mjs.map"],
    ["main.mjs"],
    plain.sourceHash,
  ]);
  expect(bundled(...THROWING, { define: { A: "1" } }).sourceHash).not.toBe(plain.sourceHash);
});

test.each([true, false])("no file names a path of this machine, with minify %s", (minify) => {
  const main =
    'import shout from "shout"; const __dirname = "own"; export default () => ({ status: 200, body: shout + __dirname });';
  const shout = installed("shout", "module.exports = typeof __dirname;");
  const linked = folder({ "src/main.ts": main });
  fs.symlinkSync(path.join(folder(shout), "node_modules"), path.join(linked, "node_modules"));
  const withoutMappings = (code: ReturnType<typeof read>) =>
    JSON.stringify(treeOf(code)).replace(/mappings[^,]*,.*?names/, "");
  expect(withoutMappings(bundleIn(linked, { minify }))).toBe(withoutMappings(bundled(main, shout, { minify })));
  expect(run(bundleIn(linked, { minify }))).toBe("stringown");
});

test("loader and define apply, and the error without them names the option", () => {
  const [main, tree] = [
    'import page from "./page.html"; export default () => ({ status: 200, body: page + VERSION });',
    { "src/page.html": "<p>" },
  ];
  expect(() => bundled(main, tree)).toThrow('Set loader: { ".html": "text" }');
  expect(run(bundled(main, tree, { loader: { ".html": "text" }, define: { VERSION: '"1"' } }))).toBe("<p>1");
});

test("drivers that a library never uses are named for external, and only declared ones are installed", () => {
  const main = 'import orm from "orm"; export default () => ({ status: 200, body: typeof orm });';
  const tree = {
    ...installed(
      "orm",
      'module.exports = [() => require("pg"), () => require("mysql/promise"), () => require("@x/y")];',
    ),
    ...installed("pg", ""),
    "package.json": '\uFEFF{ "dependencies": { "orm": "^1", "pg": "^1.0.0" } }',
  };
  expect(() => bundled(main, tree)).toThrow('Set external: ["mysql", "@x/y"].');
  const [without, withPg] = [[], ["pg"]].map((more) => bundled(main, tree, { external: ["mysql", "@x/*", ...more] }));
  expect([without.needsBuild, run(without), withPg.needsBuild]).toEqual([false, "object", true]);
  expect(JSON.parse(treeOf(withPg)["package.json"]).dependencies).toEqual({ pg: "1.2.3" });
});

const WITH_DRIVER = {
  ...installed("x", "module.exports = (name) => require(name);", {
    "package.json": '{ "version": "1.0.0", "peerDependenciesMeta": { "pg": {}, "mysql": {} } }',
  }),
  ...installed("pg", ""),
  "package.json": '{ "dependencies": { "x": "^1", "pg": "^1" } }',
};

test("an external is installed with those of its peers that the project lists", () => {
  const code = bundled(IMPORTING, WITH_DRIVER, { external: ["x"] });
  expect([JSON.parse(treeOf(code)["package.json"]).dependencies, code.notices]).toEqual([
    { pg: "1.2.3", x: "1.0.0" },
    [],
  ]);
});

test("an external of the workspace is refused, since the builder could not install it", () => {
  const tree = { "package.json": '{ "dependencies": { "util2": "workspace:*" } }' };
  expect(() => bundled("export default 1", tree, { external: ["util2"] })).toThrow(
    /"util2": "workspace:\*"\. Remove it from external/,
  );
});

const DECORATED = "const d = (..._: unknown[]): any => {};\n@d\nclass A {}\nexport default () => A;";
const tsconfig = (compilerOptions: object): Tree => ({ "tsconfig.json": JSON.stringify({ compilerOptions }) });
const IMPORTING = 'import x from "x"; export default () => x;';

test.each<[string, string, Tree, BundleOptions, RegExp]>([
  [
    "a file beside the handler",
    'export default () => new URL("./a.csv", import.meta.url);',
    { "src/a.csv": "" },
    {},
    /^missing-from-bundle: .*add: \{"a\.csv":".*src\/a\.csv"\}/,
  ],
  [
    "a folder beside it",
    'export default (join) => join(__dirname, "views", "a");',
    { "src/views/a": "" },
    {},
    /seems to read views\/a/,
  ],
  [
    "a package's data",
    IMPORTING,
    installed("x", 'module.exports = __dirname + "/data/a.afm";', { "data/a.afm": "" }),
    {},
    /^missing-from-bundle: .*external: \["x"\]/,
  ],
  [
    "a file that a package's dependency resolves",
    IMPORTING,
    {
      ...installed("x", 'module.exports = require("y");'),
      ...installed("y", 'module.exports = require.resolve("./worker.js");', { "worker.js": "" }),
    },
    {},
    /^missing-from-bundle: .*external: \["x"\]/,
  ],
  [
    "a driver that is required by a computed name",
    IMPORTING,
    WITH_DRIVER,
    {},
    /^missing-from-bundle: .*external: \["x"\]/,
  ],
  [
    "an external that is installed only here",
    IMPORTING,
    { ...installed("x", 'module.exports = require("y");'), ...installed("y", "") },
    { external: ["y"] },
    /^not-installed: The bundle imports y/,
  ],
  ["an external that nothing installs", IMPORTING, {}, { external: ["x"] }, /^not-installed: The bundle imports x/],
  [
    "decorators' metadata",
    DECORATED,
    tsconfig({ target: "ES2022", experimentalDecorators: true, emitDecoratorMetadata: true }),
    {},
    /^bundle-changes-meaning: .*emitDecoratorMetadata/,
  ],
  [
    "class fields with no target",
    "export default class { a?: string }",
    tsconfig({}),
    {},
    /^bundle-changes-meaning: .*has no target/,
  ],
  [
    "an import that is undefined",
    'import * as a from "./a"; export default () => a.b;',
    { "src/a.ts": "export const c = 1" },
    {},
    /^bundle-changes-meaning: .*main\.ts:1:\d+: Import "b" will always be undefined/,
  ],
])("%s is warned of", (_, main, tree, options, message) => {
  expect(bundled(main, tree, options).notices).toEqual([expect.stringMatching(message)]);
});

test("a file that is added is not warned of", () => {
  const root = folder({ "src/main.ts": "export default () => `${__dirname}/data/a.csv`;", "src/data/a.csv": "" });
  expect(
    [bundleIn(root), bundleIn(root, { add: { data: path.join(root, "src/data") } })].map(
      ({ notices }) => notices.length,
    ),
  ).toEqual([1, 0]);
});
