// Written by `cdktf-fission types`. Do not edit it.
import type { HandlerContext, HandlerResult } from "cdktf-fission";

/** A function's handler. `Body` is what the parser makes of the request's body. */
// prettier-ignore
export type Handler<Name extends keyof Functions, Body = unknown> =
  (context: Context<Name, Body>) => HandlerResult | Promise<HandlerResult>;

/** That handler's argument. */
// prettier-ignore
export type Context<Name extends keyof Functions, Body = unknown> =
  Omit<HandlerContext<Body>, "env" | "state"> & Functions[Name];

/** A function's variables, as in `process.env as Env<"api">`. */
// prettier-ignore
export type Env<Name extends keyof Functions> = Functions[Name]["env"];

// prettier-ignore
export interface Functions {
  "admin": {
    readonly env: {
      /** A private URL of "worker". */
      readonly "WORKER_URL": string;
    };
  };
  "api": {
    readonly env: {
      /** A private URL of "worker". */
      readonly "WORKER_URL": string;
    };
  };
  "payments": {
    readonly env: {
      /** From `secretEnv`. */
      readonly "WEBHOOK_KEY": string;
      /** A private URL of "worker". */
      readonly "WORKER_URL": string;
    };
  };
  "shop-production/admin": {
    readonly env: {
      /** A private URL of "worker". */
      readonly "WORKER_URL": string;
    };
  };
  "shop-production/api": {
    readonly env: {
      /** A private URL of "worker". */
      readonly "WORKER_URL": string;
    };
  };
  "shop-production/payments": {
    readonly env: {
      /** From `secretEnv`. */
      readonly "WEBHOOK_KEY": string;
      /** A private URL of "worker". */
      readonly "WORKER_URL": string;
    };
  };
  "shop-staging/admin": {
    readonly env: {
      /** A private URL of "worker". */
      readonly "WORKER_URL": string;
    };
  };
  "shop-staging/api": {
    readonly env: {
      /** A private URL of "worker". */
      readonly "WORKER_URL": string;
    };
  };
  "shop-staging/payments": {
    readonly env: {
      /** From `secretEnv`. */
      readonly "WEBHOOK_KEY": string;
      /** A private URL of "worker". */
      readonly "WORKER_URL": string;
    };
  };
}
