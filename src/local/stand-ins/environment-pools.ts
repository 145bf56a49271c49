import { isDeepStrictEqual } from "node:util";
import type { Context } from "../context";
import type { Stored } from "../control-plane/objects";
import { resolveVariables, type Variables } from "../node/variables";

type Environment = Stored<"Environment">;

/** The variables of the runtime container as they resolve now. The pod spec is merged over the container. */
export function variablesOf({ store }: Context, { metadata, spec: { runtime } }: Environment): Variables {
  const containers = [runtime.container, runtime.podspec?.containers.find(({ name }) => name === metadata.name)];
  const env = containers.flatMap((container) => container?.env ?? []);
  return resolveVariables(store, metadata, {
    env,
    envFrom: containers.flatMap((container) => container?.envFrom ?? []),
  });
}

/** The variables that a pod starting now would hold. Undefined if it would be waiting for a Secret or ConfigMap. */
export function snapshotVariables(context: Context, environment: Environment): Variables | undefined {
  try {
    return variablesOf(context, environment);
  } catch {
    return undefined;
  }
}

/** Whether the change gives the pool's pods a new template, which replaces them all. */
export function replacesPods(previous: Environment, next: Environment): boolean {
  const template = ({ spec }: Environment): object => ({ ...spec, poolsize: 0, builder: undefined });
  return !isDeepStrictEqual(template(previous), template(next));
}

function poolSizeOf({ spec }: Environment): number {
  if (spec.allowedFunctionsPerContainer === "infinite") return 1;
  return spec.version < 3 ? 3 : (spec.poolsize ?? 0);
}

/**
 * Fission starts a pool's pods ahead of any call, and they keep the variables of that moment even if a Secret
 * changes later. The pools here hold those variables without the processes.
 */
export class EnvironmentPools {
  private readonly pools = new Map<string, (Variables | undefined)[]>();

  constructor(private readonly context: Context) {
    context.store.on("Environment", (change) => {
      const { object } = change;
      if (change.type !== "MODIFIED" || replacesPods(change.previous, object)) this.pools.delete(object.metadata.uid);
      if (change.type !== "DELETED") this.fill(object);
    });
  }

  /** The variables of the pool's oldest generic pod, which a new one replaces. */
  take(environment: Environment): Variables {
    const pool = this.fill(environment);
    if (pool.length === 0) throw new Error(`environment ${environment.metadata.name} has a poolsize of 0, so no pod`);
    const variables = pool.shift() ?? variablesOf(this.context, environment);
    this.fill(environment);
    return variables;
  }

  private fill(environment: Environment): (Variables | undefined)[] {
    const size = poolSizeOf(environment);
    const pool = this.pools.get(environment.metadata.uid)?.slice(0, size) ?? [];
    const variables = snapshotVariables(this.context, environment);
    while (pool.length < size) pool.push(variables);
    this.pools.set(environment.metadata.uid, pool);
    return pool;
  }
}
