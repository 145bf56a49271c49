/** Reads and writes the driver's own record through the API server. */
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { decodeRecord, encodeRecord, type JobRecord } from "./record";
import { type Reply, send } from "./request";
import type { DriverEnvironment } from "./settings";

const TRIES = 10;

export class RecordStore {
  constructor(private readonly environment: DriverEnvironment) {}

  async read(): Promise<{ record: JobRecord; version: string }> {
    const { body } = await this.call("GET");
    const secret = JSON.parse(body) as { data?: Record<string, string>; metadata: { resourceVersion: string } };
    return { record: decodeRecord(secret.data), version: secret.metadata.resourceVersion };
  }

  /** With `version`, fails if anyone has written since that one was read. */
  async write(record: JobRecord, version?: string): Promise<void> {
    await this.call("PATCH", JSON.stringify({ metadata: { resourceVersion: version }, data: encodeRecord(record) }));
  }

  private accountFile(name: string): string {
    const directory = this.environment.SERVICE_ACCOUNT_DIRECTORY ?? "/var/run/secrets/kubernetes.io/serviceaccount";
    return fs.readFileSync(path.join(directory, name), "utf8");
  }

  /** Patient, because a result that cannot be written makes the next deploy run the function again. */
  private async call(method: string, body?: string): Promise<Reply> {
    const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port, RECORD } = this.environment;
    const server = `https://${net.isIPv6(host) ? `[${host}]` : host}:${port}`;
    const url = new URL(`/api/v1/namespaces/${this.accountFile("namespace")}/secrets/${RECORD}`, server);
    for (let tries = 1; ; tries++) {
      // Read each time: the kubelet rotates the token during a long run.
      const headers = {
        authorization: `Bearer ${this.accountFile("token")}`,
        "content-type": "application/merge-patch+json",
      };
      const options = { method, headers, body, ca: this.accountFile("ca.crt"), timeoutSeconds: 15 };
      const reply = await send(url, options).catch((error: Error) => ({
        status: 0,
        body: error.message,
        isCut: false,
      }));
      if (reply.status === 200) return reply;
      if (reply.status === 409 || tries === TRIES) {
        throw new Error(`Cannot ${method} the record ${RECORD}: ${reply.status} ${reply.body}`);
      }
      await sleep(200 * tries);
    }
  }
}
