/** Fission may call a step again after a crash, and a customer may send an order twice. So each goes by the order's id. */
import type { Handler } from "cdktf-fission";

interface Order {
  readonly id: string;
  readonly sku: string;
  readonly quantity: number;
}

interface Payment {
  readonly cents: number;
  readonly status: "charged" | "refunded";
}

const PRICE_CENTS = 450;
const STOCK = 10;

/** A status of 4xx is not retried. `errorType` is what a `catch` can ask for. */
const refusal = (errorType: string, cause: string): ReturnType<Handler> => ({
  status: 422,
  body: { errorType, cause },
});

export const charge: Handler<Partial<Order> | undefined> = async ({ request, state }) => {
  const { id, sku, quantity = 0 } = request.body ?? {};
  if (typeof id !== "string" || typeof sku !== "string" || !Number.isInteger(quantity) || quantity < 1)
    return refusal("BadOrder", "An order needs an id, a sku and a quantity.");
  const payment = await state.update<Payment>(
    `order/${id}`,
    (earlier) => earlier ?? { cents: quantity * PRICE_CENTS, status: "charged" },
  );
  return payment.status === "charged"
    ? { status: 200, body: payment }
    : refusal("Refunded", `${id} has been refunded.`);
};

export const refund: Handler<Order> = async ({ request, state }) => {
  const payment = await state.update<Payment>(`order/${request.body.id}`, (earlier) => ({
    ...earlier!,
    status: "refunded",
  }));
  return { status: 200, body: payment };
};

export const reserve: Handler<Order> = async ({ request, state }) => {
  const { id, sku, quantity } = request.body;
  // One key holds all of a product's reservations, so that two orders cannot both get the last one.
  const held = await state.update<[id: string, quantity: number][]>(`sku/${sku}`, (earlier = []) => {
    const taken = earlier.reduce((sum, [, each]) => sum + each, 0);
    return earlier.some(([each]) => each === id) || taken + quantity > STOCK ? earlier : [...earlier, [id, quantity]];
  });
  if (!held.some(([each]) => each === id)) return refusal("OutOfStock", `There is not enough ${sku}.`);
  return { status: 200, body: { sku, quantity } };
};

export const email: Handler<Order> = async ({ request, state }) => {
  const { id, sku, quantity } = request.body;
  const earlier = await state.get<string>(`order/${id}`);
  const text = earlier ?? `Your ${quantity} ${sku} will be on the way soon.`;
  // A real one would send it here, with the order's id as the mail service's idempotency key.
  if (!earlier) console.log(`To the buyer of ${id}: ${text}`);
  await state.set(`order/${id}`, text);
  return { status: 200, body: { text } };
};
