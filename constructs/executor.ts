/** What every executor takes. */
export interface ExecutorOptions {
  /**
   * How long a pod may go without a request before Fission removes it.
   * @default 120
   */
  readonly idleTimeoutSeconds?: number;
  /**
   * How long a pod may take to start and load the function. Fission allows no less than 120.
   * @default 120
   */
  readonly specializationTimeoutSeconds?: number;
}

/** The options of `Executor.pool`. */
export interface PoolOptions extends ExecutorOptions {
  /**
   * The most pods that serve the function at once. Until it has that many, each call that finds no pod ready starts one.
   * @default - 500. With `requestsPerPod` above 1, a pod starts only when the others are full; before Fission 1.26, 10
   */
  readonly concurrency?: number;
  /**
   * How many requests one pod serves at once.
   * @default 1
   */
  readonly requestsPerPod?: number;
  /**
   * How many pods stay warm, with the function loaded, however long they are idle.
   * @default 0
   */
  readonly retainPods?: number;
  /**
   * Give every request a fresh pod.
   * @default false
   */
  readonly onceOnly?: boolean;
  /**
   * How many pods have the function loaded before any call comes. Needs Fission 1.28.
   * @default - none
   */
  readonly warmPods?: number;
  /**
   * Times at which another number holds, even a lower one. Of several that are open, the highest does.
   * @default []
   */
  readonly warmWindows?: readonly WarmWindow[];
}

/** A recurring time with its own number of warm pods. */
export interface WarmWindow {
  /** When it opens, as a schedule's `cron`, such as `"CRON_TZ=Europe/Paris 0 8 * * MON-FRI"`. */
  readonly start: string;
  /** How long it stays open. */
  readonly durationMinutes: number;
  /** How many pods are warm meanwhile, which may be 0. */
  readonly pods: number;
}

/** The options of `Executor.deployment`, and of a `ContainerFunction`. */
export interface ScalingOptions extends ExecutorOptions {
  /**
   * How many pods always run. With 0 the function scales to zero when idle.
   * @default 1
   */
  readonly minScale?: number;
  /**
   * The most pods that the autoscaler starts.
   * @default - `minScale`, and at least 1
   */
  readonly maxScale?: number;
  /**
   * The use of its requested CPU above which the autoscaler adds pods.
   * @default 80
   */
  readonly targetCpuPercent?: number;
  /**
   * What else the autoscaler goes by: items of a HorizontalPodAutoscaler's `metrics`, with Kubernetes' own keys.
   * With these, CPU counts only if `targetCpuPercent` is set.
   * @default - CPU alone
   */
  readonly metrics?: readonly Readonly<Record<string, unknown>>[];
  /**
   * How fast it scales up and down: a HorizontalPodAutoscaler's `behavior`, with Kubernetes' own keys.
   * @default - Kubernetes' own
   */
  readonly behavior?: Readonly<Record<string, unknown>>;
}

/** @internal */
export type Strategy =
  | { readonly type: "poolmgr"; readonly options: PoolOptions }
  | { readonly type: "newdeploy" | "container"; readonly options: ScalingOptions };

/** How Fission runs a function's pods. */
export class Executor {
  /** Loads the function into a warm pod of the Environment's pool on first use. Idle functions cost nothing. */
  static pool(options: PoolOptions = {}): Executor {
    return new Executor({ type: "poolmgr", options });
  }

  /** Gives the function a Deployment of its own, with an autoscaler. */
  static deployment(options: ScalingOptions = {}): Executor {
    return new Executor({ type: "newdeploy", options });
  }

  /** @internal Checked by the Function, which has a path to name in an error. */
  readonly strategy: Strategy;

  private constructor(strategy: unknown) {
    this.strategy = strategy as Strategy;
  }
}
