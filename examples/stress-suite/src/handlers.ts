import { pbkdf2Sync } from "node:crypto";
import type { Handler } from "cdktf-fission";

const ROUNDS = 10_000;

/** Does no work, so its latency is the platform's. */
export const fast: Handler = () => ({ status: 200, body: "ok" });

/** Holds the event loop for a fixed amount of hashing. */
export const cpu: Handler = () => {
  const digest = pbkdf2Sync("stress", "suite", ROUNDS, 32, "sha256").toString("hex");
  return { status: 200, body: { rounds: ROUNDS, digest } };
};

/** Takes a JSON array and sends it back reversed. */
export const json: Handler = ({ request: { body } }) => {
  if (!Array.isArray(body)) return { status: 400, body: { error: "Send a JSON array." } };
  return { status: 200, body: body.toReversed() };
};
