/** The Fission that the end-to-end scenarios run on: a local cluster, or under `npm run test:cluster` a real one. */
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, afterEach, beforeAll, inject } from "vitest";
import { connect } from "../../src/cluster/api/client";
import { type Forward, forward } from "../../src/cluster/api/port-forward";
import { ROUTER_IDLE_MS } from "../../src/fission/components/services";
import { Release } from "../../src/fission/releases";
import type { LocalCluster, LocalClusterOptions } from "../../src/local/cluster";
import { AT_ONCE } from "../../src/local/control-plane/objects";
import { terraformEnv } from "../../src/local/tools";
import { Fixture } from "../local/fixture";
import { APPLIER, Project, type ProjectOptions } from "./project";
import { noteCreations } from "./requests";
import { borrowCluster } from "./shared-clusters";

export const REAL = inject("realFission");

export class Scenario extends Fixture {
  protected readonly projects: Project[] = [];

  constructor(readonly version: string) {
    super();
  }

  /** Whether a FissionTenant makes Fission serve a namespace. */
  get hasTenants(): boolean {
    return Release.of(this.version).has("tenant") && REAL?.tenancy !== "static";
  }

  /** A stack whose id, and so the start of its objects' names, no other test has. */
  project(word: string, options: ProjectOptions = {}, id = `${word}-${randomBytes(2).toString("hex")}`): Project {
    const defaults = { applier: APPLIER, fissionVersion: this.version, hasResidentProviders: true };
    const project = new Project(this.cluster, id, { ...defaults, ...options });
    this.projects.push(project);
    return project;
  }

  /** Ends at once every pod, idle ones too, of the stack `id`. */
  async restartPodsOf(id: string): Promise<void> {
    for (const { metadata } of await this.api.list("Pod", { namespace: "default" })) {
      const { environmentName, functionName, envName } = metadata.labels ?? {};
      if ([environmentName, functionName, envName].some((name) => name?.startsWith(id)))
        await this.api.delete("Pod", metadata, AT_ONCE);
    }
    await this.settle();
  }

  /** Makes no call for longer than the router keeps a connection open. */
  idle(): Promise<void> {
    return sleep(ROUTER_IDLE_MS + 2000);
  }
}

class RealScenario extends Scenario {
  private router!: Forward;
  private removeCreated!: () => Promise<void>;

  async connect(kubeconfigPath: string): Promise<void> {
    const cluster = connect({ kubeconfig: kubeconfigPath });
    this.router = await forward(cluster, { namespace: "fission", labelSelector: "svc=router", port: 8888 });
    const [api, env] = [connect({ kubeconfig: kubeconfigPath, timeoutMs: 60_000 }), await terraformEnv()];
    this.removeCreated = noteCreations(api);
    this.cluster = { kubeconfigPath, routerUrl: this.router.url, env, api } as unknown as LocalCluster;
  }

  /** Nothing tells when Fission has seen a write. */
  override settle(): Promise<void> {
    return sleep(1000);
  }

  async removeWhatWasMade(): Promise<void> {
    const projects = this.projects.splice(0).reverse();
    for (const project of projects) {
      project.options = { ...project.options, env: undefined };
      if (fs.existsSync(project.statePath) && project.state.resources.length > 0) await project.destroy();
    }
    await this.removeCreated();
    // Fission's pods take six minutes to end.
    for (const { id } of projects) await this.restartPodsOf(id);
  }

  close(): Promise<void> {
    return this.router.close();
  }
}

/** Fission's own CRDs triple the default applier's time. It meets them in the conformance tests, and kubectl in all. */
const CRDS = APPLIER === "kubernetes" ? { crdsDirectory: "" } : {};

/** The options are for the local cluster. A real one is what it is. */
export function useFission(options: Partial<LocalClusterOptions> = {}): Scenario {
  if (!REAL) {
    const local = new Scenario(process.env.TEST_FISSION_VERSION ?? options.fissionVersion ?? Release.DEFAULT.name);
    borrowCluster(local, { ...CRDS, ...options, fissionVersion: local.version });
    return local;
  }
  const scenario = new RealScenario(REAL.version);
  beforeAll(() => scenario.connect(REAL.kubeconfigPath));
  afterAll(() => scenario.close());
  afterEach(() => scenario.removeWhatWasMade());
  return scenario;
}
