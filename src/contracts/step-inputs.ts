/** What Terraform hands to each step of a deploy. `src/terraform/` writes these, and `src/provision/` reads them. */
import type { ChartFeatureName } from "../fission/components/chart";
import type { Route } from "../fission/events/routes";
import type { Kind, Spec } from "../fission/kinds";
import type { Hiding } from "./front-door";
import type { Rollbacks } from "./rollbacks";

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

/** Which deploys a step belongs to. */
export interface Deployer {
  readonly stack: string;
  /** The value of `STATE_ANNOTATION`. */
  readonly state: string;
  /** The Secret that ties the state to this cluster. */
  readonly record: Named;
  /** When the state began to keep its record in that namespace. */
  readonly began: string;
  readonly fissionNamespace: string;
}

/** With this the record's name is that of the journal, in which the last step notes what it has found. */
export const JOURNAL_SUFFIX = "-journal";

/** The input of a step that sees to many objects at once. They are under their Terraform addresses. */
export interface Batch<Item> extends Deployer {
  readonly items: Readonly<Record<string, Item>>;
}

interface Verified extends Subject {
  readonly whenUnable: WhenUnable;
}

export interface RolloutSettings {
  readonly steps: readonly number[];
  readonly stepSeconds: number;
  readonly maxErrorPercent: number;
}

/** What a gate is about to guard. */
export interface GatePlan {
  readonly host: string;
  /** The names of the functions that no route may lead to directly. */
  readonly functions: readonly string[];
  /** As in its `GateTable`. */
  readonly private?: Hiding | null;
  readonly routes: readonly (Omit<Route, "host"> & {
    readonly hasAuth: boolean;
    readonly functions: readonly string[];
    readonly inner: { readonly name: string; readonly spec: Omit<Spec<"HTTPTrigger">, "functionref"> };
  })[];
}

export interface FunctionCheck extends Verified {
  readonly kind: "Function";
  readonly labels?: Record<string, string>;
  readonly spec: Spec<"Function">;
  readonly healthCheck?: HealthRequest;
  /** The spec has only the start of its Package's name, and Terraform may be still to create that. */
  readonly hasPrefix?: boolean;
  /** The `CHECKED_ANNOTATION` that it is to get. */
  readonly checked?: string;
  /** The same for `RELEASE_KEY_ANNOTATION`. */
  readonly releaseKey?: string;
  readonly rollout?: RolloutSettings;
  readonly gate?: GatePlan;
  /** If one of these is not there yet, a later step checks the function. */
  readonly callees?: readonly Named[];
}

/** An Environment as it will be once the checks have passed. */
export interface EnvironmentCheck extends Verified {
  readonly kind: "Environment";
  readonly labels?: Record<string, string>;
  readonly annotations?: Record<string, string>;
  readonly spec: Spec<"Environment">;
  /**
   * Set if the code that its functions have now is to be tried with it. By name, those that are not simply loaded:
   * `false` skips one, and a request calls it too.
   */
  readonly functions?: Readonly<Record<string, HealthRequest | false>>;
}

export interface CheckInput extends Batch<FunctionCheck | EnvironmentCheck> {
  /** As the plan has read them. */
  readonly rollbacks: Rollbacks;
  /** For a step that some functions have moved before: all of the stack's. */
  readonly functions?: readonly (Named & { readonly path: string })[];
}

/** An object that Terraform says it has written. */
export interface Written extends Omit<Verified, keyof Named> {
  /** Null if it is turned off. */
  readonly object: { readonly kind: Kind; readonly metadata: Named; readonly spec: object } | null;
  /** The dotted paths of fields that Fission may have changed since. */
  readonly computed: readonly string[];
  /** For a Function. */
  readonly release?: { readonly keepReleases: number; readonly healthCheck?: HealthRequest };
}

/** The kinds outside Fission's of which the library makes objects, for variables and Jobs. */
export const SUPPORTING_KINDS = {
  kubernetes_job_v1: "Job",
  kubernetes_network_policy_v1: "NetworkPolicy",
  kubernetes_role_binding_v1: "RoleBinding",
  kubernetes_role_v1: "Role",
  kubernetes_service_account_v1: "ServiceAccount",
  kubernetes_secret_v1: "Secret",
} as const;

export type OwnKind = Kind | (typeof SUPPORTING_KINDS)[keyof typeof SUPPORTING_KINDS];

export interface Declared extends Named {
  readonly kind: OwnKind;
  /** For an object whose name has a salt: its revision's id, and the salt. */
  readonly salt?: readonly [string, string];
  /** For one whose import needs computed fields: whether it has them now. See src/terraform/deploy/imports.ts. */
  readonly isImported?: boolean;
  /** For a Function. */
  readonly keepReleases?: number;
}

/** As far as the synth knows them. For an object with a suffix, the name is how it starts. */
export type Names = readonly (Named & { readonly kind: Kind })[];

/** A turn uses one of these resources up, and only a deploy that ends makes it again. See src/terraform/deploy/bridge.ts. */
export const SPARES = 4;

/** Counts the deploys that have changed which Functions, triggers and Environments the stack has. */
export interface Turn {
  readonly number: number;
  /** A hash of their names. */
  readonly names: string;
  /** How many of them there have been since a deploy ended. */
  readonly unfinished?: number;
}

export interface FinishInput extends Batch<Declared | null> {
  readonly stamp: string;
  readonly turn: Turn;
  /** What is to stay on the cluster though the stack does not have it. */
  readonly kept: Names;
  /** Unset if a token is part of a name. */
  readonly triggers?: Names;
  readonly namespaces: readonly string[];
}

