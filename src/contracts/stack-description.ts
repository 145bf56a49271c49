/**
 * What the synth says about a stack, in a file beside its `cdk.tf.json`. The tools read this, not Terraform's text.
 * A value that only Terraform will know is absent. Within a format, fields are only added.
 */
import type { Reader } from "../archive/reader";
import type { CodeSource } from "../archive/source";
import type { CONVENTIONS, Language } from "../fission/code/languages";
import type { Protection } from "../fission/events/protection";
import type { Kind } from "../fission/kinds";
import type { StepName } from "./step-inputs";

export const DESCRIPTION_FILE = "fission.json";
export const DESCRIPTION_FORMAT = 1;

/** Stands in an object's `content` for a value that only Terraform will know. */
export const UNKNOWN = { $unknown: true } as const;

/** The variables by which `dev` speaks to the synth. */
export const DEV_VARIABLES = {
  /** A file to which the synth adds each path that code depends on, and a NUL. It does so even if it then fails. */
  watchList: "CDKTF_FISSION_WATCH_LIST",
  /** The cluster has nothing to adopt, so an adopted object is created under its name. */
  isLocal: "CDKTF_FISSION_LOCAL",
  /** Code is to run on this machine, so `installAtSynth` installs for that. `local env` sets it too. */
  runsHere: "CDKTF_FISSION_RUNS_HERE",
  /** Source maps name the files of this machine. */
  isDebugged: "CDKTF_FISSION_DEBUGGED",
} as const;

interface Declared {
  /** The path of the construct that declares it. */
  readonly construct: string;
  /** Its Terraform address, without an instance's key. */
  readonly address: string;
}

export interface DescribedObject extends Declared {
  readonly kind: Kind;
  readonly name?: string;
  /** Whether `name` is only the start of the name on the cluster. */
  readonly hasSuffix: boolean;
  readonly namespace?: string;
  readonly enabled?: boolean;
  /** Its labels, annotations and spec as they are sent, with `UNKNOWN` for each token. A Package has none. */
  readonly content?: object;
  /** For a Function: its `RELEASE_KEY_ANNOTATION`. */
  readonly releaseKey?: string;
}

/**
 * What a resource is for: the Secret of a function's or an Environment's `variables`, the `listing` of a Package's
 * files, the Kubernetes Job of a Job's `run`, or the `outcome` of that.
 */
export type Role = "variables" | "listing" | "run" | "outcome";

/** A construct that deploys something. */
export interface DescribedOwner {
  readonly construct: string;
  readonly kind: Kind | "Job";
  /** As the commands take them. */
  readonly name?: string;
  readonly namespace?: string;
  readonly fissionNamespace?: string;
  /** How the logical ids of its resources start. Absent if a token is part of its name. */
  readonly logicalId?: string;
  /** The addresses of its resources and data sources, but for those of owners inside it. */
  readonly addresses: readonly string[];
  /** The address of each of those that has a role. */
  readonly roles: Partial<Readonly<Record<Role, string>>>;
}

export interface DescribedStep extends Declared {
  readonly step: StepName;
  /** For a step that sees to many objects: the name of the local value that has an item for each, by its address. */
  readonly items?: string;
}

/** A block by which the library keeps track of the stack's deploys. It belongs to no construct. */
export interface DescribedBookkeeping {
  readonly address: string;
}

export interface DescribedNamespace {
  readonly name: string;
  /** False if the stack takes it to exist. */
  readonly isCreated: boolean;
}

export interface DescribedRoute extends Declared {
  readonly methods?: readonly string[];
  readonly host?: string;
  readonly path?: string;
  readonly isPrefix: boolean;
  readonly url?: string;
  /** The construct paths of its functions. */
  readonly functions: readonly string[];
  /** Set if its calls pass a gate. */
  readonly protection?: Protection;
}

export interface DescribedVariable {
  readonly name: string;
  /** The function's prop that has it, or its Environment. */
  readonly source: "env" | "secretEnv" | "calls" | "sends" | "environment";
  /** For a private URL: the construct path of the function that it leads to. */
  readonly callee?: string;
}

/** What the code of a Function or a Job can count on. */
export interface DescribedHandler {
  readonly construct: string;
  readonly language?: Language;
  readonly variables: readonly DescribedVariable[];
  readonly hasState: boolean;
}

export interface DescribedFile {
  readonly path: string;
  readonly size: number;
  readonly executable: boolean;
  readonly sha256: string;
}

/** A Package whose code is on the machine that synthesizes. */
export interface DescribedPackage extends Declared {
  /** The value of its `LABELS.package`. */
  readonly name: string;
  readonly namespace?: string;
  /** Paths start at the folder of `cdktf.json`. Absent for inline code. */
  readonly source?: Exclude<CodeSource, { kind: "inline" }>;
  /** What else the synth read the code by. */
  readonly reader: Omit<Reader, "conventions"> & { readonly conventions?: keyof typeof CONVENTIONS };
  /** For each function, its `entrypoint` prop and what Fission is told. */
  readonly entries: readonly { readonly given?: string; readonly functionName?: string }[];
  /** The construct paths of the functions and Jobs that run it. */
  readonly users: readonly string[];
  readonly isBuilt: boolean;
  /** The library's own, if it replaces the builder's. */
  readonly buildCommand?: string;
  /** The user's own. */
  readonly files: readonly DescribedFile[];
  /** Those that the user edits, in the form of file-listing.ts. */
  readonly listing?: string;
}

export interface DescribedWarning {
  readonly construct: string;
  readonly id: string;
  /** As CDKTF's manifest has it. */
  readonly message: string;
}

/** Its address is that of the Helm release. */
export interface DescribedInstallation extends Declared {
  readonly version: string;
  readonly namespace: string;
}

export interface StackContents {
  readonly objects: readonly DescribedObject[];
  readonly steps: readonly DescribedStep[];
  readonly bookkeeping: readonly DescribedBookkeeping[];
  readonly owners: readonly DescribedOwner[];
  readonly namespaces: readonly DescribedNamespace[];
  readonly routes: readonly DescribedRoute[];
  readonly handlers: readonly DescribedHandler[];
  readonly packages: readonly DescribedPackage[];
  readonly installations: readonly DescribedInstallation[];
  readonly warnings: readonly DescribedWarning[];
}

export interface StackDescription extends StackContents {
  readonly format: typeof DESCRIPTION_FORMAT;
  readonly stack: string;
}

/** For a stack that has none of the library's constructs. */
export function emptyDescription(stack: string): StackDescription {
  return {
    format: DESCRIPTION_FORMAT,
    stack,
    objects: [],
    steps: [],
    bookkeeping: [],
    owners: [],
    namespaces: [],
    routes: [],
    handlers: [],
    packages: [],
    installations: [],
    warnings: [],
  };
}
