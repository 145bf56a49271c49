import { randomBytes } from "node:crypto";
import { createWriteStream } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import getPort from "get-port";
import type { Log } from "../../base/log";
import { LOOPBACK } from "../../base/loopback";
import { startProcess, type TetheredProcess } from "../../base/processes";
import { UserError } from "../../base/user-error";
import type { ClusterFolder } from "../folder";
import { ensureTool } from "../tools";
import { type Certificates, makeCertificates } from "./certificates";

const START_TIMEOUT_MS = 120_000;
const CONTEXT = "cdktf-fission-local";

/** Socket files in the scratch folder, which only its owner can enter. etcd wants the shape of host and port. */
const ETCD_CLIENT_URL = "unix://etcd-client:0";
const ETCD_PEER_URL = "unix://etcd-peer:0";

const CONTROLLERS = [
  "garbagecollector",
  "namespace",
  "serviceaccount",
  "serviceaccount-token",
  "job",
  "ttl-after-finished",
];

type Component = "etcd" | "kube-apiserver" | "kube-controller-manager";

/** The real etcd, kube-apiserver and kube-controller-manager. */
export class ControlPlane {
  readonly kubeconfigPath: string;
  private readonly processes = new Map<Component, TetheredProcess>();
  private failure?: UserError;
  private state: "starting" | "running" | "stopping" = "starting";

  private constructor(
    private readonly folder: ClusterFolder,
    readonly certificates: Certificates,
    readonly port: number,
    private readonly token: string,
    private readonly log: Log,
  ) {
    this.kubeconfigPath = path.join(folder.directory, "kubeconfig");
  }

  /** Makes new credentials and picks a port. Nothing runs yet. */
  static async prepare(folder: ClusterFolder, log: Log): Promise<ControlPlane> {
    const [certificates, port] = await Promise.all([makeCertificates(), getPort({ host: LOOPBACK })]);
    const plane = new ControlPlane(folder, certificates, port, randomBytes(32).toString("hex"), log);
    await plane.writeCredentials();
    return plane;
  }

  async startApiServer(): Promise<void> {
    await Promise.all([ensureTool("etcd", this.log), ensureTool("kube-apiserver", this.log)]);
    await this.start("etcd", {
      "data-dir": path.join(this.folder.directory, "etcd"),
      "listen-client-urls": ETCD_CLIENT_URL,
      "advertise-client-urls": ETCD_CLIENT_URL,
      "listen-peer-urls": ETCD_PEER_URL,
      "initial-advertise-peer-urls": ETCD_PEER_URL,
      "initial-cluster": `default=${ETCD_PEER_URL}`,
      // A lone member need not wait a second to elect itself. Faster heartbeats would keep a core busy.
      "election-timeout": 500,
    });
    await this.start("kube-apiserver", {
      "etcd-servers": ETCD_CLIENT_URL,
      "bind-address": LOOPBACK,
      "advertise-address": LOOPBACK,
      "secure-port": this.port,
      "endpoint-reconciler-type": "none",
      "service-cluster-ip-range": "10.96.0.0/16",
      "tls-cert-file": "server.crt",
      "tls-private-key-file": "server.key",
      "token-auth-file": "tokens.csv",
      "anonymous-auth": false,
      "authorization-mode": "RBAC",
      "service-account-issuer": "https://kubernetes.default.svc",
      "service-account-key-file": "server.crt",
      "service-account-signing-key-file": "server.key",
      "kubelet-certificate-authority": "ca.crt",
      "kubelet-client-certificate": "server.crt",
      "kubelet-client-key": "server.key",
      "kubelet-preferred-address-types": "InternalIP",
      "enable-priority-and-fairness": false,
      profiling: false,
      // With it, a watch needs progress reports that etcd 3.4.16 cannot give on request, and ends in an error.
      "feature-gates": "WatchList=false",
    });
  }

  /** Call this once the CRDs exist: the garbage collector looks for new kinds only every 30 s. */
  startControllerManager(): Promise<void> {
    return this.start("kube-controller-manager", {
      kubeconfig: this.kubeconfigPath,
      controllers: CONTROLLERS.join(","),
      "root-ca-file": "ca.crt",
      "service-account-private-key-file": "server.key",
      "leader-elect": false,
      "secure-port": 0,
      "kube-api-qps": 200,
      "kube-api-burst": 400,
    });
  }

  /** Repeats `attempt` until it succeeds. Gives up at once if a component has died. */
  async until(what: string, attempt: () => Promise<unknown>): Promise<void> {
    const deadline = Date.now() + START_TIMEOUT_MS;
    for (;;) {
      try {
        await attempt();
        return;
      } catch (cause) {
        if (this.failure) throw this.failure;
        if (Date.now() > deadline) {
          throw new UserError(`Timed out waiting for ${what}. See the logs in ${this.folder.directory}.`, { cause });
        }
        await sleep(50);
      }
    }
  }

  /** From now on nobody waits in `until`, so a component's death is logged. */
  markRunning(): void {
    this.state = "running";
  }

  async stop(): Promise<void> {
    this.state = "stopping";
    // Only etcd has state to save. The others take many seconds to stop politely.
    await this.processes.get("kube-controller-manager")?.stop();
    await this.processes.get("kube-apiserver")?.stop();
    await this.processes.get("etcd")?.stop(5000);
    await rm(this.kubeconfigPath, { force: true });
  }

  private async start(name: Component, flags: Record<string, string | number | boolean>): Promise<void> {
    const command = await ensureTool(name, this.log);
    const logPath = path.join(this.folder.directory, `${name}.log`);
    const logFile = createWriteStream(logPath, { mode: 0o600 });
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    const started = startProcess(command, args, {
      cwd: this.folder.scratch,
      // These processes are short-lived and small, so trade memory for start-up time.
      env: { GOGC: "300" },
      onLine: (line) => logFile.write(`${line}\n`),
    });
    this.processes.set(name, started);
    void started.exited.then((code) => {
      logFile.end();
      this.failure ??= new UserError(`${name} exited with code ${code}. Its log is ${logPath}.`);
      if (this.state === "running") this.log(this.failure.message);
    });
  }

  private async writeCredentials(): Promise<void> {
    const { ca, cert, key } = this.certificates;
    const cluster = {
      server: `https://${LOOPBACK}:${this.port}`,
      "certificate-authority-data": Buffer.from(ca).toString("base64"),
    };
    const kubeconfig = {
      apiVersion: "v1",
      kind: "Config",
      clusters: [{ name: CONTEXT, cluster }],
      users: [{ name: CONTEXT, user: { token: this.token } }],
      contexts: [{ name: CONTEXT, context: { cluster: CONTEXT, user: CONTEXT } }],
      "current-context": CONTEXT,
    };
    const files = {
      "ca.crt": ca,
      "server.crt": cert,
      "server.key": key,
      "tokens.csv": `${this.token},admin,admin,system:masters\n`,
      [this.kubeconfigPath]: JSON.stringify(kubeconfig, null, 2),
    };
    for (const [file, content] of Object.entries(files)) {
      await writeFile(path.resolve(this.folder.scratch, file), content, { mode: 0o600 });
    }
  }
}
