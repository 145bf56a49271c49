/** The packages in the tests' index and registry. A `late` one appears only after a test has locked its project. */
import { createHash } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { TarArchive } from "archiver";
import { zipSync } from "fflate";

export interface Release {
  readonly name: string;
  readonly version: string;
  readonly late?: boolean;
  /** Python's `Requires-Dist`, or more fields of a package.json. */
  readonly needs?: string[];
  readonly manifest?: Record<string, any>;
  readonly module?: string;
  readonly tags?: string[];
  readonly files?: Record<string, string>;
  readonly isSource?: boolean;
}

const versions = (name: string, early: string[], late: string[], rest = {}): Release[] => [
  ...early.map((version) => ({ name, version, ...rest })),
  ...late.map((version) => ({ name, version, late: true, ...rest })),
];
const one = (name: string, rest = {}): Release[] => versions(name, ["1.0.0"], [], rest);

const MUSL = ["x86_64", "aarch64"].map((machine) => `cp313-cp313-musllinux_1_2_${machine}`);
const GLIBC = ["x86_64", "aarch64"].map((machine) => `cp313-cp313-manylinux_2_17_${machine}`);
const DESKTOP = ["cp313-cp313-win_amd64", "cp313-cp313-macosx_11_0_arm64"];

export const PUBLIC: Release[] = [
  ...versions("tiny", ["1.0.0"], ["2.0.0"], { needs: ["tinier", 'bonus; extra == "more"'] }),
  ...versions("tinier", ["1.0.0", "3.0.0", "4.0.0"], ["3.1.0", "4.1.0"]),
  ...versions("bonus", ["1.0.0"], ["1.1.0"]),
  ...one("strict", { needs: ["tinier>=3"] }),
  ...one("modest", { needs: ["tinier<4"] }),
  ...one("fussy", {
    needs: ['bonus; sys_platform == "win32"', 'devtool; python_version < "3.12"', 'tinier; sys_platform == "linux"'],
  }),
  ...one("devtool"),
  ...one("acme-one", { module: "acme/one" }),
  ...one("acme-two", { module: "acme/two" }),
  ...one("from-source", { isSource: true }),
  ...one("requests"),
  ...one("native", { tags: [...MUSL, ...GLIBC, ...DESKTOP] }),
  ...one("glibc-only", { tags: GLIBC }),
  // A stranger's, under the name of a private package.
  ...versions("secret", [], ["1.0.0", "9.0.0"]),
];

export const PRIVATE: Release[] = [...one("secret", { needs: ["tinier"] }), ...versions("tinier", ["1.0.0"], [])];

const PLATFORMS = {
  "linux-x64-gnu": { os: ["linux"], cpu: ["x64"], libc: ["glibc"] },
  "linux-x64-musl": { os: ["linux"], cpu: ["x64"], libc: ["musl"] },
  "linux-arm64-musl": { os: ["linux"], cpu: ["arm64"], libc: ["musl"] },
  "darwin-arm64": { os: ["darwin"], cpu: ["arm64"] },
};
const needing = (dependencies: object) => ({ manifest: { dependencies } });

export const NPM: Release[] = [
  ...versions("tiny", ["1.0.0"], ["1.1.0", "2.0.0"], needing({ tinier: "^1.0.0" })),
  ...versions("tinier", ["1.0.0", "2.0.0"], ["1.1.0", "2.1.0"]),
  ...versions("@acme/other", ["1.0.0"], ["1.1.0"], needing({ tinier: "^2.0.0", egg: "^1.0.0" })),
  ...versions("egg", ["1.0.0"], ["1.1.0"], needing({ hen: "^1.0.0" })),
  ...versions("hen", ["1.0.0"], ["1.1.0"], needing({ egg: "^1.0.0", old: "npm:tinier@^1.0.0" })),
  ...one("plugin", { manifest: { peerDependencies: { tinier: "*" } } }),
  ...one("scripted", { manifest: { scripts: { postinstall: "echo ran > ran.txt" } } }),
  ...one("addon", { manifest: { scripts: { install: "node-gyp rebuild" } }, files: { "binding.gyp": "{}" } }),
  ...one("native", {
    manifest: {
      optionalDependencies: Object.fromEntries(Object.keys(PLATFORMS).map((each) => [`native-${each}`, "1.0.0"])),
    },
  }),
  ...Object.entries(PLATFORMS).flatMap(([name, manifest]) => one(`native-${name}`, { manifest })),
];

async function tarOf(files: Record<string, string>): Promise<Buffer> {
  const archive = new TarArchive({ gzip: true });
  for (const [name, text] of Object.entries(files)) archive.append(text, { name, date: new Date(1e12) });
  return (await Promise.all([buffer(archive), archive.finalize()]))[0];
}

/** Its module says where it came from. By their names. */
export async function pythonFiles(release: Release, origin: string): Promise<[string, Buffer][]> {
  const { name, version, needs = [], tags = ["py3-none-any"], isSource } = release;
  const [stem, module] = [`${name.replaceAll("-", "_")}-${version}`, release.module ?? name.replaceAll("-", "_")];
  const lines = [
    `Name: ${name}`,
    `Version: ${version}`,
    "Provides-Extra: more",
    ...needs.map((each) => `Requires-Dist: ${each}`),
  ];
  const metadata = `Metadata-Version: 2.2\n${lines.join("\n")}\n`;
  const code = `VERSION = "${version}"\nORIGIN = "${origin}"\n`;
  if (isSource) {
    const project = `[project]\nname = "${name}"\nversion = "${version}"\ndescription = ""\n[build-system]\nrequires = ["flit-core"]\nbuild-backend = "flit_core.buildapi"`;
    const files = {
      [`${stem}/pyproject.toml`]: project,
      [`${stem}/${module}.py`]: code,
      [`${stem}/PKG-INFO`]: metadata,
    };
    return [[`${stem}.tar.gz`, await tarOf(files)]];
  }
  return tags.map((tag) => {
    const files = {
      [`${module}.py`]: `${code}TAG = "${tag}"\n`,
      [`${stem}.dist-info/METADATA`]: metadata,
      [`${stem}.dist-info/WHEEL`]: `Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: ${tag}\n`,
      [`${stem}.dist-info/entry_points.txt`]: `[console_scripts]\n${name} = ${module.replace("/", ".")}:main\n`,
    };
    const record = Object.entries(files).map(
      ([file, text]) => `${file},sha256=${createHash("sha256").update(text).digest("base64url")},${text.length}\n`,
    );
    const all = { ...files, [`${stem}.dist-info/RECORD`]: `${record.join("")}${stem}.dist-info/RECORD,,\n` };
    const entries = Object.entries(all).map(([file, text]) => [file, Buffer.from(text)]);
    return [`${stem}-${tag}.whl`, Buffer.from(zipSync(Object.fromEntries(entries), { mtime: 1e12 }))];
  });
}

/** It reads its version from a file of its own, which no bundle could. */
export function npmTarball({ name, version, manifest, files = {} }: Release): Promise<Buffer> {
  return tarOf({
    "package/package.json": JSON.stringify({ name, version, ...manifest }),
    "package/index.js": 'module.exports = JSON.parse(require("fs").readFileSync(__dirname + "/package.json")).version;',
    ...Object.fromEntries(Object.entries(files).map(([file, text]) => [`package/${file}`, text])),
  });
}
