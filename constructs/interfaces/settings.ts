/** What `configure` takes. */
import type { Construct } from "constructs";
import type { ChartFeatureName } from "../../src/fission/components/chart";
import type { TerraformProvider } from "../../src/terraform/framework";
import type { ClusterObject, ITenant } from "./common";

/** An `Installation`, as `configure` knows it. */
export interface IInstallation extends Construct {
  /** The Fission release. */
  readonly version: string;
  /** The namespace of Fission's own components. */
  readonly namespace: string;
  /** @internal Told of what deploys to it. */
  readonly needs: {
    valueAt(path: string): unknown;
    addObject(object: ClusterObject): void;
    addFeature(user: Construct, name: ChartFeatureName, warmPods?: number): void;
  };
}

/** The Terraform resource that writes Fission's objects: `kubernetes_manifest` or `kubectl_manifest`. */
export type Applier = "kubernetes" | "kubectl";

/** A likely mistake that the synth warns of. */
export type WarningId =
  | "credentials-in-package"
  | "shadowed-module"
  | "unrouted-method"
  | "split-cluster"
  | "claimed-twice"
  | "mixed-cors"
  | "order-decides-name"
  | "unsigned-queue"
  | "lost-path"
  | "never-scales"
  | "unchecked-canary"
  | "no-lock-file"
  | "unknown-field"
  | "not-installed"
  | "overridden-pin"
  | "missing-from-bundle"
  | "bundle-changes-meaning"
  | "foreign-syntax";

/** Defaults for every construct under a scope. */
export interface ConfigureOptions {
  /**
   * The namespace of objects that name none.
   * @default "default"
   */
  readonly namespace?: string | ITenant;
  /**
   * The namespace in which Fission itself is installed.
   * @default "fission"
   */
  readonly fissionNamespace?: string;
  /**
   * The cluster's Fission release, from `"1.22"` on. A feature that it lacks stops the synth.
   * @default "1.27"
   */
  readonly fissionVersion?: string;
  /**
   * The Fission that the scope deploys to, in another stack of the app. That stack deploys first, with the Helm values
   * that this scope's constructs need, and gives `fissionVersion` and `fissionNamespace`.
   * @default - Fission is installed already
   */
  readonly installation?: IInstallation;
  /**
   * Where callers reach Fission's router. It is the start of each `HttpTrigger.url`.
   * @default - the router's address inside the cluster
   */
  readonly routerUrl?: string;
  /**
   * What every route's `path` or `prefix` starts with, as in `"/staging"`. With `""` a scope has none again.
   * @default ""
   */
  readonly routePrefix?: string;
  /**
   * The `host` of routes that name none.
   * @default - any host
   */
  readonly host?: string;
  /**
   * The kubernetes provider to deploy with, for a stack that has several.
   * @default - the stack's kubernetes provider that has no alias
   */
  readonly provider?: TerraformProvider;
  /**
   * `"kubectl"` plans many times faster, through the alekc/kubectl provider, which the library declares itself.
   * @default "kubernetes"
   */
  readonly applier?: Applier;
  /**
   * Set this for the one deploy that changes `applier` on a live stack, so that nothing is deleted.
   * @default - no switch is under way
   */
  readonly previousApplier?: Applier;
  /**
   * Whether a deploy loads new code before it gets traffic, and ends only once it answers. With true, a deployer who
   * cannot check fails.
   * @default - check wherever the deployer can, and else say why not in one line
   */
  readonly verify?: boolean;
  /**
   * How many earlier releases of each function the cluster keeps, for `cdktf-fission rollback`.
   * @default 5
   */
  readonly keepReleases?: number;
  /**
   * How many pods run a gate, the function that checks `auth` and `rateLimit`. Each counts calls by itself.
   * @default 1
   */
  readonly gatePods?: number;
  /**
   * The image of the library's own functions: a gate, a site's server, a Workflow's starter and RabbitMQ's relay.
   * @default - that of `Runtime.NODE`
   */
  readonly helperImage?: string;
  /**
   * The Secret with which that image is pulled.
   * @default - none
   */
  readonly helperImagePullSecret?: string;
  /**
   * Warnings that no construct under the scope gives.
   * @default []
   */
  readonly silenceWarnings?: readonly WarningId[];
}
