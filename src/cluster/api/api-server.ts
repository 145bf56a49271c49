import type { IncomingMessage } from "node:http";
import type { RequestOptions } from "node:https";
import { text } from "node:stream/consumers";
import type { KubeConfig, V1Status } from "@kubernetes/client-node";
import pLimit from "p-limit";
import { messageOf, UserError } from "../../base/user-error";
import { CredentialPlugin, type PluginConfig } from "./credential-plugin";
import { ClusterError } from "./errors";
import { send } from "./http";
import { withOverrides } from "./kubeconfig";
import { proxyFromEnvironment } from "./proxy";
import { type RetryOptions, TransientError, withRetries } from "./retry";

export const DEFAULT_TIMEOUT_MS = 20_000;

/** For the client library's own ways to a credential, such as an OIDC refresh. */
const CREDENTIAL_TIMEOUT_MS = 120_000;

/** Each takes a connection. Streams, which may last, do not count. */
const REQUESTS_AT_ONCE = 16;

const BROKEN_CONNECTION = ["ECONNRESET", "EPIPE"];
const TRANSIENT_STATUSES = [429, 500, 502, 503, 504];

export interface ApiRequest {
  readonly method?: string;
  readonly path: string;
  readonly query?: Readonly<Record<string, string | number | boolean | undefined>>;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: unknown;
  readonly signal?: AbortSignal;
  /** Whether it may be sent again when its outcome is unknown. @default true, but for a POST or a JSON patch */
  readonly isIdempotent?: boolean;
  /** What the request does, to complete "Cannot …": `list pods in namespace "shop"`. */
  readonly action: string;
}

/**
 * Authenticated requests to a Kubernetes API server. Bodies are plain JSON: the client library's
 * serializer drops fields that its models lack, and its calls have no time-out.
 */
export class ApiServer {
  readonly url: string;
  private readonly config: KubeConfig;
  private readonly proxyUrl: string | undefined;
  private readonly plugin: CredentialPlugin | undefined;
  private readonly inTurn = pLimit(REQUESTS_AT_ONCE);

  constructor(
    config: KubeConfig,
    readonly timeoutMs: number,
  ) {
    const cluster = config.getCurrentCluster();
    const server = cluster?.server ?? "";
    if (!cluster || !/^https?:\/\//.test(server) || !URL.canParse(server)) {
      throw new UserError(
        `Context "${config.currentContext}" names no cluster with a server URL. Repair the kubeconfig.`,
      );
    }
    this.url = server.replace(/\/+$/, "");
    // With socks5, Go leaves the server's name for the proxy to resolve.
    this.proxyUrl = (cluster.proxyUrl || proxyFromEnvironment(server, process.env))?.replace(/^socks5:/, "socks5h:");
    const user = config.getCurrentUser();
    this.plugin = user?.exec && !user.token ? new CredentialPlugin(user.exec as PluginConfig, cluster) : undefined;
    this.config = withOverrides(config, { proxyUrl: this.proxyUrl }, { exec: undefined });
  }

  async json<T>(request: ApiRequest): Promise<T> {
    const read = async (): Promise<string> =>
      text(await this.openOnce(request)).catch((error) => Promise.reject(this.unreachable(error)));
    const body = await withRetries(() => this.inTurn(read), retryOptionsOf(request));
    try {
      return JSON.parse(body) as T;
    } catch {
      throw new ClusterError("unreachable", `${this.url} is not a Kubernetes API server. Check the kubeconfig.`);
    }
  }

  /** The body of a successful response, unread. */
  async open(request: ApiRequest): Promise<IncomingMessage> {
    return withRetries(() => this.openOnce(request), retryOptionsOf(request));
  }

  private async openOnce(request: ApiRequest): Promise<IncomingMessage> {
    const options = await this.connectionOptions();
    const query = Object.entries(request.query ?? {}).filter(([, value]) => value !== undefined);
    const search = new URLSearchParams(query.map(([key, value]): [string, string] => [key, String(value)]));
    const response = await send(`${this.url}${request.path}?${search.toString()}`, {
      ...options,
      method: request.method,
      headers: { "content-type": "application/json", ...options.headers, ...request.headers },
      body: request.body === undefined ? undefined : JSON.stringify(request.body),
      timeout: this.timeoutMs,
      signal: request.signal,
    }).catch((error) => Promise.reject(this.unreachable(error)));
    if (response.statusCode! >= 300) throw await this.refusal(response, request.action);
    return response;
  }

