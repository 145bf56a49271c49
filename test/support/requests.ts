import { text } from "node:stream/consumers";
import type { Cluster } from "../../src/cluster/api/client";
import { ignoring } from "../../src/cluster/api/errors";

/** Any request to the API server, for kinds and subresources that the product never touches. */
export async function request(api: Cluster, method: string, url: string, body?: unknown, type?: string): Promise<any> {
  const [path, search] = url.split("?");
  const query = Object.fromEntries(new URLSearchParams(search));
  const headers = type ? { "content-type": type } : undefined;
  const response = await api.server.open({ method, path, query, body, headers, action: `${method} ${path}` });
  const answer = await text(response);
  return response.headers["content-type"] === "application/json" ? JSON.parse(answer) : answer;
}

/** From now on notes what is created through `api`. Returns a function that removes it. */
export function noteCreations(api: Cluster): () => Promise<void> {
  const created: string[] = [];
  const open = api.server.open.bind(api.server);
  const json = api.server.json.bind(api.server);
  api.server.open = async (sent) => {
    const name = (sent.body as any)?.metadata?.name;
    const response = await open(sent);
    if (sent.method === "POST" && name && !sent.query?.dryRun) created.push(`${sent.path}/${name}`);
    return response;
  };
  api.server.json = async (sent): Promise<any> => {
    const isApply = sent.headers?.["content-type"] === "application/apply-patch+yaml";
    const isNew =
      sent.method === "POST" || (isApply && !(await json({ path: sent.path, action: "get" }).catch(() => {})));
    const answer: any = await json(sent);
    if (isNew && answer.metadata?.uid) created.push(isApply ? sent.path : `${sent.path}/${answer.metadata.name}`);
    return answer;
  };
  return async () => {
    for (const path of created.splice(0).reverse()) await request(api, "DELETE", path).catch(ignoring("not-found"));
  };
}
