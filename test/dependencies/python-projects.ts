/** Small Python projects. The function's folder is `fn` unless one says otherwise. */
import type { Tree } from "../support/files";

export interface Places {
  /** The registry's. */
  readonly url: string;
  /** Has `gitlib` at its root and `inner` in a folder. Its branch moves on once the project is locked. */
  readonly git: string;
  readonly wheel: Buffer;
}

export interface PythonCase {
  readonly tree: (places: Places) => Tree;
  /** What the function imports. */
  readonly imports: string[];
  readonly code?: string;
  /** Where the tool runs. */
  readonly project?: string;
  /** It gives the same without its lock too, while the index has no newer release. */
  readonly isUnlockedAlike?: boolean;
}

const BACKENDS = {
  hatchling: "hatchling.build",
  setuptools: "setuptools.build_meta",
  "flit-core": "flit_core.buildapi",
  "pdm-backend": "pdm.backend",
  "poetry-core": "poetry.core.masonry.api",
  uv_build: "uv_build",
};

export const backend = (name: keyof typeof BACKENDS) =>
  `[build-system]\nrequires = ["${name}"]\nbuild-backend = "${BACKENDS[name]}"\n`;
export const project = (name: string, dependencies: string[], rest = "") =>
  `[project]\nname = "${name}"\nversion = "0.3.0"\ndescription = ""\nrequires-python = ">=3.11"\ndependencies = ${JSON.stringify(dependencies)}\n${rest}\n`;
const own = (origin: string) => `ORIGIN = "${origin}"\n`;
const fn = (dependencies: string[], rest = ""): Tree => ({ "fn/pyproject.toml": project("fn", dependencies, rest) });
const sources = (...lines: string[]) => `[tool.uv.sources]\n${lines.join("\n")}\n`;
const wheelAt = (url: string) => `${url}/files/direct/tinier-1.0.0-py3-none-any.whl`;

const member = (name: string, dependencies: string[] = []): Tree => ({
  [`packages/${name}/pyproject.toml`]: project(
    `acme-${name}`,
    dependencies,
    `${backend("hatchling")}[tool.hatch.build.targets.wheel]\npackages = ["src/acme"]`,
  ),
  [`packages/${name}/src/acme/${name}/__init__.py`]: own(name),
});

/** A library in `lib`, laid out in its backend's own way. */
const laidOut = (name: keyof typeof BACKENDS, settings: string, file: string, module: string): PythonCase => ({
  tree: () => ({
    ...fn(["the-lib"], sources('the-lib = { path = "../lib" }')),
    "lib/pyproject.toml": project(
      "the-lib",
      [],
      `[project.entry-points.demo]\nx = "${module}:ORIGIN"\n${backend(name)}${settings}`,
    ),
    "lib/tests/__init__.py": "",
    [`lib/${file}`]: own(name),
  }),
  imports: [module],
});

