import type { Construct } from "constructs";
import { DEV_VARIABLES } from "../src/contracts/stack-description";
import { DEFAULTS } from "../src/fission/defaults";
import { factsOf } from "../src/fission/kinds";
import { Release } from "../src/fission/releases";
import { TerraformProvider } from "../src/terraform/framework";
import { check, strict } from "./checks/check";
import { namespace } from "./checks/common-props";
import { fail } from "./checks/errors";
import { dnsLabel, flag, hostName, httpUrl, literal, must, oneOf, textThat } from "./checks/schemas";
import { warningIds } from "./checks/warnings";
import { Installation } from "./installation";
import { FissionObject } from "./object";
import { addSettings } from "./scopes/settings";
import type { Tenant } from "./tenant";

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
  readonly namespace?: string | Tenant;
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
  readonly installation?: Installation;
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
   * Warnings that no construct under the scope gives.
   * @default []
   */
  readonly silenceWarnings?: readonly WarningId[];
}

const applier = literal(oneOf(["kubernetes", "kubectl"])).optional();
const version = textThat(
  `a Fission release such as "${Release.DEFAULT.name}", and ${Release.OLDEST.name} or later`,
  (value) => Release.parse(value)?.isBefore(Release.OLDEST) === false,
);
const routePrefix = textThat('a path such as "/staging", with no slash at its end and no variable', (value) =>
  /^(\/[^/{}?#\s]+)*$/.test(value),
);
const isKubernetesProvider = (value: unknown): boolean =>
  TerraformProvider.isTerraformProvider(value) && value.terraformResourceType === "kubernetes";

const schema = strict<ConfigureOptions>({
  namespace: namespace.optional(),
  fissionNamespace: dnsLabel().optional(),
  fissionVersion: literal(version).optional(),
  installation: must("an Installation", (value) => value instanceof Installation).optional(),
  routerUrl: httpUrl.optional(),
  routePrefix: routePrefix.optional(),
  host: hostName.optional(),
  provider: must("a KubernetesProvider", isKubernetesProvider).optional(),
  applier,
  previousApplier: applier,
  verify: flag.optional(),
  silenceWarnings: warningIds.optional(),
});

/** Sets defaults for the constructs that are then created under `scope`. The nearest scope's option wins. */
export function configure(scope: Construct, options: ConfigureOptions): void {
  check(scope, schema, options);
  // A Tenant has to exist before it can be made the default namespace, and reads none of these.
  const sparesTenants = Object.keys(options).every((key) =>
    ["namespace", "routerUrl", "routePrefix", "host", "verify", "silenceWarnings"].includes(key),
  );
  const tooEarly = scope.node
    .findAll()
    .find((child) => child instanceof FissionObject && !(sparesTenants && factsOf(child.kind).isClusterScoped));
  if (tooEarly) fail(scope, `configure came after ${tooEarly.node.path}, which would miss it. Call configure first.`);
  addSettings(scope, { ...options, ...settingsFrom(scope, options) });
}

function settingsFrom(scope: Construct, { installation, ...rest }: ConfigureOptions): ConfigureOptions {
  if (!installation) return {};
  const repeated = (["fissionVersion", "fissionNamespace"] as const).find((key) => rest[key] !== undefined);
  if (repeated) fail(scope, `${repeated} has no effect beside installation. Remove it.`);
  // The local cluster stands in for the Installation.
  const fissionNamespace = process.env[DEV_VARIABLES.isLocal] ? DEFAULTS.fissionNamespace : installation.namespace;
  return { fissionVersion: installation.version, fissionNamespace };
}
