import type { Handler } from "../../fission-types";

export const handler: Handler<"admin"> = async ({ request, env }) => {
  console.log(`${request.auth?.sub} looks at order ${request.params.id}`);
  const response = await fetch(`${env.WORKER_URL}/orders/${request.params.id}`);
  return { status: response.status, body: await response.json() };
};
