/** Starts a run of the Workflow that has this function's name, with the request's body as its input. */
import { readdir, readFile } from "node:fs/promises";
import type { IncomingMessage } from "node:http";
import https from "node:https";
import { json } from "node:stream/consumers";
import { sha256Hex } from "../base/bytes";
import { LABELS } from "../fission/labels";
import { LIMITS } from "../fission/workflows/limits";
import { applicationOf, type Result } from "./application";

interface Account {
  readonly token: string;
  readonly ca: Buffer;
  readonly owner: { readonly name: string; readonly uid: string };
}

/** Its one Secret is the token of an account that may create runs. */
async function readAccount(namespace: string): Promise<Account> {
  const [secret] = await readdir(`/secrets/${namespace}`);
  const read = (key: string): Promise<Buffer> => readFile(`/secrets/${namespace}/${secret}/${key}`);
  const token = (await read("token")).toString();
  const claims = JSON.parse(Buffer.from(token.split(".")[1]!, "base64url").toString()) as Record<string, string>;
  const claim = (key: string): string => claims[`kubernetes.io/serviceaccount/service-account.${key}`]!;
  return { token, ca: await read("ca.crt"), owner: { name: claim("name"), uid: claim("uid") } };
}

async function create(
  namespace: string,
  { token, ca }: Account,
  run: object,
): Promise<{ status: number; reply: Reply }> {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = process.env;
  const path = `/apis/fission.io/v1/namespaces/${namespace}/workflowruns`;
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const response = await new Promise<IncomingMessage>((resolve, reject) =>
    https
      .request({ host, port, path, headers, ca, method: "POST" }, resolve)
      .on("error", reject)
      .end(JSON.stringify(run)),
  );
  return { status: response.statusCode!, reply: (await json(response)) as Reply };
}

interface Reply {
  readonly metadata: { readonly name: string };
  readonly message?: string;
}

const refusal = (status: number, error: string): Result => ({ status, body: { error } });

export const handler = applicationOf(async (request) => {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request as AsyncIterable<Buffer>)
    if ((size += chunk.length) <= LIMITS.inputBytes) chunks.push(chunk);
  // The router sets these two, whatever a caller sends.
  const {
    "x-fission-function-name": workflow,
    "x-fission-function-namespace": namespace,
    ...headers
  } = request.headers as Record<string, string>;
  if (size > LIMITS.inputBytes) return refusal(413, `A run takes at most ${LIMITS.inputBytes} bytes.`);
  let input: unknown;
  try {
    input = JSON.parse(new TextDecoder().decode(Buffer.concat(chunks)) || "{}");
  } catch {
    return refusal(400, "The body must be JSON.");
  }
  const account = await readAccount(namespace!);
  const key = headers["idempotency-key"];
  const start = `${workflow!.slice(0, 42)}-`;
  const name = key && start + sha256Hex(`${workflow} ${key}`).slice(0, 20);
  const { status, reply } = await create(namespace!, account, {
    ...{ apiVersion: "fission.io/v1", kind: "WorkflowRun" },
    metadata: {
      name: name || start + crypto.randomUUID().replaceAll("-", "").slice(0, 12),
      labels: { [LABELS.workflow]: workflow },
      // So that a destroy takes the runs along, and a rename does not.
      ownerReferences: [{ apiVersion: "v1", kind: "ServiceAccount", ...account.owner }],
    },
    spec: { workflowRef: workflow, input },
  });
  if (status === 201 || (status === 409 && name)) return { status: 202, body: { run: name || reply.metadata.name } };
  console.error(`The run was refused with ${status}: ${reply.message}`);
  return refusal(503, "The run could not be started.");
});