export const UV: Record<string, PythonCase> = {
  "an extra, markers and a development group": {
    tree: () =>
      fn(
        ["tiny[more]", "fussy", "native", "strict; sys_platform == 'darwin'"],
        '[dependency-groups]\ndev = ["devtool"]',
      ),
    imports: ["tiny", "tinier", "bonus", "native"],
    isUnlockedAlike: true,
  },
  "an override (row 42)": {
    tree: () => fn(["strict"], '[tool.uv]\noverride-dependencies = ["tinier==1.0.0"]'),
    imports: ["tinier"],
    isUnlockedAlike: true,
  },
  "a constraint": {
    tree: () => fn(["tiny"], '[tool.uv]\nconstraint-dependencies = ["tinier<4"]'),
    imports: ["tinier"],
    isUnlockedAlike: true,
  },
  "versions that fork by Python": {
    tree: () => fn(["tinier<3; python_version < '3.13'", "tinier==3.0.0; python_version >= '3.13'"]),
    imports: ["tinier"],
  },
  "sources with markers": {
    tree: ({ url }) => ({
      ...fn(
        ["tinier"],
        sources(
          `tinier = [{ path = "../mac", marker = "sys_platform == 'darwin'" }, { url = "${wheelAt(url)}", marker = "sys_platform == 'linux'" }]`,
        ),
      ),
      "mac/pyproject.toml": project("tinier", [], backend("flit-core")),
      "mac/tinier.py": own("mac"),
    }),
    imports: ["tinier"],
    isUnlockedAlike: true,
  },
  "a branch, and a subdirectory of a repository": {
    tree: ({ git }) =>
      fn(
        ["gitlib", "inner"],
        sources(
          `gitlib = { git = "${git}", branch = "main" }`,
          `inner = { git = "${git}", branch = "main", subdirectory = "parts/inner" }`,
        ),
      ),
    imports: ["gitlib", "inner", "tinier"],
    isUnlockedAlike: true,
  },
  "a private index, and a stranger's package of the same name": {
    tree: ({ url }) =>
      fn(
        ["secret"],
        `${sources('secret = { index = "ours" }')}[[tool.uv.index]]\nname = "ours"\nurl = "${url}/private"\nexplicit = true`,
      ),
    imports: ["secret", "tinier"],
  },
  "a folder as an index, and a source distribution": {
    tree: ({ wheel }) => ({
      ...fn(
        ["tinier", "from-source"],
        `${sources('tinier = { index = "here" }')}[[tool.uv.index]]\nname = "here"\nurl = "../wheels"\nformat = "flat"\nexplicit = true`,
      ),
      "wheels/tinier-1.0.0-py3-none-any.whl": wheel,
    }),
    imports: ["tinier", "from_source"],
  },
  "a wheel on this machine": {
    tree: ({ wheel }) => ({
      ...fn(["tiny", "tinier"], sources('tinier = { path = "../tinier-1.0.0-py3-none-any.whl" }')),
      "tinier-1.0.0-py3-none-any.whl": wheel,
    }),
    imports: ["tiny", "tinier"],
    isUnlockedAlike: true,
  },
  "members and wheels in one namespace package (row 40)": {
    tree: () => ({
      "pyproject.toml": `[tool.uv.workspace]\nmembers = ["packages/*"]\n${sources("acme-money = { workspace = true }", "acme-text = { workspace = true }")}`,
      ...member("api", ["acme-money", "acme-text", "acme-one", "acme-two"]),
      ...member("money"),
      ...member("text"),
      ...member("unused", ["devtool"]),
    }),
    code: "packages/api",
    imports: ["acme.api", "acme.money", "acme.text", "acme.one", "acme.two"],
    isUnlockedAlike: true,
  },
  "a project that its workspace excludes": {
    tree: ({ url }) => ({
      "pyproject.toml": `[tool.uv.workspace]\nmembers = ["*"]\nexclude = ["fn"]\n${sources(`tinier = { url = "${wheelAt(url)}" }`)}`,
      "uv.lock": "version = 1",
      ...fn(["tinier"]),
    }),
    imports: ["tinier"],
    isUnlockedAlike: true,
  },
  "a path's extra, which names another extra": {
    tree: () => ({
      ...fn(["kit[all]"], sources('kit = { path = "../kit", editable = true }')),
      "kit/pyproject.toml": project(
        "kit",
        [],
        `[project.optional-dependencies]\nall = ["kit[Big_Ones]"]\nbig-ones = ["bonus"]\nunused = ["devtool"]\n${backend("flit-core")}`,
      ),
      "kit/kit/__init__.py": own("kit"),
    }),
    imports: ["kit", "bonus"],
    isUnlockedAlike: true,
  },
  "a packaged project above the code (row 43)": {
    tree: () => ({
      "pyproject.toml": project("shop", ["tiny"], backend("uv_build")),
      "src/shop/__init__.py": own("shop"),
    }),
    code: "functions/orders",
    project: ".",
    imports: ["shop", "tiny"],
    isUnlockedAlike: true,
  },
  "a project whose build writes a module": {
    tree: () => ({
      ...fn(["made"], sources('made = { path = "../made" }')),
      "made/pyproject.toml": project(
        "made",
        ["tinier"],
        `${backend("hatchling")}[tool.hatch.build.hooks.custom]\n[tool.hatch.build.targets.wheel]\nbypass-selection = true`,
      ),
      "made/hatch_build.py": `import pathlib, tempfile
from hatchling.builders.hooks.plugin.interface import BuildHookInterface
class Hook(BuildHookInterface):
    def initialize(self, version, data):
        file = pathlib.Path(tempfile.mkdtemp(), "made.py")
        file.write_text('ORIGIN = "hook"')
        data["force_include"][str(file)] = "made.py"`,
    }),
    imports: ["made", "tinier"],
    isUnlockedAlike: true,
  },
  "a project with only a setup.py": {
    tree: () => ({
      ...fn(["old"], sources('old = { path = "../old" }')),
      "old/setup.py":
        'import setuptools\nsetuptools.setup(name="old", version="1", py_modules=["old"], install_requires=["bonus"])',
      "old/old.py": own("old"),
    }),
    imports: ["old", "bonus"],
    isUnlockedAlike: true,
  },
  "Hatch's sources": laidOut(
    "hatchling",
    '[tool.hatch.build.targets.wheel]\nonly-include = ["py/a"]\nsources = ["py"]',
    "py/a/__init__.py",
    "a",
  ),
  "setuptools' package-dir": laidOut(
    "setuptools",
    '[tool.setuptools]\npackages = ["b"]\npackage-dir = { b = "code" }',
    "code/__init__.py",
    "b",
  ),
  "setuptools' find": laidOut(
    "setuptools",
    '[tool.setuptools.packages.find]\nwhere = ["python"]',
    "python/c/d.py",
    "c.d",
  ),
  "Flit's module": laidOut("flit-core", '[tool.flit.module]\nname = "e.f"', "e/f.py", "e.f"),
  "PDM's package-dir": laidOut("pdm-backend", '[tool.pdm.build]\npackage-dir = "stuff"', "stuff/g/__init__.py", "g"),
  "Poetry's packages": laidOut(
    "poetry-core",
    '[tool.poetry]\npackages = [{ include = "h", from = "libs" }]',
    "libs/h/__init__.py",
    "h",
  ),
  "uv's module-root": laidOut(
    "uv_build",
    '[tool.uv.build-backend]\nmodule-root = ""\nmodule-name = "i.j"',
    "i/j/__init__.py",
    "i.j",
  ),
};

