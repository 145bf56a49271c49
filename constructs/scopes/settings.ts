/** The defaults in force at a construct: `configure`'s, from the nearest scope outwards. */
import type { Construct } from "constructs";
import { DEFAULTS } from "../../src/fission/defaults";
import { type Feature, Release } from "../../src/fission/releases";
import { Target } from "../../src/terraform/target";
import { fail } from "../checks/errors";
import type { ConfigureOptions } from "../interfaces/settings";

type Defaulted = "namespace" | "fissionNamespace" | "fissionVersion" | "applier";
export type Settings = ConfigureOptions & Required<Pick<ConfigureOptions, Defaulted>>;

const UNCONFIGURED: Settings = {
  namespace: DEFAULTS.namespace,
  fissionNamespace: DEFAULTS.fissionNamespace,
  fissionVersion: Release.DEFAULT.name,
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

/** The release of Fission that `construct` is for. */
export function releaseOf(construct: Construct): Release {
  return Release.of(settingsOf(construct).fissionVersion);
}

export function requireFeature(construct: Construct, feature: Feature | undefined, what: string): void {
  const release = releaseOf(construct);
  if (release.has(feature)) return;
  const { name } = Release.firstWith(feature!);
  const fix = "Remove it, or upgrade Fission and raise fissionVersion.";
  fail(construct, `${what} needs Fission ${name} or later, and fissionVersion is ${release.text}. ${fix}`);
}
