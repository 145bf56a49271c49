/** Calls the worker, which has no public route. */
export async function askWorker(method: string, path: string, body?: unknown): Promise<Response> {
  const headers = { "content-type": "application/json" };
  const response = await fetch(process.env.WORKER_URL + path, { method, headers, body: JSON.stringify(body) });
  return new Response(response.body, { status: response.status, headers });
}
