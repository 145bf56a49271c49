import { link, mkdir, readdir, realpath, writeFile } from "node:fs/promises";
import path from "node:path";
import which from "which";
import { silent, type Log } from "../base/log";
import { runProcess } from "../base/processes";
import { cachedFolder, condaPrefix } from "./conda";

interface Tool {
  /** What to install from conda-forge when PATH has no usable version. */
  readonly packages: readonly [string, ...string[]];
  /** Arguments that print the version, and fail if something else is missing. */
  readonly probe: readonly string[];
  readonly oldest: readonly [major: number, minor: number];
}

/** Python's own version, provided that it has what the hosts and Fission's images have. */
const PYTHON_PROBE = `import importlib.util as u, sys
assert all(map(u.find_spec, ["pip", "flask", "fastapi", "uvicorn", "requests", "dateutil", "redis", "simple_websocket"]))
print(sys.version)`;

const TOOLS = {
  terraform: { packages: ["terraform=1.15.5"], probe: ["version"], oldest: [1, 7] },
  tofu: { packages: ["opentofu=1.11.5"], probe: ["version"], oldest: [1, 7] },
  etcd: { packages: ["etcd=3.4.16"], probe: ["--version"], oldest: [3, 4] },
  "kube-apiserver": { packages: ["kubernetes-server=1.34.3"], probe: ["--version"], oldest: [1, 32] },
  "kube-controller-manager": { packages: ["kubernetes-server=1.34.3"], probe: ["--version"], oldest: [1, 32] },
  python3: {
    packages: [
      "python=3.13",
      "pip",
      "flask=3.1.3",
      "fastapi=0.135.2",
      "uvicorn=0.48.0",
      "requests",
      "python-dateutil",
      "redis-py",
      "httplib2",
      "simple-websocket",
    ],
    probe: ["-s", "-c", PYTHON_PROBE],
    oldest: [3, 13],
  },
  go: { packages: ["go=1.26.3"], probe: ["version"], oldest: [1, 24] },
  postgres: { packages: ["postgresql=18.6"], probe: ["--version"], oldest: [14, 0] },
  prometheus: { packages: ["prometheus=2.34.0"], probe: ["--version"], oldest: [2, 26] },
} satisfies Record<string, Tool>;

export type ToolName = keyof typeof TOOLS;

export interface ProviderRelease {
  readonly source: string;
  readonly version: string;
}

/** The providers that Terraform gets from the cache instead of a registry. */
export const MIRRORED_PROVIDERS: readonly ProviderRelease[] = [
  { source: "hashicorp/kubernetes", version: "2.38.0" },
  { source: "hashicorp/kubernetes", version: "3.1.0" },
  { source: "alekc/kubectl", version: "2.1.3" },
];

const REGISTRIES = ["registry.terraform.io", "registry.opentofu.org"] as const;

const found = new Map<ToolName, string>();

/** The absolute path of a program: from PATH if that version is usable, else installed into the cache. */
export async function ensureTool(name: ToolName, log: Log = silent): Promise<string> {
  const tool: Tool = TOOLS[name];
  const file =
    found.get(name) ??
    (await usableOnPath(name, tool)) ??
    path.join(await condaPrefix(tool.packages, log), "bin", name);
  found.set(name, file);
  return file;
}

async function usableOnPath(name: ToolName, { probe, oldest }: Tool): Promise<string | undefined> {
  const file = await which(name, { nothrow: true });
  if (!file) return undefined;
  const { code, output } = await runProcess(file, probe, { env: { ...process.env, CHECKPOINT_DISABLE: "1" } });
  const [, major = 0, minor = 0] = (/(\d+)\.(\d+)/.exec(output) ?? []).map(Number);
  if (code !== 0 || major < oldest[0] || (major === oldest[0] && minor < oldest[1])) return undefined;
  // PostgreSQL's other programs sit beside the real file. A Python virtual environment is lost with its link.
  return name === "postgres" ? realpath(file) : path.resolve(file);
}

/** Variables that make `cdktf` and Terraform use a usable binary and the cached providers. */
export async function terraformEnv(
  options: { binary?: "terraform" | "tofu"; log?: Log; moreProviders?: readonly ProviderRelease[] } = {},
): Promise<Record<string, string>> {
  const { binary = "terraform", log = silent, moreProviders = [] } = options;
  const providers = [...MIRRORED_PROVIDERS, ...moreProviders];
  const name = `providers-${providers.map(({ version }) => version).join("-")}`;
  const mirror = await cachedFolder(name, (folder) => fillMirror(folder, providers, log));
  return {
    TF_CLI_CONFIG_FILE: path.join(mirror, "terraform.rc"),
    TERRAFORM_BINARY_NAME: await ensureTool(binary, log),
    CHECKPOINT_DISABLE: "1",
    DISABLE_VERSION_CHECK: "1",
  };
}

async function fillMirror(mirror: string, providers: readonly ProviderRelease[], log: Log): Promise<void> {
  for (const { source, version } of providers) {
    const type = path.basename(source);
    const prefix = await condaPrefix([`terraform-provider-${type}=${version}`], log);
    // conda-forge files every provider under hashicorp/, whoever makes it.
    const installed = path.join(prefix, "plugins", REGISTRIES[0], "hashicorp", type, version);
    for (const platform of await readdir(installed)) {
      for (const registry of REGISTRIES) {
        const target = path.join(mirror, registry, source, version, platform);
        await mkdir(target, { recursive: true });
        for (const file of await readdir(path.join(installed, platform))) {
          await link(path.join(installed, platform, file), path.join(target, file));
        }
      }
    }
  }
  const addresses = REGISTRIES.flatMap((registry) => providers.map(({ source }) => `${registry}/${source}`));
  const mirrored = JSON.stringify([...new Set(addresses)]);
  const settings = `provider_installation {
  filesystem_mirror {
    path    = ${JSON.stringify(mirror)}
    include = ${mirrored}
  }
  direct {
    exclude = ${mirrored}
  }
}
`;
  await writeFile(path.join(mirror, "terraform.rc"), settings);
}
