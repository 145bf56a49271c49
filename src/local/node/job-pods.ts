/** Plays scheduler and kubelet for the Pods that the real Job controller creates. */
import { mkdir, mkdtemp, writeFile } from "node:fs/promises";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { packageFile } from "../../base/package-file";
import { startProcess } from "../../base/processes";
import { messageOf } from "../../base/user-error";
import type { Pod } from "../../cluster/api/objects";
import { requestFor } from "../../cluster/api/paths";
import type { Context } from "../context";
import { AT_ONCE, keyOf, timestamp } from "../control-plane/objects";
import { remove } from "../folder";
import type { ServicePorts } from "../hosts/cluster-dns";
import { type LocalNode, NODE_NAME } from "./local-node";
import { PodLog } from "./pod-log";
import { baseVariables, expand, resolveVariables, type Variables } from "./variables";

const ACCOUNT_FOLDER = "var/run/secrets/kubernetes.io/serviceaccount";

/** The exit code of a container that the kubelet has lost or killed. */
const KILLED = 137;

export function runJobPods(context: Context, node: LocalNode, services: ServicePorts): void {
  const { api, store, log } = context;
  const runs = new Map<string, { readonly cancel: AbortController; readonly done: Promise<void> }>();
  const finish = (pod: Pod, exitCode: number): Promise<void> =>
    node.report(pod, { terminated: { exitCode, reason: exitCode ? "Error" : "Completed", finishedAt: timestamp() } });

  async function runPod(pod: Pod, cancel: AbortController): Promise<void> {
    const podLog = new PodLog();
    node.attach(pod.metadata, { log: podLog, onDeleted: () => cancel.abort() });
    const exitCode = await runContainer(context, node, pod, services, podLog, cancel.signal).catch((error: unknown) => {
      podLog.write(messageOf(error));
      return KILLED;
    });
    podLog.end();
    if (!context.stopping.aborted) await finish(pod, exitCode);
  }

  store.reconcile("Pod", async (pod) => {
    const { metadata, spec, status } = pod;
    if (!metadata.ownerReferences?.some(({ kind }) => kind === "Job")) return;
    if (!spec?.nodeName) {
      if (metadata.deletionTimestamp) return;
      const binding = { metadata: { name: metadata.name }, target: { name: NODE_NAME } };
      await api.server.json({ ...requestFor("create", "Pod", metadata, "binding"), method: "POST", body: binding });
      return;
    }

    const run = runs.get(metadata.uid);
    const hasEnded = status?.phase === "Succeeded" || status?.phase === "Failed";
    if (hasEnded) {
      runs.delete(metadata.uid);
      if (metadata.deletionTimestamp && metadata.deletionGracePeriodSeconds) await api.delete("Pod", metadata, AT_ONCE);
    } else if (run) {
      if (metadata.deletionTimestamp) run.cancel.abort();
    } else if (metadata.deletionTimestamp || status?.phase === "Running") {
      // Deleted before it started, or running when the cluster last stopped.
      await finish(pod, KILLED);
    } else if (spec.containers[0]?.command?.[0] !== "node") {
      log(`Pod ${keyOf(metadata)} stays pending: the local cluster runs only Jobs whose command is node.`);
    } else {
      const cancel = new AbortController();
      const done = runPod(pod, cancel).catch((error: unknown) => store.report(`Pod ${keyOf(metadata)}`, error));
      runs.set(metadata.uid, { cancel, done });
    }
  });
  context.onStop(() => Promise.all([...runs.values()].map(({ cancel, done }) => (cancel.abort(), done))));
}

async function runContainer(
  context: Context,
  node: LocalNode,
  pod: Pod,
  services: ServicePorts,
  podLog: PodLog,
  cancelled: AbortSignal,
): Promise<number> {
  const { command = [], args = [] } = pod.spec!.containers[0]!;
  const variables = await waitForVariables(context, node, pod, cancelled);
  const root = await mkdtemp(path.join(context.folder.scratch, "job-"));
  try {
    if (pod.spec!.automountServiceAccountToken !== false) await mountServiceAccount(context, pod, root);
    await node.report(pod, { running: { startedAt: timestamp() } });
    cancelled.throwIfAborted();
    const apiServer = new URL(context.api.server.url);
    const nodeArguments = [...command.slice(1), ...args].map((argument) => expand(argument, variables));
    const preload = ["--require", packageFile("dist/src/local/hosts/job-preload.js")];
    const running = startProcess(process.execPath, [...preload, ...nodeArguments], {
      cwd: root,
      env: {
        ...baseVariables(root),
        ...context.podVariables,
        HOSTNAME: pod.metadata.name,
        KUBERNETES_SERVICE_HOST: apiServer.hostname,
        KUBERNETES_SERVICE_PORT: apiServer.port,
        ...variables,
        LOCAL_POD: JSON.stringify({ root, namespace: pod.metadata.namespace, services }),
      },
      onLine: (line) => podLog.write(line),
    });
    running.child.stdin?.end();
    cancelled.addEventListener("abort", () => {
      const graceSeconds = context.stopping.aborted ? 0 : (pod.spec!.terminationGracePeriodSeconds ?? 0);
      void running.stop(graceSeconds * 1000);
    });
    return await running.exited;
  } finally {
    await remove(root);
  }
}

/** A container whose Secret is missing does not fail: it waits until the Secret or the Job's deadline comes. */
async function waitForVariables(
  context: Context,
  node: LocalNode,
  pod: Pod,
  cancelled: AbortSignal,
): Promise<Variables> {
  for (;;) {
    try {
      return resolveVariables(context.store, pod.metadata, pod.spec!.containers[0]!);
    } catch (error) {
      await node.report(pod, { waiting: { reason: "CreateContainerConfigError", message: messageOf(error) } });
      await sleep(500, undefined, { signal: cancelled });
    }
  }
}

async function mountServiceAccount({ api, certificates }: Context, pod: Pod, root: string): Promise<void> {
  const { name, namespace, uid } = pod.metadata;
  const request = requestFor("create", "ServiceAccount", { namespace, name: pod.spec!.serviceAccountName }, "token");
  const body = { spec: { expirationSeconds: 86_400, boundObjectRef: { apiVersion: "v1", kind: "Pod", name, uid } } };
  const granted = await api.server.json<{ status: { token: string } }>({ ...request, method: "POST", body });
  const folder = path.join(root, ACCOUNT_FOLDER);
  await mkdir(folder, { recursive: true });
  for (const [file, content] of Object.entries({ token: granted.status.token, "ca.crt": certificates.ca, namespace })) {
    await writeFile(path.join(folder, file), content, { mode: 0o600 });
  }
}
