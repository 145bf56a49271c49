/** Runs a kubeconfig's `exec` plugin. The client library would keep its prompts from the user. */
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import type { RequestOptions } from "node:https";
import { isatty } from "node:tty";
import type { Cluster } from "@kubernetes/client-node";

/** A plugin may wait for a login in the browser. */
const TIMEOUT_MS = 120_000;

export interface PluginConfig {
  readonly apiVersion?: string;
  readonly command?: string;
  readonly args?: readonly string[] | null;
  readonly env?: readonly { readonly name: string; readonly value: string }[] | null;
  readonly installHint?: string;
  readonly interactiveMode?: "Never" | "IfAvailable" | "Always";
  readonly provideClusterInfo?: boolean;
}

interface Credential {
  readonly token?: string;
  readonly clientCertificateData?: string;
  readonly clientKeyData?: string;
  readonly expirationTimestamp?: string;
}

export class CredentialPlugin {
  private credential?: Credential;
  /** Shared by requests that start together, so that the user is asked once. */
  private pending?: Promise<Credential>;

  constructor(
    private readonly config: PluginConfig,
    private readonly cluster: Cluster,
  ) {}

  async requestOptions(): Promise<RequestOptions> {
    if (!this.credential || Date.parse(this.credential.expirationTimestamp ?? "") <= Date.now()) {
      this.pending ??= Promise.resolve()
        .then(() => this.run())
        .finally(() => (this.pending = undefined));
      this.credential = await this.pending;
    }
    const { token, clientCertificateData: cert, clientKeyData: key } = this.credential;
    return { cert, key, headers: token ? { Authorization: `Bearer ${token}` } : {} };
  }

  /** Makes the next request run the plugin again. */
  forget(): void {
    this.credential = undefined;
  }

  private run(): Credential {
    const { command, args, env, installHint, interactiveMode } = this.config;
    if (!command) throw new Error("the credential plugin has no command");
    const failure = (problem: string): Error => new Error(`the credential plugin "${command}" ${problem}`);
    const interactive = interactiveMode !== "Never" && isatty(0);
    if (interactiveMode === "Always" && !interactive) throw failure("needs a terminal");

    const variables = Object.fromEntries((env ?? []).map(({ name, value }) => [name, value]));
    // Synchronous, so that no spinner draws over the prompt and nothing else reads the answer.
    const { error, status, signal, stdout } = spawnSync(command, args ?? [], {
      env: { ...process.env, ...variables, KUBERNETES_EXEC_INFO: this.describeRequest(interactive) },
      stdio: [interactive ? "inherit" : "ignore", "pipe", "inherit"],
      encoding: "utf8",
      timeout: TIMEOUT_MS,
      killSignal: "SIGKILL",
    });
    const { code }: Partial<NodeJS.ErrnoException> = error ?? {};
    if (code === "ENOENT") throw failure(`is not installed${installHint ? ` (${installHint.trim()})` : ""}`);
    if (code === "ETIMEDOUT") throw failure(`gave no answer in ${TIMEOUT_MS / 1000} s`);
    if (error) throw failure(`cannot run (${code ?? error.message})`);
    if (status !== 0) throw failure(`ended with ${signal ?? `status ${status}`}`);
    const credential = parseCredential(stdout);
    if (!credential?.token && !credential?.clientCertificateData) throw failure("printed no token or certificate");
    return credential;
  }

  private describeRequest(interactive: boolean): string | undefined {
    const { apiVersion, provideClusterInfo } = this.config;
    const cluster = provideClusterInfo ? describeCluster(this.cluster) : undefined;
    return apiVersion && JSON.stringify({ apiVersion, kind: "ExecCredential", spec: { interactive, cluster } });
  }
}

function describeCluster({ server, caData, caFile, tlsServerName, skipTLSVerify, proxyUrl }: Cluster): object {
  return {
    server,
    "certificate-authority-data": caData ?? (caFile && readFileSync(caFile, "base64")),
    "tls-server-name": tlsServerName,
    "insecure-skip-tls-verify": skipTLSVerify,
    "proxy-url": proxyUrl,
  };
}

/** The parser's own error would quote the output, which may be a credential. */
function parseCredential(output: string): Credential | undefined {
  try {
    return (JSON.parse(output) as { status?: Credential }).status;
  } catch {
    return undefined;
  }
}
