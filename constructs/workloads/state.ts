/** `state` on a function. */
import { DEV_VARIABLES } from "../../src/contracts/stack-description";
import { duration } from "../../src/fission/durations";
import type { Spec } from "../../src/fission/kinds";
import { NAME_LIMIT } from "../../src/fission/limits";
import { isDnsName } from "../../src/fission/names";
import { RETAIN_ANNOTATION } from "../../src/fission/state";
import { isToken } from "../../src/terraform/expression";
import { strict } from "../checks/check";
import * as is from "../checks/schemas";
import type { StateOptions } from "../function-options";
import { needChartFeature } from "../installing/needs";
import type { OwnedObject } from "../object";
import { requireFeature } from "../scopes/settings";

export const stateSchema = is.flagOr(
  strict<StateOptions>({
    keyspace: is
      .textThat(
        `at most ${NAME_LIMIT} lower-case letters, digits, hyphens and dots`,
        (name) => isDnsName(name) && name.length <= NAME_LIMIT,
      )
      .optional(),
    ttlSeconds: is.literal(is.integer(1)).optional(),
    deleteWithFunction: is.flag.optional(),
  }),
);

export interface KeyedState {
  /** Called at synth. The keyspace is always named, so that a copy of the function has the same. */
  readonly spec: () => Spec<"Function">["state"];
  readonly annotations: Readonly<Record<string, string>>;
  /** The keyspace follows the function's name. */
  readonly isDefault: boolean;
}

export function stateOf(owner: OwnedObject, options: true | StateOptions): KeyedState {
  requireFeature(owner, "state", "state");
  // A token may come from something that waits for this check, and `dev` gives state to every namespace.
  const isChecked = !isToken(owner.namespace) && !process.env[DEV_VARIABLES.isLocal];
  needChartFeature(owner, "state", { namespace: isChecked ? owner.namespace : undefined });
  const { keyspace, ttlSeconds, deleteWithFunction = false } = options === true ? {} : options;
  return {
    spec: () => ({
      keyspace: keyspace ?? owner.name,
      defaultTTL: ttlSeconds === undefined ? undefined : duration(ttlSeconds),
    }),
    isDefault: keyspace === undefined,
    annotations: { [RETAIN_ANNOTATION]: String(!deleteWithFunction) },
  };
}
