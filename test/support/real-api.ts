import { text } from "node:stream/consumers";
import type { Cluster } from "../../src/cluster/client";
import { send } from "../../src/cluster/http";
import { Api, ApiError } from "../../src/local/control-plane/api";

/** The local cluster's client, with a kubeconfig's credentials. It remembers what it creates. */
export class RealApi extends Api {
  private readonly created: string[] = [];

  constructor(private readonly cluster: Cluster) {
    super(cluster.api.url, "", "");
  }

  override async request<T>(method: string, path: string, body?: unknown, type = "application/json"): Promise<T> {
    const options = await this.cluster.api.connectionOptions();
    const headers = { ...options.headers, "content-type": type };
    const request = { ...options, method, headers, body: JSON.stringify(body), timeout: 60_000 };
    const response = await send(this.server + path, request);
    const raw = await text(response);
    if (response.statusCode! >= 300) throw new ApiError(response.statusCode!, raw);
    const answer = JSON.parse(raw);
    if (response.statusCode === 201 && answer.metadata?.uid && !path.includes("dryRun")) {
      this.created.push(method === "POST" ? `${path}/${answer.metadata.name}` : path.split("?")[0]);
    }
    return answer;
  }

  async removeCreated(): Promise<void> {
    for (const path of this.created.splice(0).reverse()) {
      await this.request("DELETE", path).catch((error) => (error.code === 404 ? undefined : Promise.reject(error)));
    }
  }
}
