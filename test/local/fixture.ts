/** Fission objects written straight to a local cluster's API server, with no construct in between. */
import { mkdtemp, rm } from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { ZipArchive } from "archiver";
import { afterAll, beforeAll, expect, vi } from "vitest";
import { Runtime } from "../../constructs";
import type { Cluster } from "../../src/cluster/api/client";
import type { Stored } from "../../src/cluster/api/objects";
import { logOf } from "../../src/cluster/pods";
import { type LocalCluster, type LocalClusterOptions, startLocalCluster } from "../../src/local/cluster";
import { withoutDescriptions } from "../support/crds";

export type Files = Record<string, string | Buffer | { link: string } | { script: string }>;

export async function zipOf(files: Files): Promise<Buffer> {
  const archive = new ZipArchive();
  for (const [name, file] of Object.entries(files)) {
    if (typeof file === "string" || Buffer.isBuffer(file)) archive.append(file, { name });
    else if ("link" in file) archive.symlink(name, file.link);
    else archive.append(file.script, { name, mode: 0o755 });
  }
  return (await Promise.all([buffer(archive), archive.finalize()]))[0];
}

export async function literal(files: Files): Promise<{ type: "literal"; literal: string }> {
  return { type: "literal", literal: (await zipOf(files)).toString("base64") };
}

export function eventually<T>(check: () => T | Promise<T>, timeout = 60_000): Promise<T> {
  return vi.waitFor(check, { timeout, interval: 50 });
}

export function temporaryDirectory(): Promise<string> {
  return mkdtemp(path.join(os.tmpdir(), "cdktf-fission-test-"));
}

export const ref = (name: string, namespace = "default"): { name: string; namespace: string } => ({ name, namespace });

export interface Deployment {
  readonly runtime?: string;
  readonly files?: Files;
  /** Whether the files are a source for the builder. */
  readonly build?: boolean;
  readonly entrypoint?: string;
  readonly namespace?: string;
  /** These are merged over the specs. */
  readonly environment?: object;
  readonly package?: object;
  readonly fn?: object;
  readonly route?: object;
}

export class Fixture {
  cluster!: LocalCluster;
  directory!: string;
  /** What the cluster and the functions have logged. */
  readonly lines: string[] = [];

  get api(): Cluster {
    return this.cluster.api;
  }

  async start(options: Partial<LocalClusterOptions> = {}): Promise<this> {
    this.directory ??= await temporaryDirectory();
    this.cluster = await startLocalCluster({
      directory: this.directory,
      log: (line) => this.lines.push(line),
      crdsDirectory: process.env.FISSION_CRDS_DIR && withoutDescriptions(process.env.FISSION_CRDS_DIR),
      ...options,
    });
    this.cluster.onFunctionLog((entry) => this.lines.push(`${entry.function}: ${entry.line}`));
    return this;
  }

  async stop(): Promise<void> {
    await this.cluster?.stop();
    await rm(this.directory, { recursive: true, force: true });
  }

  /** Creates an Environment, a Package, a Function and a route at `/<name>`, all called `name`. */
  async deploy(name: string, deployment: Deployment): Promise<void> {
    const { runtime = "node", files = {}, build, entrypoint = "", namespace = "default" } = deployment;
    const metadata = ref(name, namespace);
    const { image, builderImage } =
      runtime === "node"
        ? Runtime.NODE
        : { image: `ghcr.io/fission/${runtime}-env:1`, builderImage: `ghcr.io/fission/${runtime}-builder:1` };
    const builder = build ? { image: builderImage, command: "build" } : undefined;
    const environment = deployment.environment as { runtime?: object } | undefined;
    await this.api.apply("Environment", {
      metadata,
      spec: {
        version: 3,
        poolsize: 1,
        terminationGracePeriod: 60,
        builder,
        ...environment,
        runtime: { image, ...environment?.runtime },
      },
    });
    const archive = { [build ? "source" : "deployment"]: await literal(files) };
    await this.api.apply("Package", { metadata, spec: { environment: metadata, ...archive, ...deployment.package } });
    await this.api.apply("Function", {
      metadata,
      spec: {
        environment: metadata,
        package: { packageref: metadata, functionName: entrypoint },
        InvokeStrategy: { StrategyType: "execution", ExecutionStrategy: { ExecutorType: "poolmgr" } },
        ...deployment.fn,
      },
    });
    await this.route(
      name,
      { relativeurl: `/${name}`, functionref: { type: "name", name }, ...deployment.route },
      namespace,
    );
  }

  /** Like `deploy`, and waits until the Package is settled and the router has seen the route. */
  async serve(name: string, deployment: Deployment): Promise<void> {
    await this.deploy(name, deployment);
    await this.built(name, deployment.namespace);
    await this.settle();
  }

  async route(name: string, spec: object, namespace = "default"): Promise<void> {
    const defaults = {
      relativeurl: "",
      methods: ["GET", "POST", "PATCH"],
      functionref: { type: "name" as const, name },
    };
    await this.api.apply("HTTPTrigger", { metadata: ref(name, namespace), spec: { ...defaults, ...spec } });
  }

  /** The Package's status once its build has ended. */
  built(name: string, namespace?: string): Promise<any> {
    return eventually(async () => {
      const status = (await this.api.get("Package", ref(name, namespace)))?.status;
      if (!["none", "succeeded", "failed"].includes(status?.buildstatus ?? "")) throw new Error(`${name} is not built`);
      return status;
    }, 200_000);
  }

  /** Waits until the stand-ins have seen every write so far. */
  settle(): Promise<void> {
    const versions = (objects: { metadata: { resourceVersion: string } }[]) =>
      objects.map(({ metadata }) => metadata.resourceVersion).sort();
    return eventually(async () => {
      for (const kind of ["Environment", "Package", "Function", "HTTPTrigger", "Secret", "ConfigMap"] as const) {
        expect(versions(await this.api.list(kind))).toEqual(versions(this.cluster.store.list(kind)));
      }
    });
  }

  /** The pods, not on their way out, of the functions whose names start with `prefix`. */
  async podsOf(prefix: string): Promise<Stored<"Pod">[]> {
    const pods = await this.api.list("Pod", { namespace: "default" });
    return pods.filter(
      ({ metadata }) => metadata.labels?.functionName?.startsWith(prefix) && !metadata.deletionTimestamp,
    );
  }

  /** What those pods' runtimes have printed. */
  async logOf(prefix: string): Promise<string> {
    const logs = (await this.podsOf(prefix)).map((pod) => logOf(this.api, pod));
    return (await Promise.all(logs)).join("\n");
  }

  fetch(route: string, init?: RequestInit): Promise<Response> {
    return fetch(this.cluster.routerUrl + route, init);
  }

  async text(route: string, init?: RequestInit): Promise<string> {
    return (await this.fetch(route, init)).text();
  }

  async status(route: string, init?: RequestInit): Promise<number> {
    const response = await this.fetch(route, init);
    await response.arrayBuffer();
    return response.status;
  }
}

/** One cluster for the tests of a file. */
export function useCluster(options: Partial<LocalClusterOptions> = {}): Fixture {
  const fixture = new Fixture();
  beforeAll(async () => void (await fixture.start(options)));
  afterAll(() => fixture.stop());
  return fixture;
}

/** A Node function that answers with the value of `expression`, which can use `request`. */
export function answering(expression: string): Files {
  return { "main.js": `module.exports = async ({ request }) => ({ status: 200, body: ${expression} });` };
}
