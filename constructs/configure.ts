import type { Construct } from "constructs";
import { DEV_VARIABLES } from "../src/contracts/stack-description";
import { DEFAULTS } from "../src/fission/defaults";
import { factsOf } from "../src/fission/kinds";
import { Release } from "../src/fission/releases";
import { TerraformProvider } from "../src/terraform/framework";
import { check, strict } from "./checks/check";
import { namespace } from "./checks/common-props";
import { fail } from "./checks/errors";
import { dnsLabel, flag, hostName, httpUrl, integer, literal, must, oneOf, textThat, word } from "./checks/schemas";
import { warningIds } from "./checks/warnings";
import { Installation } from "./installation";
import type { ConfigureOptions } from "./interfaces/settings";
import { FissionObject } from "./object";
import { addSettings } from "./scopes/settings";
import { keepReleases } from "./workloads/release";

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
  keepReleases: keepReleases.optional(),
  gatePods: integer(1).optional(),
  helperImage: word.optional(),
  helperImagePullSecret: hostName.optional(),
  silenceWarnings: warningIds.optional(),
});

/** Sets defaults for the constructs that are then created under `scope`. The nearest scope's option wins. */
export function configure(scope: Construct, options: ConfigureOptions): void {
  check(scope, schema, options);
  // A Tenant has to exist before it can be made the default namespace, and reads none of these.
  const sparesTenants = Object.keys(options).every((key) =>
    ["namespace", "routerUrl", "routePrefix", "host", "verify", "keepReleases", "silenceWarnings"].includes(key),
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
