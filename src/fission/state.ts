/** Keyed state: a store of values that the functions with one keyspace share. */
import type { Spec } from "./kinds";

/** Without it, deleting a keyspace's last Function erases the keyspace. */
export const RETAIN_ANNOTATION = "fission.io/state-retain";

export const STATE_VARIABLES = { url: "FISSION_STATE_URL", tokenPath: "FISSION_STATE_TOKEN_PATH" } as const;

export const STATE_LIMITS = { valueBytes: 262_144, keys: 10_000 };

/** Undefined for a function without state. */
export function keyspaceOf({
  metadata,
  spec,
}: {
  metadata: { name: string };
  spec: Spec<"Function">;
}): string | undefined {
  return spec.state && (spec.state.keyspace || metadata.name);
}
