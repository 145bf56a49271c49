/** The ways in which the fault walk breaks a deploy. */
import type { ChildProcess } from "node:child_process";
import fs from "node:fs";
import net from "node:net";
import { onTestFinished } from "vitest";
import { listen } from "../../src/base/loopback";
import { eventually } from "../local/fixture";
import { deployerWith } from "../support/deployer";
import { descendantsOf, isAnyRunning, signalAll } from "../support/process-tree";
import { request } from "../support/requests";
import type { Scenario } from "../support/scenario";
import type { Dice } from "./shape";

export const FAULTS = ["SIGINT", "SIGTERM", "kill -9", "closed pipe", "cut connection", "refused write"] as const;
export type Fault = (typeof FAULTS)[number];

const ADMISSION = "/apis/admissionregistration.k8s.io/v1";
const REFUSED = ["functions", "functions", "environments", "packages", "httptriggers", "secrets"];

/** A deployer of its own, who reaches the cluster through a line that can be cut. */
export class Faults {
  kubeconfigPath!: string;
  private isCut = false;
  private readonly sockets = new Set<net.Socket>();

  constructor(
    private readonly fixture: Scenario,
    private readonly id: string,
  ) {}

  async start(): Promise<this> {
    const rules = [{ apiGroups: ["*"], resources: ["*"], verbs: ["*"] }];
    this.kubeconfigPath = await deployerWith(this.fixture, this.id, [{ kind: "ClusterRole", metadata: {}, rules }]);
    const config = JSON.parse(fs.readFileSync(this.kubeconfigPath, "utf8"));
    const [{ cluster }] = config.clusters;
    const { hostname, port } = new URL(cluster.server);
    const line = await listen(
      net.createServer({ noDelay: true }, (socket) => {
        if (this.isCut) return void socket.resetAndDestroy();
        const upstream = net.connect({ port: Number(port), host: hostname, noDelay: true });
        for (const [from, to] of [
          [socket, upstream],
          [upstream, socket],
        ]) {
          this.sockets.add(from);
          from.on("error", () => {}).on("close", () => (this.sockets.delete(from), to.destroy()));
          from.pipe(to);
        }
      }),
    );
    onTestFinished(() => line.close());
    Object.assign(cluster, { server: `https://127.0.0.1:${line.port}`, "tls-server-name": hostname });
    fs.writeFileSync(this.kubeconfigPath, JSON.stringify(config));
    return this;
  }

  /** Ends once the deploy and all its processes have, and the fault is repaired. */
  async inject(fault: Fault, child: ChildProcess, ended: Promise<unknown>, dice: Dice): Promise<void> {
    const all = [child.pid!, ...descendantsOf(child.pid!)];
    const policy = fault === "refused write" ? await this.refuse(dice.pick(REFUSED)) : undefined;
    // A terminal or a CI runner signals the whole process group.
    if (fault === "SIGINT" || fault === "SIGTERM") signalAll([-child.pid!], fault);
    if (fault === "kill -9") signalAll(all, "SIGKILL");
    if (fault === "closed pipe") child.stdout!.destroy();
    if (fault === "cut connection") this.cut(dice.pick([300, 3000, 15_000]));
    await ended;
    // A Terraform that dies of a signal leaves its providers running.
    if (child.signalCode) signalAll(all, "SIGKILL");
    this.isCut = false;
    await policy?.();
    await eventually(() => {
      if (isAnyRunning(all)) throw new Error(`The deploy has left processes, among ${all.join(", ")}.`);
    }, 400_000);
  }

  private cut(ms: number): void {
    this.isCut = true;
    for (const socket of this.sockets) socket.destroy();
    setTimeout(() => (this.isCut = false), ms).unref();
  }

  /** Returns what lifts the refusal. */
  private async refuse(resource: string): Promise<() => Promise<void>> {
    const { api } = this.fixture;
    const [metadata, kinds] = [{ name: this.id }, ["validatingadmissionpolicies", "validatingadmissionpolicybindings"]];
    const operations = ["CREATE", "UPDATE", "DELETE"];
    // The account shows when the policy is in force, and when it no longer is.
    const resources = [resource, "serviceaccounts"];
    const isOurs = `request.userInfo.username.endsWith(":${this.id}") || request.name == "${this.id}-probe"`;
    await request(api, "POST", `${ADMISSION}/${kinds[0]}`, {
      metadata,
      spec: {
        matchConstraints: { resourceRules: [{ apiGroups: ["*"], apiVersions: ["*"], operations, resources }] },
        validations: [{ expression: `!(${isOurs})`, message: "The walk refuses this write." }],
      },
    });
    await request(api, "POST", `${ADMISSION}/${kinds[1]}`, {
      metadata,
      spec: { policyName: this.id, validationActions: ["Deny"] },
    });
    return async () => {
      for (const kind of kinds) await request(api, "DELETE", `${ADMISSION}/${kind}/${this.id}`);
      const probe = { metadata: { name: `${this.id}-probe`, namespace: "default" } };
      await eventually(() => api.apply("ServiceAccount", probe, { dryRun: true }));
    };
  }
}
