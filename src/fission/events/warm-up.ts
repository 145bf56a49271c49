/** A request that has Fission load a function's code, and that the runtime then answers without the handler. */
import type { Language } from "../code/languages";

interface WarmUpRequest {
  readonly method: "GET" | "POST";
  readonly subpath: string;
}

const HEALTH: WarmUpRequest = { method: "GET", subpath: "/healthz" };

export const WARM_UP_REQUESTS: Partial<Record<Language, WarmUpRequest>> = {
  python: HEALTH,
  go: HEALTH,
  // Node's runtime keeps no other path from the handler. It answers 400, and the adapter 204.
  node: { method: "POST", subpath: "/v2/specialize" },
};
