/** What a Go function is built from, against what `go` builds in its own folder. */
import path from "node:path";
import { zipSync } from "fflate";
import { expect, test } from "vitest";
import { Code, Runtime } from "../../constructs";
import { silent } from "../../src/base/log";
import { builderEnvironment, requireHostRuntime } from "../../src/local/hosts/runtimes";
import { readerOf } from "../support/code";
import { folder, type Tree } from "../support/files";
import { built, readWith, run } from "./building";

const module = (name: string, rest = "") => `module example.com/${name}\n\ngo 1.24\n\n${rest}\n`;
const handler = (expression: string, ...imports: string[]) => `package main
import (
${imports.map((each) => `\t"example.com/${each}"`).join("\n")}
)
func init() { println(${expression}) }
func main() {}`;
const COMMON = {
  "common/go.mod": module("common"),
  "common/c.go": 'package common\nimport "example.com/common/words"\nvar Word = words.Shared',
  "common/words/w.go": 'package words\nimport _ "embed"\n//go:embed "the word.txt"\nvar Shared string',
  "common/words/the word.txt": "shared",
  "common/unused/secret.go": "package unused",
};
const SIBLING = {
  ...COMMON,
  "fn/go.mod": module("fn", "require example.com/common v0.0.0\nreplace example.com/common => ../common // ours"),
  "fn/main.go": handler("common.Word + sub.S", "common", "fn/internal/sub"),
  "fn/internal/sub/s.go": 'package sub\nconst S = "+sub"',
};
const WORKSPACE = {
  ...COMMON,
  "go.work": "go 1.24\n\nuse (\n\t./common\n\t./apps/fn\n\t./apps/other\n)",
  "apps/fn/go.mod": module("fn", "require example.com/far v1.0.0"),
  "apps/fn/main.go": handler("common.Word + far.Version", "common", "far"),
  // It raises the version for the whole workspace.
  "apps/other/go.mod": module("other", "require example.com/far v1.1.0"),
  "apps/other/o.go": 'package other\nimport _ "example.com/far"',
};
const FAR = {
  "fn/go.mod": module("fn", "require example.com/far v1.0.0"),
  "fn/main.go": handler("far.Version", "far"),
};

/** The tree, the function's folder, what to run there first, and its answer. */
const CASES: Record<string, [Tree, string, string, string]> = {
  "a replaced sibling (row 46)": [SIBLING, "fn", "mod tidy", "shared+sub"],
  "a replaced sibling, vendored (row 46)": [SIBLING, "fn", "mod vendor", "shared+sub"],
  "a vendored module from a proxy": [FAR, "fn", "mod vendor", "v1.0.0"],
  "a workspace": [WORKSPACE, "apps/fn", "mod download", "sharedv1.1.0"],
  "a vendored workspace": [WORKSPACE, "apps/fn", "work vendor", "sharedv1.1.0"],
  "a module inside the one that it replaces": [
    {
      ...COMMON,
      "common/deploy/fn/go.mod": module(
        "fn",
        "require example.com/common v0.0.0\nreplace (\n\texample.com/common v0.0.0 => ../..\n)",
      ),
      "common/deploy/fn/main.go": handler("common.Word", "common"),
    },
    "common/deploy/fn",
    "mod tidy",
    "shared",
  ],
};

function proxy(): string {
  const entries = ["v1.0.0", "v1.1.0"].flatMap((version) => {
    const files = { "go.mod": module("far"), "f.go": `package far\nconst Version = "${version}"` };
    const zipped = Object.entries(files).map(([name, text]) => [
      `example.com/far@${version}/${name}`,
      Buffer.from(text),
    ]);
    const parts = {
      mod: module("far"),
      info: JSON.stringify({ Version: version }),
      zip: zipSync(Object.fromEntries(zipped)),
    };
    return Object.entries(parts).map(([ending, content]) => [`example.com/far/@v/${version}.${ending}`, content]);
  });
  return `file://${folder(Object.fromEntries(entries), "fission-proxy-")}`;
}

test.each(Object.entries(CASES))("%s", async (_, [tree, code, command, answer]) => {
  const runtime = requireHostRuntime(Runtime.GO.image);
  const modules = (GOPROXY: string) => ({
    GOPROXY,
    GOSUMDB: "off",
    GOMODCACHE: folder(),
    GOFLAGS: "-modcacherw -buildvcs=false",
  });
  const directory = path.join(folder(tree), code);
  const env = { ...(await builderEnvironment(runtime, silent)), ...modules(proxy()), GOWORK: "" };
  if (command === "mod vendor") await run(["go", "mod", "tidy"], directory, env);
  await run(["go", ...command.split(" ")], directory, env);
  expect((await run(["go", "run", "."], directory, env)).trim().split("\n").at(-1)).toBe(answer);

  const local = readWith({}, Code.fromDirectory(directory), readerOf(Runtime.GO));
  expect(local.files.map((file) => file.path).join()).not.toMatch(/secret|o\.go/);
  const plugin = await built(local, Runtime.GO, modules(command.includes("vendor") ? "off" : proxy()));
  const loader = folder({
    "main.go":
      'package main\nimport ("os"; "plugin")\nfunc main() { if _, err := plugin.Open(os.Args[1]); err != nil { panic(err) } }',
  });
  expect((await run(["go", "run", "main.go", plugin], loader, env)).trim()).toBe(answer);
});
