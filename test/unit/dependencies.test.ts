/** What pyproject.toml, requirements.txt and package.json ask of Fission's builders. */
import path from "node:path";
import { describe, expect, test } from "vitest";
import { Code } from "../../constructs";
import type { Reader } from "../../src/archive/reader";
import { NODE, PYTHON, read, treeOf } from "../support/code";
import { folder, type Tree } from "../support/files";

const worker = (tree: Tree, reader: Reader = PYTHON) =>
  read(Code.fromDirectory(path.join(folder({ "worker/main.py": "x", ...tree }), "worker")), reader);
const project = (dependencies: string[], rest = "", name = "worker") =>
  `[project]\nname = "${name}"\ndependencies = ${JSON.stringify(dependencies)}\n${rest}`;
const locked = (name: string, version: string, rest = "") =>
  `[[package]]\nname = "${name}"\nversion = "${version}"\n${rest}\n`;
const listsOf = (code: ReturnType<typeof read>) =>
  ["requirements.txt", "_fission/constraints.txt"].map((name) => treeOf(code)[name].match(/^[\w.].*/gm) ?? []);

describe("pyproject.toml", () => {
  const UV = {
    "worker/pyproject.toml": project(
      ["HTTPX[http2] >=0.27 ; python_version > '3'"],
      '[dependency-groups]\ndev = ["pytest"]',
    ),
    "worker/uv.lock": [
      locked("httpx", "0.27.0", 'source = { registry = "x" }\ndependencies = [{ name = "anyio" }]'),
      locked("anyio", "3.0", `resolution-markers = ["python_full_version < '3.9'"]`),
      locked("anyio", "4.0", `resolution-markers = ["python_full_version >= '3.9'"]`),
      locked("pytest", "8.0"),
    ].join(""),
  };

  test.each<[string, (text: string) => string]>([
    ["as it is", String],
    ["with CRLF and a BOM", (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`],
  ])("is installed at the versions of uv.lock, %s", (_, save) => {
    const code = worker(Object.fromEntries(Object.entries(UV).map(([name, text]) => [name, save(text)])));
    expect([code.needsBuild, code.isBuiltAsWritten, code.notices]).toEqual([true, false, []]);
    expect(listsOf(code)).toEqual([
      ["httpx[http2]>=0.27 ; python_version > '3'"],
      ["anyio==3.0 ; (python_full_version < '3.9')", "anyio==4.0 ; (python_full_version >= '3.9')", "httpx==0.27.0"],
    ]);
  });

  test("is read in Poetry's syntax, with poetry.lock", () => {
    const dependencies = `python = "^3.10"\na = "^1.2"\nb = "~0.3.1"\nc = "2.0"\nd = "*"\ne = "^0.0.3"\nf = ">= 1, < 3"
      g = { version = "^0.4", extras = ["x"], python = "<3.11" }\nh = { version = "1", optional = true }`;
    const code = worker({
      "worker/pyproject.toml": `[tool.poetry]\nname = "worker"\n[tool.poetry.dependencies]\n${dependencies}`,
      "worker/poetry.lock": locked("a", "1.5", '[package.dependencies]\nZ_z = ">=1"') + locked("z-z", "1.1"),
    });
    expect(listsOf(code)).toEqual([
      [
        "a>=1.2,<2",
        "b>=0.3.1,<0.4",
        "c==2.0",
        "d",
        "e>=0.0.3,<0.0.4",
        "f>=1,<3",
        'g[x]>=0.4,<0.5 ; python_version < "3.11"',
      ],
      ["a==1.5", "z-z==1.1"],
    ]);
  });

  const LIBRARY = {
    "libs/money/pyproject.toml": project(["babel"], "", "shop-money"),
    "libs/money/src/money/__init__.py": "",
    "libs/money/tests/t.py": "",
  };

  test.each<[string, Tree]>([
    [
      "a workspace",
      {
        "worker/pyproject.toml": project(["shop_money"]),
        "pyproject.toml":
          '[tool.uv.workspace]\nmembers = ["worker", "libs/*"]\n[tool.uv.sources]\nshop-money = { workspace = true }',
      },
    ],
    [
      "a path of uv's",
      {
        "worker/pyproject.toml": project(
          ["shop-money"],
          '[tool.uv.sources]\nshop-money = { path = "../libs/money", editable = true }',
        ),
      },
    ],
    [
      "a path of Poetry's",
      {
        "worker/pyproject.toml": '[tool.poetry.dependencies]\nshop-money = { path = "../libs/money", develop = true }',
      },
    ],
  ])("brings the code and the dependencies of %s", (_, tree) => {
    const code = worker({ ...LIBRARY, ...tree });
    expect([code.content.files.map((file) => file.path), listsOf(code)[0], code.notices]).toEqual([
      ["main.py", "money/__init__.py", "pyproject.toml"],
      ["babel"],
      [],
    ]);
    expect(code.watched.some((file) => file.endsWith("libs/money"))).toBe(true);
  });

  test("makes the modules under src importable", () => {
    const code = worker({ "worker/pyproject.toml": project([]), "worker/src/shop/wsgi.py": "" });
    expect([code.enter("shop.wsgi:app").functionName, code.enter(undefined).functionName, code.needsBuild]).toEqual([
      "_fission.shop/wsgi:app",
      "main.main",
      false,
    ]);
  });

  test.each<[string, Tree, Reader, RegExp?]>([
    ["the image has all", { "worker/pyproject.toml": project(["flask", "requests>=2"]) }, PYTHON],
    ["all is in the package", { "worker/pyproject.toml": project(["a-b"]), "worker/a_b/__init__.py": "" }, PYTHON],
    ["build is false", { "worker/pyproject.toml": project(["a"]) }, { ...PYTHON, build: false }],
    [
      "the image is another",
      { "worker/pyproject.toml": project(["a"]) },
      { ...PYTHON, isStock: false },
      /lists a\. Set build: true/,
    ],
    ["it is broken", { "worker/pyproject.toml": "[project]\nname =" }, PYTHON, /pyproject\.toml:2 cannot be read/],
    [
      "a path leads nowhere",
      { "worker/pyproject.toml": project(["a @ ../a"]) },
      PYTHON,
      /a\/pyproject\.toml does not exist/,
    ],
    [
      "the image overrides a pin",
      { "worker/pyproject.toml": project(["requests"]), "worker/uv.lock": locked("requests", "2.28.2") },
      PYTHON,
      /^overridden-pin: .*requests 2\.34\.2 in place of ==2\.28\.2/,
    ],
  ])("builds nothing if %s", (_, tree, reader, notice) => {
    const code = worker(tree, reader);
    expect([code.needsBuild, code.shippedHash, code.notices]).toEqual([
      false,
      code.hash,
      notice ? [expect.stringMatching(notice)] : [],
    ]);
  });
});

describe("requirements.txt", () => {
  test.each(["-e ../lib", "../lib", "lib @ file:../lib", "-r ../requirements.txt", "-c missing.txt"])(
    "%s is refused with the fix",
    (line) => {
      expect(() => worker({ "worker/requirements.txt": `a\n${line}  # why\n` })).toThrow(
        /requirements\.txt has ".*only the package's own files\. .*add/,
      );
    },
  );

  test.each<[string, string | Buffer]>([
    ["CRLF", "flask>=3\r\nRequests==2.28.2 \\\r\n  --hash=sha256:0\r\n"],
    ["UTF-16", Buffer.from("\uFEFFrequests==2.28.2\r\n", "utf16le")],
    ["another file", "-r more/base.txt\n-r https://example.com/a.txt\n./local"],
  ])("a pin that the image overrides is warned of, in %s", (_, text) => {
    const { notices } = worker({ "worker/requirements.txt": text, "worker/more/base.txt": "requests==2.28.2" });
    expect(notices).toEqual([
      expect.stringMatching(/^overridden-pin: .*gets requests 2\.34\.2 in place of ==2\.28\.2\./),
    ]);
  });
});

describe("package.json", () => {
  const withDependency = (range: string, reader = NODE) =>
    worker(
      { "worker/package.json": JSON.stringify({ dependencies: { util: range } }), "worker/util/index.js": "" },
      reader,
    );

  test.each(["workspace:*", "file:../util", "link:../util", "../util", "catalog:"])(
    "%s is refused with the fix, for Fission's own builder",
    (range) => {
      expect(() => withDependency(range)).toThrow(/package\.json has "util": .*Use Code\.bundle/);
      expect(withDependency(range, { ...NODE, build: true, hasOwnBuild: true }).needsBuild).toBe(true);
    },
  );

  test("a folder of the package is installed as a copy", () => {
    expect([withDependency("file:./util"), withDependency("^1")].map((code) => treeOf(code)[".npmrc"])).toEqual([
      "\ninstall-links=true\n",
      undefined,
    ]);
  });
});
