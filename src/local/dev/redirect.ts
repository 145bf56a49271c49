/** Rewrites a synthesized stack so that applying it reaches the local cluster and local state, and nothing else. */
import { UserError } from "../../base/user-error";
import { type BlockJson, CROSS_STACK_PREFIX, entriesOf, type TerraformConfig } from "../../contracts/terraform-config";
import type { Stack } from "../../deploy/synth";
import { MIRRORED_PROVIDERS } from "../tools";

/** Variables by which Terraform, a provider or the library's steps could find another cluster or backend. */
const AMBIENT_SETTINGS = /^(KUBE|TF_|HELM_|FISSION_STORAGESVC_URL$|SYNTH_HCL_OUTPUT$|CDKTF_TARGET_STACK_ID$)/;

/** By provider type: the only settings that it keeps. */
const CONNECTIONS: Readonly<Record<string, (config_path: string) => BlockJson>> = {
  kubernetes: (config_path) => ({ config_path }),
  kubectl: (config_path) => ({ config_path, load_config_file: true }),
  helm: (config_path) => ({ kubernetes: { config_path } }),
};

const ALWAYS_ALLOWED = ["kubernetes", "kubectl", "terraform_data"];

export interface Redirection {
  readonly kubeconfigPath: string;
  readonly stackNames: readonly string[];
  readonly stateFileOf: (stack: string) => string;
  /** Provider types, or `module`, `provisioner` or `terraform_remote_state`, that the user has agreed to apply. */
  readonly allowed: readonly string[];
}

export function withoutAmbientSettings(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !AMBIENT_SETTINGS.test(name)));
}

/** Throws if the stack has something that could act outside the local cluster. */
export function redirect(
  { name: stack, config: original, description }: Stack,
  redirection: Redirection,
): TerraformConfig {
  // Whatever is not named here is dropped: `import`, `removed` and `check` blocks, and the backend.
  const { terraform, resource, data, ephemeral, module, variable, locals, output, moved } = structuredClone(original);
  const config: TerraformConfig = { resource, data, ephemeral, module, variable, locals, output, moved };
  const required = terraform?.required_providers ?? {};
  const typeOf = (provider: string): string =>
    (required[provider]?.source ?? provider).split("/").at(-1)!.toLowerCase();
  const steps = new Set(description.steps.map(({ address }) => address));
  const allowed = [...ALWAYS_ALLOWED, ...redirection.allowed];

  const needs = Object.keys(module ?? {}).map((name) => ({ permission: "module", what: `module.${name}` }));
  const providers = new Set([...Object.keys(required), ...Object.keys(original.provider ?? {})]);
  for (const [prefix, blocks] of [
    ["", resource],
    ["data.", data],
    ["ephemeral.", ephemeral],
  ] as const) {
    for (const { type, name, block } of entriesOf(blocks)) {
      const what = `${prefix}${type}.${name}`;
      if (type === "terraform_remote_state" && redirectRemoteState(name, block, redirection)) continue;
      const provider = typeof block.provider === "string" ? block.provider.split(".")[0]! : type.split("_")[0]!;
      if (provider !== "terraform") providers.add(provider);
      needs.push({ permission: provider === "terraform" ? type : typeOf(provider), what });
      const libraryProvisioners = steps.has(what) && redirectStep(block, redirection) ? 1 : 0;
      if (provisionersOf(block).length > libraryProvisioners)
        needs.push({ permission: "provisioner", what: `the provisioner of ${what}` });
    }
  }
  const refused = needs.filter(({ permission }) => !allowed.includes(permission));
  if (refused.length > 0) {
    const permissions = [...new Set(refused.map(({ permission }) => permission))];
    throw new UserError(
      `Stack ${stack} could act outside the local cluster through ${refused.map(({ what }) => what).join(", ")}. To apply these for real, pass --allow ${permissions.join(",")}.`,
    );
  }

  const kept = [...providers].filter((provider) => allowed.includes(typeOf(provider)));
  const settingsOf = (provider: string): BlockJson[] => {
    const declared = [original.provider?.[provider] ?? []].flat();
    const connection = CONNECTIONS[typeOf(provider)]?.(redirection.kubeconfigPath);
    // The default configuration too, which Terraform would otherwise imply.
    const aliases = new Set([undefined, ...declared.map(({ alias }) => alias)]);
    return connection ? [...aliases].map((alias) => ({ alias, ...connection })) : declared;
  };
  return {
    ...config,
    terraform: {
      backend: { local: { path: redirection.stateFileOf(stack) } },
      required_providers: Object.fromEntries(kept.map((name) => [name, cachedRelease(name, required[name])])),
    },
    provider: kept.length > 0 ? Object.fromEntries(kept.map((name) => [name, settingsOf(name)])) : undefined,
  };
}

/** The cache has one release of each major version, and that serves whichever the stack asks for. */
function cachedRelease(name: string, wanted: { source?: string; version?: string } = {}): typeof wanted {
  const source = wanted.source ?? `hashicorp/${name}`;
  const releases = MIRRORED_PROVIDERS.filter((release) => source.split("/").slice(-2).join("/") === release.source);
  const major = /\d+/.exec(wanted.version ?? "")?.[0];
  const release = releases.find(({ version }) => version.startsWith(`${major}.`)) ?? releases.at(-1);
  return { ...wanted, source, version: release?.version ?? wanted.version };
}

/** Points a reference to another stack of the app at that stack's local state. False for any other remote state. */
function redirectRemoteState(name: string, block: BlockJson, { stackNames, stateFileOf }: Redirection): boolean {
  const stack = stackNames.find((candidate) => name === CROSS_STACK_PREFIX + candidate);
  if (stack) Object.assign(block, { backend: "local", workspace: undefined, config: { path: stateFileOf(stack) } });
  return stack !== undefined;
}

function provisionersOf(block: BlockJson): BlockJson[] {
  const listed = [block.provisioner ?? []].flat() as BlockJson[];
  // One item may hold several, each under its type.
  return listed.flatMap((item) => Object.values(item).flat() as BlockJson[]);
}

/** Points one of the library's steps at the local cluster. False if the user has replaced its provisioner. */
function redirectStep(block: BlockJson, { kubeconfigPath }: Redirection): boolean {
  const environment = provisionersOf(block)[0]?.environment as BlockJson | undefined;
  if (!environment?.FISSION_CONNECTION) return false;
  environment.FISSION_CONNECTION = JSON.stringify({ config_path: kubeconfigPath });
  return true;
}
