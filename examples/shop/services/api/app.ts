import { Hono } from "hono";
import { askWorker } from "../../libs/worker-client";

const app = new Hono();

app.post("/orders", async (context) => {
  const { item, quantity = 1 } = (await context.req.json().catch(() => null)) ?? {};
  if (typeof item !== "string" || !Number.isInteger(quantity) || quantity < 1 || quantity > 1000) {
    return context.json({ error: "Send an item, and a quantity from 1 to 1000." }, 400);
  }
  return askWorker("POST", "/orders", { item, quantity });
});

export default app;
