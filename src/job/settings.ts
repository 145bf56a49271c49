/** How long the driver waits for the router to answer and to learn of the function. */
export const STARTUP_SECONDS = 60;

/** The most bytes of a response that become a Job's result. A Secret holds 1 MiB. */
export const RESULT_LIMIT_BYTES = 512 * 1024;

/** A payload travels in one variable, and Linux allows 128 KiB for that. */
export const PAYLOAD_LIMIT_BYTES = 100 * 1024;

/** The variables that Terraform gives the driver. */
export interface DriverSettings {
  /** The name of the record Secret, in the pod's namespace. */
  readonly RECORD: string;
  readonly RUN_ID: string;
  readonly RUN_KEY: string;
  readonly CODE_KEY: string;
  /** A digest of what the user wrote, which a new builder or bundler leaves alone. */
  readonly SOURCE_KEY: string;
  /** `true` or `false`. */
  readonly RERUN_ON_CODE_CHANGE: string;
  readonly ATTEMPT: string;
  readonly ROUTER_URL: string;
  readonly FUNCTION_PATH: string;
  /** A subpath that the runtime answers without the function; empty if there is none. */
  readonly PROBE_PATH: string;
  readonly PAYLOAD: string;
  readonly CONTENT_TYPE: string;
  readonly CALL_SECONDS: string;
  /** The part of that after which the router gives up on the function. */
  readonly TIMEOUT_SECONDS: string;
}

/** The variables that come from Secrets and from the kubelet, and those that only tests set. */
export interface DriverEnvironment extends DriverSettings {
  readonly SIGNING_MASTER?: string;
  readonly ROUTER_USERNAME?: string;
  readonly ROUTER_PASSWORD?: string;
  readonly KUBERNETES_SERVICE_HOST: string;
  readonly KUBERNETES_SERVICE_PORT: string;
  readonly SERVICE_ACCOUNT_DIRECTORY?: string;
  readonly STARTUP_SECONDS?: string;
}