  /** TLS settings and credentials for one connection. Ask each time: credentials expire. */
  async connectionOptions(): Promise<RequestOptions> {
    // The time-out is for an HTTP proxy's answer. The SOCKS agent has its own, and would end idle streams with this.
    const options: RequestOptions = this.proxyUrl?.startsWith("http") ? { timeout: this.timeoutMs } : {};
    try {
      Object.assign(options, await this.plugin?.requestOptions());
      await new Promise((resolve, reject) => {
        const timer = setTimeout(() => reject(new Error("its provider hangs")), CREDENTIAL_TIMEOUT_MS);
        void this.config
          .applyToHTTPSOptions(options)
          .then(resolve, reject)
          .finally(() => clearTimeout(timer));
      });
    } catch (error) {
      throw new ClusterError(
        "unauthorized",
        `Cannot get a credential for context "${this.config.currentContext}": ${messageOf(error).trim()}. Log in again or repair the kubeconfig.`,
      );
    }
    // The library makes an agent for each request; Node's own keeps connections open.
    return this.proxyUrl ? options : { ...options, agent: undefined };
  }

  unreachable(error: unknown): ClusterError {
    // Without the proxy's password.
    const proxy = this.proxyUrl ? ` through the proxy ${this.proxyUrl.replace(/(?<=\/\/).*@/, "")}` : "";
    const message = `Cannot reach the cluster at ${this.url}${proxy}: ${messageOf(error)}. Check that it is running and that context "${this.config.currentContext}" is the one you mean.`;
    const isBroken = BROKEN_CONNECTION.includes((error as NodeJS.ErrnoException | undefined)?.code ?? "");
    return isBroken ? new TransientError("unreachable", message) : new ClusterError("unreachable", message);
  }

  /** The error for a response that is not a success. */
  async refusal(response: IncomingMessage, action: string): Promise<ClusterError> {
    const status = parseStatus(await text(response).catch(() => ""));
    const detail = status.message ?? `HTTP ${response.statusCode}`;
    if (TRANSIENT_STATUSES.includes(response.statusCode!)) {
      const setback = { isThrottled: response.statusCode === 429, retryAfter: response.headers["retry-after"] };
      return new TransientError("refused", `Cannot ${action}: ${detail}`, setback);
    }
    switch (response.statusCode) {
      case 401:
        this.plugin?.forget();
        return new ClusterError(
          "unauthorized",
          `The cluster at ${this.url} rejected the credential of context "${this.config.currentContext}"; it may have expired. Log in again.`,
        );
      case 403: {
        // Admission control answers 403 too, and its message is the only clue.
        const user = /User "(.*?)" cannot/.exec(detail)?.[1];
        if (!user) return new ClusterError("forbidden", `Cannot ${action}: ${detail}`);
        return new ClusterError(
          "forbidden",
          `User "${user}" has no permission to ${action}. Ask for it; \`cdktf-fission doctor\` lists what is missing.`,
        );
      }
      case 404:
        // A missing object is named in the reply; a missing kind is not.
        if (!status.details?.name && action.includes(".fission.io")) {
          return new ClusterError(
            "no-fission",
            `Cannot ${action}: the cluster at ${this.url} lacks Fission's CRDs. Install Fission or choose another --context.`,
          );
        }
        return new ClusterError("not-found", `Cannot ${action}: ${detail}.`);
      case 409:
        return new ClusterError("conflict", `Cannot ${action}: ${detail}.`);
      case 422:
        return new ClusterError("invalid", `Cannot ${action}: ${detail}`);
      default:
        return new ClusterError("refused", `Cannot ${action}: ${detail}`);
    }
  }
}

function retryOptionsOf({ method, headers, isIdempotent, signal }: ApiRequest): RetryOptions {
  const mayAdd = method === "POST" || headers?.["content-type"] === "application/json-patch+json";
  return { isIdempotent: isIdempotent ?? !mayAdd, signal };
}

function parseStatus(body: string): V1Status {
  try {
    return (JSON.parse(body) as V1Status | null) ?? {};
  } catch {
    return {};
  }
}
