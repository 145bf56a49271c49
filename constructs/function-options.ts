import type { Code } from "./code";
import type { Executor } from "./executor";
import type { HttpMethod } from "./http-options";
import type { IEnvironment } from "./interfaces/environment";
import type { ICallable, ITopic } from "./interfaces/function";
import type { BuildOptions, IPackage } from "./interfaces/package";
import type { ConfigSource, ResourceOptions, SecretKeyReference } from "./interfaces/resources";

/** The variables, files and resources of one function. A changed value reaches that function and no other. */
export interface ConfigurationOptions extends ResourceOptions {
  /**
   * Variables, which win over the Environment's. Values may be tokens, and show in plans.
   * @default {}
   */
  readonly env?: Readonly<Record<string, string>>;
  /**
   * Variables that go through a Secret, and show in no plan and no Fission object. Each is a value, which may be a
   * token, or names a Secret that exists.
   * @default {}
   */
  readonly secretEnv?: Readonly<Record<string, string | SecretKeyReference>>;
  /**
   * Functions that this one may call, with no public route. Each variable gets a private URL of its function.
   * @default {}
   */
  readonly calls?: Readonly<Record<string, ICallable>>;
  /**
   * As `calls`, but a request to the URL is answered with 202 at once, and the function is called in the background.
   * Needs Fission 1.28.
   * @default {}
   */
  readonly sends?: Readonly<Record<string, ICallable>>;
  /**
   * Secrets that the function reads at `/secrets/<namespace>/<name>/<key>`. A `ContainerFunction` gets variables.
   * @default []
   */
  readonly secrets?: readonly ConfigSource[];
  /**
   * ConfigMaps that the function reads at `/configs/<namespace>/<name>/<key>`. A `ContainerFunction` gets variables.
   * @default []
   */
  readonly configMaps?: readonly ConfigSource[];
}

/** What a function runs: a `package`, or an `environment` and `code`. */
export interface HandlerOptions extends ConfigurationOptions, BuildOptions {
  /**
   * A Package that other functions may share.
   * @default - one of its own, from `environment` and `code`
   */
  readonly package?: IPackage;
  /**
   * The Environment for `code`.
   * @default - the `package`'s
   */
  readonly environment?: IEnvironment;
  /**
   * Where the code comes from.
   * @default - the `package`'s
   */
  readonly code?: Code;
  /**
   * The handler: `"module.function"` or a web application's `"module:app"` in Python, `"file"` or `"file.export"` in
   * Node, an exported symbol in Go.
   * @default - `"main.main"`, `"main"` or `"Handler"`. The only script at the root stands in for a missing `main.*`
   */
  readonly entrypoint?: string;
  /**
   * The largest body, in MiB, that Node's runtime parses for a handler. It answers a larger one with 413.
   * @default - the Environment's
   */
  readonly bodyLimitMb?: number;
  /**
   * How Fission runs the pods.
   * @default Executor.pool()
   */
  readonly executor?: Executor;
}

/** How the router streams a response. */
export interface StreamingOptions {
  /**
   * The kind of stream.
   * @default "auto"
   */
  readonly protocol?: "auto" | "sse" | "chunked" | "websocket";
  /**
   * How long the stream may stay silent.
   * @default - Fission's own limit
   */
  readonly idleTimeoutSeconds?: number;
  /**
   * The longest that a stream may last.
   * @default - no limit
   */
  readonly maxDurationSeconds?: number;
}

/** How Fission's MCP server advertises a function. */
export interface ToolOptions {
  /** What the tool does, for the agent that chooses it. */
  readonly description: string;
  /**
   * The tool's name.
   * @default - Fission derives one from the namespace and the function's name
   */
  readonly name?: string;
  /**
   * A JSON Schema of the tool's arguments.
   * @default - any object
   */
  readonly inputSchema?: Readonly<Record<string, unknown>>;
}

