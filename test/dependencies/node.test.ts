/** What a function's externals resolve to, against what its project's own package manager installs. */
import path from "node:path";
import { describe, expect, test } from "vitest";
import { Code, Runtime } from "../../constructs";
import { NODE } from "../support/code";
import { folder, type Tree, writeTree } from "../support/files";
import { NODE_TOOLS } from "../support/package-tools";
import { useRegistry, type View } from "../support/registry";
import { built, lastLineOf, onThisMachine, readWith, run } from "./building";

const registry = useRegistry();

/** Prints each package that the listed ones lead to, as Node finds it. */
const handler = (names: string[]) => `import fs from "node:fs";
  import path from "node:path";
  import { createRequire } from "node:module";
  function describe(from, name, above) {
    let file;
    try { file = createRequire(from).resolve(name + "/package.json"); } catch { return null; }
    const own = JSON.parse(fs.readFileSync(file));
    const id = own.name + "@" + own.version + (fs.existsSync(path.join(file, "../ran.txt")) ? " with its script" : "");
    // Whether the other C library's build is there depends on the tool.
    const needs = Object.keys({ ...own.dependencies, ...own.peerDependencies, ...own.optionalDependencies }).filter((each) => !each.endsWith("x64-musl"));
    return above.includes(id) ? id : [id, ...needs.map((each) => describe(file, each, [...above, id]))];
  }
  console.log(JSON.stringify(${JSON.stringify(names)}.map((name) => describe(import.meta.url, name, []))));
  export default () => {};`;

const manifest = (fields: object) => JSON.stringify({ name: "root", private: true, ...fields });

const CASES: Record<string, (url: string) => { tree: Tree; names: string[]; code?: string }> = {
  "two versions of one package, a cycle, an alias, a peer, a script and builds for each platform": () => {
    const dependencies = {
      tiny: "^1.0.0",
      "@acme/other": "*",
      plugin: "*",
      tinier: "^2.0.0",
      scripted: "*",
      native: "*",
    };
    const pnpm = { onlyBuiltDependencies: ["scripted"] };
    return { tree: { "package.json": manifest({ dependencies, pnpm }) }, names: Object.keys(dependencies) };
  },
  "a workspace's member, with an override and a tarball": (url) => {
    const forced = { tinier: "2.0.0" };
    const dependencies = { tiny: "^1.0.0", chick: `${url}/files/egg-1.0.0.tgz` };
    const tree = {
      "package.json": manifest({ workspaces: ["apps/*"], overrides: forced, resolutions: forced }),
      "pnpm-workspace.yaml": 'packages: ["apps/*"]',
      "apps/fn/package.json": manifest({ name: "fn", version: "1.0.0", dependencies }),
      "apps/next/package.json": manifest({
        name: "next",
        version: "1.0.0",
        dependencies: { plugin: "*", tinier: "*" },
      }),
    };
    return { tree, names: Object.keys(dependencies), code: "apps/fn" };
  },
};

function install(tool: keyof typeof NODE_TOOLS, root: string, view: View): Promise<string> {
  const yarn = {
    ...{
      YARN_NPM_REGISTRY_SERVER: `${view.url}/npm`,
      YARN_UNSAFE_HTTP_WHITELIST: "127.0.0.1",
      YARN_ENABLE_SCRIPTS: "1",
    },
    ...{ YARN_NODE_LINKER: "node-modules", YARN_ENABLE_IMMUTABLE_INSTALLS: "0", YARN_ENABLE_TELEMETRY: "0" },
  };
  const own = {
    "yarn 4": yarn,
    "yarn 1": { YARN_REGISTRY: `${view.url}/npm`, YARN_DISABLE_SELF_UPDATE_CHECK: "true" },
  };
  const env = { ...view.env, npm_config_registry: view.env.NPM_CONFIG_REGISTRY, HOME: folder(), ...own[tool] };
  return run([...NODE_TOOLS[tool], "install"], root, env);
}

describe.each(Object.keys(NODE_TOOLS) as (keyof typeof NODE_TOOLS)[])("%s", (tool) => {
  test.each(Object.entries(CASES))("%s", async (_, make) => {
    const view = registry.newView();
    const { tree, names, code = "." } = make(view.url);
    const root = folder({ ...tree, [`${code}/main.mjs`]: handler(names) });
    await install(tool, root, view);
    const seenIn = async (directory: string) => lastLineOf(await run([process.execPath, "main.mjs"], directory, {}));
    const expected = await seenIn(path.join(root, code));
    expect(expected).not.toContain(null);
    await view.release();

    const env = { ...view.env, NPM_CONFIG_CACHE: folder() };
    const bundle = Code.bundle(path.join(root, code, "main.mjs"), { external: names });
    const ways = {
      "a bundle": [bundle, NODE],
      "a bundle with installAtSynth": [bundle, onThisMachine(Runtime.NODE)],
      "a directory": [Code.fromDirectory(path.join(root, code)), NODE],
    } as const;
    for (const [way, [source, reader]] of Object.entries(ways)) {
      const local = readWith(env, source, reader);
      expect([await seenIn(await built(local, Runtime.NODE, env)), local.notices], way).toEqual([expected, []]);
    }
  });

  test.skipIf(tool === "yarn 1")("a dependency on a workspace's member stops the synth by name", async () => {
    const root = folder({
      "package.json": manifest({
        workspaces: ["tinier"],
        dependencies: { tiny: "1.0.0" },
        resolutions: { tinier: "workspace:*" },
      }),
      "pnpm-workspace.yaml": 'packages: ["tinier"]',
      "main.mjs": handler(["tiny"]),
    });
    writeTree(root, { "tinier/package.json": manifest({ name: "tinier", version: "1.0.5" }) });
    await install(tool, root, registry.newView());
    expect(() => readWith({}, Code.bundle(path.join(root, "main.mjs"), { external: ["tiny"] }), NODE)).toThrow(
      /has tinier from a folder.*npm cannot install/,
    );
  });
});
