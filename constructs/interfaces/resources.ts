/** What a pod is given: variables from Secrets, memory and CPU. */

/** A Secret or ConfigMap: its name, or its resource from the kubernetes provider. */
export type ConfigSource = string | { readonly metadata: { readonly name: string } };

/** One value of a Secret that exists, in the same namespace. It never enters Terraform's state. */
export interface SecretKeyReference {
  /** The Secret. */
  readonly secret: ConfigSource;
  /** The key of the value in it. */
  readonly key: string;
}

/** What Kubernetes reserves for a pod on its node. */
export interface ResourceRequests {
  /**
   * Memory in MiB.
   * @default - the limit
   */
  readonly memoryMb?: number;
  /**
   * CPU: cores such as `0.25`, or a string such as `"250m"`.
   * @default - the limit
   */
  readonly cpu?: number | string;
}

/** Each pod's memory and CPU. */
export interface ResourceOptions {
  /**
   * The limit of each pod's memory, in MiB.
   * @default - a function has its Environment's. Otherwise there is none
   */
  readonly memoryMb?: number;
  /**
   * The limit of each pod's CPU: cores such as `0.25`, or a string such as `"250m"`.
   * @default - a function has its Environment's. Otherwise there is none
   */
  readonly cpu?: number | string;
  /**
   * Requests below the limits, or without any.
   * @default - the same as the limits
   */
  readonly requests?: ResourceRequests;
}