const index = (url: string) => `[[tool.poetry.source]]\nname = "public"\nurl = "${url}/simple"\npriority = "primary"\n`;
const poetry = (url: string, dependencies: string, rest = ""): Tree => ({
  "fn/pyproject.toml": `[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\npython = "^3.11"\n${dependencies}\n${rest}\n${index(url)}`,
});

export const POETRY: Record<string, PythonCase> = {
  "alternatives, markers, an extra and a group": {
    tree: ({ url }) =>
      poetry(
        url,
        'tinier = "^3.0 || ^4.0"\nmodest = "*"\nfussy = "1.0.0"\ntiny = { version = "^1", extras = ["more"] }\nstrict = { version = "*", python = "<3.12" }',
        '[tool.poetry.group.dev.dependencies]\ndevtool = "*"',
      ),
    imports: ["tinier", "bonus"],
    isUnlockedAlike: true,
  },
  "several constraints": {
    tree: ({ url }) =>
      poetry(url, 'tinier = [{ version = "^1", python = "<3.13" }, { version = "^3", python = ">=3.13" }]'),
    imports: ["tinier"],
  },
  "[project] dependencies whose sources are a URL and a repository": {
    tree: ({ url, git }) =>
      fn(
        ["tinier", "inner"],
        `[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\ntinier = { url = "${wheelAt(url)}" }\ninner = { git = "${git}", branch = "main", subdirectory = "parts/inner" }\n${index(url)}`,
      ),
    imports: ["tinier", "inner"],
    isUnlockedAlike: true,
  },
  "a path's extra (row 41)": {
    tree: ({ url }) => ({
      ...poetry(url, 'textkit = { path = "../textkit/", develop = true, extras = ["sizes"] }'),
      "textkit/pyproject.toml": `[tool.poetry]\nname = "textkit"\nversion = "0.1.0"\n[tool.poetry.dependencies]\npython = "^3.11"\ntinier = "^1.0"\nbonus = { version = "1.0.0", optional = true }\ndevtool = { version = "*", optional = true }\n[tool.poetry.extras]\nsizes = ["bonus"]\n${backend("poetry-core")}`,
      "textkit/textkit/__init__.py": own("textkit"),
    }),
    imports: ["textkit", "bonus", "tinier"],
    isUnlockedAlike: true,
  },
  "a private source, above the code (row 43)": {
    tree: ({ url }) =>
      poetry(
        url,
        'secret = { version = "*", source = "ours" }',
        `[[tool.poetry.source]]\nname = "ours"\nurl = "${url}/private"\npriority = "explicit"`,
      ),
    code: "fn/src",
    project: "fn",
    imports: ["secret", "tinier"],
  },
};

export const PIPENV: Record<string, PythonCase> = {
  "an extra, a marker, a folder and development packages (row 43)": {
    tree: ({ url }) => ({
      "fn/Pipfile": `[[source]]\nname = "public"\nurl = "${url}/simple"\nverify_ssl = false\n[packages]\ntiny = { version = "*", extras = ["more"] }\nstrict = { version = "*", sys_platform = "== 'win32'" }\nkit = { path = "../kit" }\n[dev-packages]\ndevtool = "*"`,
      "kit/pyproject.toml": project("kit", [], backend("flit-core")),
      "kit/kit.py": own("kit"),
    }),
    imports: ["tiny", "bonus", "kit"],
    isUnlockedAlike: true,
  },
};