/** A state from before format 3 has no record, and its `state` is empty. */
export interface ClearInput extends Pick<Deployer, "stack" | "state" | "began"> {
  readonly record?: Named;
  readonly namespaces: readonly string[];
}

/** What ties a Function or a subscription to data in Fission's store. */
export interface StoredData {
  readonly keyspace?: string;
  readonly hasDefaultKeyspace?: boolean;
  readonly topic?: string;
}

export interface BridgeInput extends Deployer, Pick<Turn, "names"> {
  /** The Functions, triggers, Workflows and Environments that stay. One with another `OUTLINE_ANNOTATION` is made anew. */
  readonly staying: readonly (Names[number] & { readonly outline?: string; readonly data?: StoredData })[];
}

export interface SchedulesInput extends Pick<Deployer, "state"> {
  /** Those that are about to be written. */
  readonly schedules: Names;
}

export interface BuilderInput extends Subject {
  readonly environment: string;
  /** The Environment that messages name, of which that may be a copy. */
  readonly shownAs: string;
  /** How the names of this code's Packages start. */
  readonly prefix: string;
  readonly timeoutSeconds: number;
}

/** Its subject is a site's Function. */
export interface KeepInput extends Subject {
  /** The name of the Package that it is about to get. */
  readonly package: string;
  /** Whether to wait for the keepers' pods. */
  readonly waits: boolean;
  /** Set once the Function is there, and before its route is: it takes over from the site that answers here. */
  readonly address?: Pick<Route, "host" | "path">;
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

/** What a construct can do nothing without. */
export interface FeatureNeed {
  readonly path: string;
  readonly fissionNamespace: string;
  /**
   * `privateRoute` is that of a queue trigger. `gateByHost` is a gate whose inner routes have secret hosts.
   * `callerAddress` is a limit that goes by the address which the router sees.
   */
  readonly feature: ChartFeatureName | "privateRoute" | "gate" | "gateByHost" | "callerAddress";
  /** How many warm pods. */
  readonly amount?: number;
  /** Where state is needed. */
  readonly namespace?: string;
}

export interface ClaimsInput {
  readonly features: readonly FeatureNeed[];
  readonly stack: string;
  readonly state: string;
  readonly adoptions: readonly Adoption[];
  /** Those that the synth knows, with the prefix that is sent for the root. */
  readonly routes: readonly (Route & Named & { readonly construct: string; readonly sent: string })[];
  /** The functions that its routes lead to, each either with `auth` or past no gate. */
  readonly accesses: readonly (Named & { readonly construct: string; readonly isProtected: boolean })[];
  /** Objects that the stack would take over if they exist. */
  readonly objects: readonly Claim[];
  /** Objects of this stack, each with one of another stack that it cannot stand beside. */
  readonly rivalries: readonly { readonly own: Claim; readonly rival: Claim; readonly rivalStack: string }[];
}

export interface InstalledInput {
  readonly path: string;
  readonly release: string;
  /** Whether Helm is about to write the release, or has. */
  readonly moment: "before" | "after";
  readonly fissionNamespace: string;
  readonly timeoutSeconds: number;
}

export interface UploadInput {
  readonly file: string;
  /** Where Terraform will read the URL and the checksum. */
  readonly receipt: string;
  readonly fissionNamespace: string;
  readonly namespace: string;
  /** A Package holds these bytes already. */
  readonly isStored: boolean;
}

export interface NamespaceInput {
  readonly name: string;
  readonly labels?: Record<string, string>;
  readonly annotations?: Record<string, string>;
  readonly stamp: string;
}

/** By each step's name, its input. */
export interface StepInputs {
  upload: UploadInput;
  namespace: NamespaceInput;
  claims: ClaimsInput;
  bridge: BridgeInput;
  "bridge-ahead": BridgeInput;
  "bridge-notice": Record<string, never>;
  "bridge-wait": Record<string, never>;
  lull: SchedulesInput;
  handover: SchedulesInput;
  builder: BuilderInput;
  check: CheckInput;
  keep: KeepInput;
  pool: Batch<Written>;
  serve: Batch<Written>;
  finish: FinishInput;
  clear: ClearInput;
  "job-log": JobLogInput;
  installed: InstalledInput;
}

export type StepName = keyof StepInputs;

/**
 * What to do where the deployer cannot run a step: end the deploy, say so in one line, or omit it in silence. A
 * connection that fails ends the deploy too, except with `skip`, which is for `verify: false`.
 */
export type WhenUnable = "fail" | "say" | "omit" | "skip";

/** Starts a line by which a step says which functions have reached a phase, as in `cdktf-fission checking: a, b`. */
export const phaseMark = (phase: string): string => `cdktf-fission ${phase}: `;

/** Follows a construct's path in a line that says why a step takes long. */
export const WAITING = ": waiting until ";

/** Starts any other line that the user must see. */
export const NOTE = "cdktf-fission note: ";

export const ITEMS_VARIABLE = "FISSION_STEP_ITEMS_";

/** The key of an object's item. It has no dot, or the tools would take it for a reference. */
export const itemKeyOf = (address: string): string => address.replace(".", "-");

/** Set by `deploy --changed`, which gives a step only some of its items. */
export const PARTIAL_VARIABLE = "FISSION_STEP_IS_PARTIAL";

export const NOTICE = "cdktf-fission: this deploy is not verified.";
