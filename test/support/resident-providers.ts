/**
 * Terraform providers that stay up from one command to the next. More than half of a small plan goes into hashing
 * the provider, starting it three times, and its parsing of the cluster's OpenAPI.
 */
import fs from "node:fs";
import path from "node:path";
import { startProcess, type TetheredProcess } from "../../src/base/processes";
import { MIRRORED_PROVIDERS, terraformEnv } from "../../src/local/tools";
import { folder } from "./files";
import { cleanEnv } from "./terraform";

const processes: TetheredProcess[] = [];
const addresses = new Map<string, Promise<unknown>>();

async function binaryOf(source: string): Promise<string> {
  const { version } = MIRRORED_PROVIDERS.find((provider) => provider.source === source)!;
  const mirror = path.dirname((await terraformEnv()).TF_CLI_CONFIG_FILE!);
  const release = path.join(mirror, "registry.terraform.io", source, version);
  const entries = fs.readdirSync(release, { recursive: true, encoding: "utf8" });
  return path.join(
    release,
    entries.find((entry) => entry.includes("terraform-provider-"))!,
  );
}

async function startProvider(source: string): Promise<unknown> {
  const binary = await binaryOf(source);
  // The kubectl provider caches API discovery under the home folder, and a killed provider leaves its socket.
  const own = folder();
  const env = cleanEnv({ HOME: own, PLUGIN_UNIX_SOCKET_DIR: own, TF_LOG_SDK: "off" });
  return new Promise((resolve, reject) => {
    const onLine = (line: string): void => {
      const [, settings] = /TF_REATTACH_PROVIDERS='(.*)'/.exec(line) ?? [];
      if (settings) resolve(Object.values(JSON.parse(settings))[0]);
    };
    const started = startProcess(binary, ["-debug"], { env, onLine });
    processes.push(started);
    void started.exited.then((code) => reject(new Error(`The provider ${source} exited with ${code}.`)));
  });
}

/** The variable that sends Terraform to them. A provider keeps its first credentials, so each kubeconfig has its own. */
export async function residentProviders(kubeconfigPath: string): Promise<Record<string, string>> {
  const entries = ["hashicorp/kubernetes", "alekc/kubectl"].map(async (source) => {
    const key = `${source} ${kubeconfigPath}`;
    if (!addresses.has(key)) addresses.set(key, startProvider(source));
    return [source, await addresses.get(key)];
  });
  return { TF_REATTACH_PROVIDERS: JSON.stringify(Object.fromEntries(await Promise.all(entries))) };
}

export async function stopResidentProviders(): Promise<void> {
  addresses.clear();
  await Promise.all(processes.splice(0).map((started) => started.stop()));
}