/** One request that new code must answer well before it gets traffic. Values may be tokens, and show in no plan. */
export interface HealthCheckOptions {
  /**
   * The path and query that the function sees.
   * @default "/"
   */
  readonly path?: string;
  /**
   * The request's method.
   * @default - "POST" with a body, else "GET"
   */
  readonly method?: HttpMethod;
  /**
   * The request's headers.
   * @default {}
   */
  readonly headers?: Readonly<Record<string, string>>;
  /**
   * The request's body: a string as text, anything else as JSON.
   * @default - none
   */
  readonly body?: unknown;
  /**
   * The status that the function must answer with.
   * @default - any from 200 to 299
   */
  readonly status?: number;
}

/** How a deploy makes sure of new code. */
export interface VerificationOptions {
  /**
   * Whether a deploy loads new code before it gets traffic, and ends only once it answers. With true, a deployer who
   * cannot check fails.
   * @default - `configure`'s, else check wherever the deployer can
   */
  readonly verify?: boolean;
  /**
   * Also call the new code once before it gets traffic.
   * @default - the code is loaded and not called
   */
  readonly healthCheck?: HealthCheckOptions;
}

/** How new code gets its routes' calls step by step, inside the deploy. */
export interface RolloutOptions {
  /**
   * The percentages of the calls that it gets in turn, before it gets all.
   * @default [10, 50]
   */
  readonly steps?: readonly number[];
  /**
   * How long each step lasts. One with fewer than 10 calls is drawn out by up to the function's time-out.
   * @default 60
   */
  readonly stepSeconds?: number;
  /**
   * The deploy fails if more of a step's calls than this end in a status of 500 or more, or lose their caller.
   * @default 5
   */
  readonly maxErrorPercent?: number;
}

/** How a function's releases are shipped and kept. */
export interface ReleaseOptions {
  /**
   * How many earlier releases the cluster keeps, for `cdktf-fission rollback`.
   * @default - `configure`'s, else 5
   */
  readonly keepReleases?: number;
  /**
   * Give new code a growing share of the calls, and keep the old code if too many fail. It implies `verify: true`.
   * @default - new code gets all calls once it is checked
   */
  readonly rollout?: RolloutOptions;
}

/** How background calls of a function are retried, and who is told how they end. */
export interface AsyncOptions {
  /**
   * How often a call is tried in all, from 1 to 3.
   * @default 3
   */
  readonly attempts?: number;
  /**
   * How long a call may wait for its turn, at most 7 days.
   * @default 21600
   */
  readonly maxAgeSeconds?: number;
  /**
   * Gets the request and the response of each call that succeeds.
   * @default - nothing
   */
  readonly onSuccess?: ICallable | ITopic;
  /**
   * Gets those of each call that fails for good. It is kept as a dead letter all the same.
   * @default - nothing
   */
  readonly onFailure?: ICallable | ITopic;
}

/** A function's keyed state. */
export interface StateOptions {
  /**
   * The name of its data. Functions of a namespace with the same one share that.
   * @default - the function's name
   */
  readonly keyspace?: string;
  /**
   * How long after its last write a key is removed.
   * @default - never
   */
  readonly ttlSeconds?: number;
  /**
   * Erase the data when this function is removed, unless another has the same keyspace.
   * @default false
   */
  readonly deleteWithFunction?: boolean;
}

/** How a function is called. */
export interface ServingOptions extends VerificationOptions, ReleaseOptions {
  /**
   * How long the router waits for a response before it answers 500.
   * @default 60
   */
  readonly timeoutSeconds?: number;
  /**
   * Pass the response on as it is written. Needs Fission 1.26.
   * @default false
   */
  readonly streaming?: boolean | StreamingOptions;
  /**
   * Offer the function as a Model Context Protocol tool. Needs Fission 1.26.
   * @default - not a tool
   */
  readonly tool?: ToolOptions;
  /**
   * How its background calls are retried. Needs Fission 1.28.
   * @default - three attempts
   */
  readonly async?: AsyncOptions;
}
