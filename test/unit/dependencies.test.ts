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
const orderOf = (code: ReturnType<typeof read>) => JSON.parse(treeOf(code)["_fission/install.json"]);
const linesOf = (batches: { lines: string[] }[]) => batches.flatMap(({ lines }) => lines);
const edges = (...entries: string[]) => `dependencies = [${entries.map((each) => `{ name = ${each} }`).join(", ")}]`;
const root = (...entries: string[]) => locked("worker", "0", `source = { virtual = "." }\n${edges(...entries)}`);

describe("pyproject.toml", () => {
  const wheels = ["py3-none-any", "cp312-cp312-linux_x86_64", "cp313-cp313-win_amd64"].map(
    (tag, index) => `{ url = "httpx-0.27.0-${tag}.whl", hash = "sha256:${index}" }`,
  );
  const UV = {
    "worker/pyproject.toml": project(["HTTPX >=0.27 ; python_version > '3'"], '[dependency-groups]\ndev = ["pytest"]'),
    "worker/uv.lock": [
      root('"httpx"'),
      locked(
        "httpx",
        "0.27.0",
        `wheels = [${wheels.join()}]\n${edges(
          `"anyio", version = "3.0", marker = "python_full_version < '3.10'"`,
          `"anyio", version = "4.0", marker = "python_full_version >= '3.10'"`,
          `"fast", marker = "platform_machine == 'x86_64' and (os_name != 'nt' or 'a' in 'b')"`,
        )}`,
      ),
      ...[locked("anyio", "3.0"), locked("anyio", "4.0"), locked("fast", "1"), locked("pytest", "8.0")],
    ].join(""),
  };

  test.each<[string, (text: string) => string]>([
    ["as it is", String],
    ["with CRLF and a BOM", (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`],
  ])("is installed as uv.lock has it, %s", (_, save) => {
    const code = worker(Object.fromEntries(Object.entries(UV).map(([name, text]) => [name, save(text)])));
    expect([code.needsBuild, code.isBuiltAsWritten, code.notices]).toEqual([true, false, []]);
    expect(orderOf(code)).toMatchObject({
      open: [],
      exact: [
        { lines: ["anyio==4.0", 'fast==1 ; platform_machine == "x86_64"'] },
        { lines: ["httpx==0.27.0 --hash=sha256:0"], isHashed: true },
      ],
    });
  });

  test("a builder of one's own gets a requirements.txt, for any Python", () => {
    const code = worker(UV, { ...PYTHON, isStock: false, platform: undefined, build: true });
    expect([code.buildCommand, ...treeOf(code)["requirements.txt"].split("\n").slice(0, 2)]).toEqual([
      undefined,
      'anyio==3.0 ; python_version in "3.8 3.9"',
      expect.stringMatching(/^anyio==4\.0 ; python_version in "3\.10 /),
    ]);
  });

  test.each<[string, Tree, string]>([
    ["a new dependency", { "worker/pyproject.toml": project(["httpx", "rich"]) }, "rich"],
    ["a raised version", { "worker/pyproject.toml": project(["httpx>=1"]) }, "httpx>=1"],
    ["a new extra", { "worker/pyproject.toml": project(["httpx[http2]"]) }, "httpx"],
    ["a new source", { "worker/pyproject.toml": project(["httpx @ https://example.com/a.whl"]) }, "httpx"],
    [
      "the image's Python",
      { "worker/uv.lock": `requires-python = "==3.11.*"\n${UV["worker/uv.lock"]}` },
      "Python 3.13",
    ],
  ])("a lock that does not cover %s is warned of, and its other versions stay", (_, tree, named) => {
    const code = worker({ ...UV, ...tree });
    expect(code.notices).toEqual([expect.stringMatching(new RegExp(`^no-lock-file: .*not cover ${named}.*uv lock`))]);
    expect(orderOf(code)).toMatchObject({ exact: [], constraints: expect.arrayContaining(["fast==1"]) });
  });

  test.each([
    ['git = "https://example.com/a?lfs=true#0"', /takes a from Git with "lfs"/],
    ['editable = "../gone"', /a comes from .*gone, which does not exist/],
    ['moon = "x"', /a from an unknown kind of source, "moon"/],
  ])("a locked source { %s } stops the synth by name, unless build is false", (source, message) => {
    const tree = {
      "worker/pyproject.toml": project(["a"]),
      "worker/uv.lock": root('"a"') + locked("a", "1", `source = { ${source} }`),
    };
    expect(() => worker(tree)).toThrow(message);
    expect(worker(tree, { ...PYTHON, build: false }).notices).toEqual([expect.stringMatching(message)]);
  });

  test("is read in Poetry's syntax", () => {
    const dependencies = `python = "^3.10"\na = "^1.2"\nb = "~0.3.1"\nc = "2.0"\nd = "*"\ne = "^0.0.3"\nf = ">= 1, < 3"
      g = { version = "^0.4", extras = ["x"], python = "3.13" }\nh = { version = "1", optional = true }
      i = { version = "1", python = "<3.11" }\nj = "^4.0 || ^3.0"\nk = "^1 || ^3"`;
    const code = worker({ "worker/pyproject.toml": `[tool.poetry.dependencies]\n${dependencies}` });
    expect(linesOf(orderOf(code).open).join(" ")).toBe(
      "a>=1.2,<2 b>=0.3.1,<0.4 c==2.0 d e>=0.0.3,<0.0.4 f>=1,<3 g[x]>=0.4,<0.5 j>=3.0,<5 k>=3,<4",
    );
  });

  test.each<[string, Tree, boolean, RegExp?]>([
    [
      "needs nothing",
      { "pyproject.toml": project(["a"]), "worker/main.py": "import os, flask", "worker/test_it.py": "import pytest" },
      false,
    ],
    ["needs something", { "pyproject.toml": project(["a"]), "worker/main.py": "import os, a.b as c" }, true],
    [
      "is another repository",
      { "pyproject.toml": project(["a"]), "worker/main.py": "import a", "worker/.git": "" },
      false,
    ],
    [
      "needs a requirements.txt",
      { "requirements.txt": "a", "worker/main.py": "from a import b" },
      false,
      /imports a,.*Set add:/,
    ],
  ])("a project above code that %s", (_, tree, isBuilt, notice) => {
    const { needsBuild, notices } = worker(tree);
    expect([needsBuild, notices]).toEqual([isBuilt, notice ? [expect.stringMatching(notice)] : []]);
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
    expect([code.content.files.map((file) => file.path), linesOf(orderOf(code).open), code.notices]).toEqual([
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
      "_fission.main/main",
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
      /needs a\. Set build: true/,
    ],
    ["it is broken", { "worker/pyproject.toml": "[project]\nname =" }, PYTHON, /pyproject\.toml:2 cannot be read/],
    [
      "a path leads nowhere",
      { "worker/pyproject.toml": project(["a @ ../a"]) },
      PYTHON,
      /a comes from .*, which does not exist/,
    ],
    [
      "the server overrides a pin",
      { "worker/pyproject.toml": project(["gevent==24.2.1"]) },
      PYTHON,
      /^overridden-pin: .*gevent 26\.5\.0 in place of ==24\.2\.1/,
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
    ["CRLF", "flask>=3\r\nGevent==24.2.1 \\\r\n  --hash=sha256:0\r\n"],
    ["UTF-16", Buffer.from("\uFEFFgevent==24.2.1\r\n", "utf16le")],
    ["another file", "-r more/base.txt\n-r https://example.com/a.txt\n./local"],
  ])("a pin that the server overrides is warned of, in %s", (_, text) => {
    const { notices } = worker({ "worker/requirements.txt": text, "worker/more/base.txt": "gevent==24.2.1" });
    expect(notices).toEqual([
      expect.stringMatching(/^overridden-pin: .*gets gevent 26\.5\.0 in place of ==24\.2\.1\./),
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
