/** What only the local cluster knows: the calls that it has passed on, and the edits that `dev` serves. */
import { json } from "node:stream/consumers";
import { ignoring } from "../api/errors";
import { send } from "../api/http";
import { isReady } from "../api/objects";
import { forwardToPod } from "../api/port-forward";
import type { Session } from "../session";

/** The local cluster's pod that tells. */
export const RECORDER = { application: "fission-local", port: 9000 };

const FEED_MS = 1_800_000;

export interface Invocation {
  readonly namespace: string;
  readonly function: string;
  readonly method: string;
  readonly path: string;
  /** With its `?`. */
  readonly query: string;
  /** What made the call, such as `route hello` or `schedule nightly`. */
  readonly source: string;
  readonly status: number;
  readonly durationMs: number;
  /** ISO 8601. */
  readonly at: string;
}

/** The last save of a Package's code under `dev`. */
export interface Edit {
  readonly package: string;
  /** With `failed`, the code from before this save goes on serving. */
  readonly state: "running" | "succeeded" | "failed";
  /** Absent if the save needed no build. */
  readonly log?: string;
}

export interface EditedFile {
  readonly path: string;
  readonly base64: string;
}

/** What a queue trigger has made of a message. */
export interface Delivery {
  readonly trigger: string;
  readonly attempts: number;
  /** Of the last one. */
  readonly status: number;
  readonly body: string;
  /** The topic to which a broker would have taken the response or the failure. */
  readonly passedTo?: string;
}

/** Undefined on any other cluster. */
async function ask<T>(
  session: Session,
  path: string,
  query: Record<string, string> = {},
  body?: Buffer,
): Promise<T | undefined> {
  const { cluster, namespace, fissionNamespace } = session;
  const selector = { namespace: fissionNamespace, labelSelector: `application=${RECORDER.application}` };
  const pod = (await cluster.list("Pod", selector).catch(ignoring("forbidden")))?.find(isReady);
  const recorder = pod && (await forwardToPod(cluster, pod, RECORDER.port).catch(ignoring("forbidden")));
  if (!recorder) return undefined;
  try {
    const url = `${recorder.url}${path}?${new URLSearchParams({ namespace, ...query }).toString()}`;
    const response = await send(url, {
      method: body ? "POST" : "GET",
      body,
      timeout: body ? FEED_MS : cluster.server.timeoutMs,
      agent: false,
    });
    return response.statusCode === 200 ? ((await json(response)) as T) : undefined;
  } catch (error) {
    throw recorder.explain(error);
  } finally {
    await recorder.close();
  }
}

/** The latest calls of one function or of all, newest first. */
export function readInvocations(session: Session, name?: string): Promise<Invocation[] | undefined> {
  return ask(session, "/invocations", name ? { name } : {});
}

/** Ends once each trigger of the topic has dealt with the message. */
export function feedQueue(session: Session, topic: string, message: Buffer): Promise<Delivery[] | undefined> {
  return ask(session, "/messages", { name: topic }, message);
}

export async function readEdits(session: Session): Promise<Edit[]> {
  return (await ask<Edit[]>(session, "/edits")) ?? [];
}

/** The files that serve in place of the Package's own, if any do. */
export function readEditedFiles(session: Session, name: string): Promise<EditedFile[] | undefined> {
  return ask(session, "/edited-files", { name });
}
