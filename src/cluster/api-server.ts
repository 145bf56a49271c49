import type { IncomingMessage } from "node:http";
import type { RequestOptions } from "node:https";
import { text } from "node:stream/consumers";
import type { KubeConfig, V1Status } from "@kubernetes/client-node";
import { UserError } from "../user-error";
import { ClusterError, messageOf } from "./errors";
import { send } from "./http";

export const DEFAULT_TIMEOUT_MS = 20_000;

/** A credential plugin may wait for a login in the browser. */
const CREDENTIAL_TIMEOUT_MS = 120_000;

export interface ApiRequest {
  readonly method?: string;
  readonly path: string;
  readonly query?: Readonly<Record<string, string | number | boolean | undefined>>;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: unknown;
  readonly signal?: AbortSignal;
  /** What the request does, to complete "Cannot …": `list pods in namespace "shop"`. */
  readonly action: string;
}

/**
 * Authenticated requests to a Kubernetes API server. Bodies are plain JSON: the client library's
 * serializer drops fields that its models lack, and its calls have no time-out.
 */
export class ApiServer {
  readonly url: string;

  constructor(
    private readonly config: KubeConfig,
    readonly timeoutMs: number,
  ) {
    const server = config.getCurrentCluster()?.server ?? "";
    if (!/^https?:\/\//.test(server) || !URL.canParse(server)) {
      throw new UserError(
        `Context "${config.currentContext}" names no cluster with a server URL. Repair the kubeconfig.`,
      );
    }
    this.url = server.replace(/\/+$/, "");
  }

  async json<T>(request: ApiRequest): Promise<T> {
    const body = await text(await this.open(request)).catch((error) => Promise.reject(this.unreachable(error)));
    try {
      return JSON.parse(body) as T;
    } catch {
      throw new ClusterError("unreachable", `${this.url} is not a Kubernetes API server. Check the kubeconfig.`);
    }
  }

  /** The body of a successful response, unread. */
  async open(request: ApiRequest): Promise<IncomingMessage> {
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
    const options: RequestOptions = {};
    try {
      await new Promise((resolve, reject) => {
        const timer = setTimeout(() => reject(new Error("the credential plugin hangs")), CREDENTIAL_TIMEOUT_MS);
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
    return this.config.getCurrentCluster()?.proxyUrl ? options : { ...options, agent: undefined };
  }

  unreachable(error: unknown): ClusterError {
    return new ClusterError(
      "unreachable",
      `Cannot reach the cluster at ${this.url}: ${messageOf(error)}. Check that it is running and that context "${this.config.currentContext}" is the one you mean.`,
    );
  }

  /** The error for a response that is not a success. */
  async refusal(response: IncomingMessage, action: string): Promise<ClusterError> {
    const status = parseStatus(await text(response).catch(() => ""));
    const detail = status.message ?? `HTTP ${response.statusCode}`;
    switch (response.statusCode) {
      case 401:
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
      default:
        return new ClusterError("refused", `Cannot ${action}: ${detail}`);
    }
  }
}

function parseStatus(body: string): V1Status {
  try {
    return (JSON.parse(body) as V1Status | null) ?? {};
  } catch {
    return {};
  }
}
