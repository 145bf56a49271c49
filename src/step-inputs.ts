/** What Terraform hands to each step of a deploy. `src/terraform/` writes these, and `src/provision/` reads them. */
import type { Kind, Spec } from "./fission/kinds";

/** Both appliers write as one manager, so that a switch between them leaves no field behind. */
export const TERRAFORM_MANAGER = "Terraform";

interface Named {
  readonly name: string;
  readonly namespace: string;
}

/** The object that a step is about. */
export interface Subject extends Named {
  /** Its construct's path, for messages. */
  readonly path: string;
  readonly fissionNamespace: string;
}

export interface HealthRequest {
  readonly method: string;
  readonly path: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string;
  /** Absent if any 2xx will do. */
  readonly status?: number;
}

export interface FunctionCheckInput extends Subject {
  readonly labels?: Record<string, string>;
  readonly spec: Spec<"Function">;
  readonly healthCheck?: HealthRequest;
}

export interface EnvironmentCheckInput extends Subject {
  readonly spec: Spec<"Environment">;
  /** By name, the functions that are not simply loaded: `false` skips one, and a request calls it too. */
  readonly functions: Readonly<Record<string, HealthRequest | false>>;
}

export interface ServeInput extends Subject {
  /** False if the step only repairs what Fission would never update. */
  readonly waits: boolean;
}

export interface BuilderInput extends Subject {
  readonly environment: string;
  /** How the names of this code's Packages start. */
  readonly prefix: string;
  readonly timeoutSeconds: number;
}

/** Its subject is the Job's function. */
export interface JobLogInput extends Omit<Subject, "path"> {
  readonly record: Named;
}

export interface Claim extends Named {
  readonly kind: Kind;
  readonly path: string;
}

/** An object that the user takes over from another tool. Paths are dotted, and start at its spec. */
export interface Adoption extends Named {
  readonly kind: Kind;
  /** The fields that are not sent, and must stay. */
  readonly kept: readonly string[];
  /** The lists that are sent, and must replace what is there. */
  readonly lists: readonly string[];
  /** For a function that is to have a Deployment: how it scales if it has had none. */
  readonly scale?: object;
}

export interface ClaimsInput {
  readonly stack: string;
  readonly adoptions: readonly Adoption[];
  /** Objects that the stack would take over if they exist. */
  readonly objects: readonly Claim[];
  /** Objects of this stack, each with one of another stack that it cannot stand beside. */
  readonly rivalries: readonly { readonly own: Claim; readonly rival: Claim; readonly rivalStack: string }[];
}

export interface PausedInput {
  readonly stack: string;
  readonly namespaces: readonly string[];
  /** Those that the stack has. */
  readonly triggers: readonly (Named & { readonly kind: Kind })[];
}

export interface InstalledInput {
  readonly path: string;
  readonly release: string;
  /** Whether Helm is about to write the release, or has. */
  readonly moment: "before" | "after";
  readonly fissionNamespace: string;
  readonly timeoutSeconds: number;
}

/** What to do where the deployer cannot run a step: end the deploy, say so in one line, or go on in silence. */
export type WhenUnable = "fail" | "say" | "skip";

export const NOTICE = "cdktf-fission: this deploy is not verified.";
