import { createHmac, timingSafeEqual } from "node:crypto";
import type { Handler } from "cdktf-fission";
import { askWorker } from "../../libs/worker-client";

export const handler: Handler<{ orderId: number }> = async ({ request }) => {
  // The signature is of the bytes as they were sent, which the parsed body cannot give back.
  const expected = createHmac("sha256", process.env.WEBHOOK_KEY!).update(request.rawBody).digest();
  const given = Buffer.from(request.get("x-signature") ?? "", "hex");
  if (given.length !== expected.length || !timingSafeEqual(given, expected)) return { status: 401 };

  const response = await askWorker("PATCH", `/orders/${Number(request.body.orderId)}`, { paid: true });
  return { status: response.status, body: await response.json() };
};
