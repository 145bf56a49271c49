/** The defaults in force at a construct: `configure`'s, from the nearest scope outwards. */
import type { Construct } from "constructs";
import { DEFAULTS } from "../../src/fission/defaults";
import { atLeast, type Feature, FEATURES, NEWEST_VERSION } from "../../src/fission/versions";
import { Target } from "../../src/terraform/target";
import { fail } from "../checks/errors";
import type { ConfigureOptions } from "../configure";

type Defaulted = "namespace" | "fissionNamespace" | "fissionVersion" | "applier";
export type Settings = ConfigureOptions & Required<Pick<ConfigureOptions, Defaulted>>;

const UNCONFIGURED: Settings = {
  namespace: DEFAULTS.namespace,
  fissionNamespace: DEFAULTS.fissionNamespace,
  fissionVersion: NEWEST_VERSION,
  applier: "kubernetes",
};

const configured = new WeakMap<Construct, ConfigureOptions>();

export function addSettings(scope: Construct, options: ConfigureOptions): void {
  const given = Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
  configured.set(scope, { ...configured.get(scope), ...given });
}

export function settingsOf(construct: Construct): Settings {
  return construct.node.scopes.reduce((settings, scope) => ({ ...settings, ...configured.get(scope) }), UNCONFIGURED);
}

export function targetOf(construct: Construct): Target {
  const settings = settingsOf(construct);
  const target = new Target(construct, settings);
  if (settings.provider && settings.provider.cdktfStack !== target.stack) {
    fail(
      construct,
      `the configured provider ${settings.provider.node.path} is in another stack. Configure each stack with its own.`,
    );
  }
  if (settings.previousApplier === settings.applier) {
    fail(construct, `previousApplier and applier are both "${settings.applier}". Set applier to the new one.`);
  }
  return target;
}

export function requireFeature(construct: Construct, feature: Feature, what: string): void {
  requireRelease(construct, FEATURES[feature], what);
}

export function requireRelease(construct: Construct, since: string, what: string): void {
  const { fissionVersion } = settingsOf(construct);
  if (atLeast(fissionVersion, since)) return;
  const fix = "Remove it, or upgrade Fission and raise fissionVersion.";
  fail(construct, `${what} needs Fission ${since} or later, and fissionVersion is ${fissionVersion}. ${fix}`);
}
