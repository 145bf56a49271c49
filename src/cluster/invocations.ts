import { json } from "node:stream/consumers";
import { ignoring } from "./errors";
import { send } from "./http";
import { isReady } from "./objects";
import { forwardToPod } from "./port-forward";
import type { Session } from "./session";

/** The local cluster's pod that lists them. */
export const RECORDER = { application: "fission-local", port: 9000 };

export interface Invocation {
  readonly namespace: string;
  readonly function: string;
  readonly method: string;
  readonly path: string;
  readonly status: number;
  readonly durationMs: number;
  /** ISO 8601. */
  readonly at: string;
}

/** The namespace's recent calls, newest first. Undefined on any cluster but the local one: Fission keeps none. */
export async function readInvocations(session: Session): Promise<Invocation[] | undefined> {
  const { cluster, namespace, fissionNamespace } = session;
  const selector = { namespace: fissionNamespace, labelSelector: `application=${RECORDER.application}` };
  const pod = (await cluster.list("Pod", selector).catch(ignoring("forbidden")))?.find(isReady);
  const recorder = pod && (await forwardToPod(cluster, pod, RECORDER.port).catch(ignoring("forbidden")));
  if (!recorder) return undefined;
  try {
    const response = await send(`${recorder.url}/invocations`, { timeout: cluster.server.timeoutMs, agent: false });
    return ((await json(response)) as Invocation[]).filter((call) => call.namespace === namespace);
  } catch (error) {
    throw recorder.explain(error);
  } finally {
    await recorder.close();
  }
}
