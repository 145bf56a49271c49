import { setMaxListeners } from "node:events";
import http from "node:http";
import { type Log, silent } from "../base/log";
import { listen } from "../base/loopback";
import { UserError } from "../base/user-error";
import type { Cluster } from "../cluster/api/client";
import { TEST_KEY_VARIABLE } from "../contracts/front-door";
import { kindsOf } from "../fission/kinds";
import { Release } from "../fission/releases";
import type { Context } from "./context";
import { ControlPlane } from "./control-plane/control-plane";
import { generateCrds, readCrds } from "./control-plane/crds";
import type { Store } from "./control-plane/store";
import { openClusterFolder } from "./folder";
import { startWebhook } from "./stand-ins/admission/webhook";
import { installChart } from "./stand-ins/chart";
import { SCALED_OBJECT_CRD } from "./stand-ins/events/scaler";
import type { CodeOverrides } from "./stand-ins/executor/code-overrides";
import type { FunctionLogLine } from "./stand-ins/executor/function-pods";
import { type StandInOptions, startStandIns } from "./stand-ins/stand-ins";
import { TestKey } from "./test-key";
import { terraformEnv } from "./tools";

/** The stand-ins write under the name of Fission's binary, and must not give up on a busy machine. */
const AS_FISSION = { fieldManager: "fission-bundle", timeoutMs: 120_000 };

export interface LocalClusterOptions extends StandInOptions {
  /** Holds what is deployed, from one start to the next. */
  readonly directory: string;
  /** @default that of a stack that names none */
  readonly fissionVersion?: string;
  /**
   * Fission's own CRD files, or a folder with a subfolder of them for each release.
   * @default FISSION_CRDS_DIR, or else CRDs generated from the library's schemas
   */
  readonly crdsDirectory?: string;
  readonly log?: Log;
}

export interface LocalCluster {
  /** Has a cluster-admin token, so only its owner can read it. */
  readonly kubeconfigPath: string;
  readonly routerUrl: string;
  /** For a child process that runs `cdktf` or Terraform against this cluster. */
  readonly env: Readonly<Record<string, string>>;
  readonly api: Cluster;
  /** What the stand-ins have seen of the API server so far. */
  readonly store: Store;
  readonly codeOverrides: CodeOverrides;
  /** Signs the tokens that only this cluster accepts. */
  readonly testKey: TestKey;
  /** Runs the storage service's pruner once. Returns the ids of the archives that it deleted. */
  pruneArchives(): Promise<string[]>;
  /** Reports each line that a function prints, and why one cannot start. Returns a function that unsubscribes. */
  onFunctionLog(listener: (line: FunctionLogLine) => void): () => void;
  stop(): Promise<void>;
}

/**
 * Starts a real Kubernetes control plane, with stand-ins for Fission and for a node. The stand-ins run on this
 * process's event loop, so run Terraform asynchronously.
 */
export async function startLocalCluster(options: LocalClusterOptions): Promise<LocalCluster> {
  const { fissionVersion = Release.DEFAULT.name, crdsDirectory = process.env.FISSION_CRDS_DIR, log = silent } = options;
  const [release, { OLDEST, NEWEST }] = [Release.parse(fissionVersion), Release];
  if (!release || release.isBefore(OLDEST) || NEWEST.isBefore(release)) {
    throw new UserError(
      `The local cluster imitates Fission ${OLDEST.name} to ${NEWEST.name}, not "${fissionVersion}".`,
    );
  }
  // Report a taken port now, not after the control plane has started.
  if (options.routerPort) await (await listen(http.createServer(), options.routerPort)).close();

  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const steps: (() => unknown)[] = [];
  const onStop = (step: () => unknown): void => void steps.push(step);
  let stopped: Promise<void> | undefined;
  const stop = (): Promise<void> =>
    (stopped ??= (async () => {
      stopping.abort();
      while (steps.length > 0) await steps.pop()!();
    })());

  try {
    const folder = await openClusterFolder(options.directory, fissionVersion);
    onStop(() => folder.close());
    const plane = await ControlPlane.prepare(folder, log);
    onStop(() => plane.stop());
    const { certificates, kubeconfigPath } = plane;
    await plane.startApiServer();

    // These take about as long as the API server does to start, so they load meanwhile.
    const { connect } = await import("../cluster/api/client.js");
    const { Store } = await import("./control-plane/store.js");
    const crds = crdsDirectory ? await readCrds(crdsDirectory, release) : generateCrds(release);
    const toolEnv = await terraformEnv({ log });
    const api = connect({ kubeconfig: kubeconfigPath, ...AS_FISSION });
    const probe = { path: "/readyz", action: "get /readyz", isIdempotent: false };
    await plane.until("the API server", async () => (await api.server.open(probe)).resume());

    const store = new Store(api, kubeconfigPath, log, stopping.signal);
    const testKey = await TestKey.keptIn(folder.directory);
    const podVariables = { [TEST_KEY_VARIABLE]: testKey.publicJwk };
    const context: Context = {
      api,
      store,
      folder,
      certificates,
      release,
      podVariables,
      log,
      stopping: stopping.signal,
      onStop,
    };
    const [checkWebhook] = await Promise.all([
      startWebhook(context),
      installChart(context),
      ...[...crds, SCALED_OBJECT_CRD].map((crd) => api.apply("CustomResourceDefinition", crd)),
    ]);
    await Promise.all(kindsOf(release).map((kind) => plane.until(`the ${kind} CRD`, () => api.list(kind))));
    await plane.until("the ScaledObject CRD", () => api.list("ScaledObject"));
    await plane.startControllerManager();
    const builtIn = ["Namespace", "Deployment", "Secret", "ConfigMap"] as const;
    await Promise.all([...builtIn, ...kindsOf(release)].map((kind) => store.watch(kind)));
    await plane.until("the admission webhook", checkWebhook);
    const { routerUrl, storage, pods, overrides } = await startStandIns(context, options);
    plane.markRunning();

    return {
      kubeconfigPath,
      routerUrl,
      env: { ...toolEnv, KUBE_CONFIG_PATH: kubeconfigPath, FISSION_ROUTER_URL: routerUrl },
      api,
      store,
      codeOverrides: overrides,
      testKey,
      pruneArchives: () => storage.prune(),
      onFunctionLog: (listener) => pods.onLog(listener),
      stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}
