export const OLDEST_VERSION = "1.22";
export const NEWEST_VERSION = "1.27";

/** The first Fission release that has each feature. */
export const FEATURES = {
  internalRouter: "1.23",
  cors: "1.24",
  podRestrictions: "1.24",
  canary: "1.25",
  statusSubresource: "1.25",
  omittedReferenceNames: "1.25",
  fixedVersions: "1.25",
  relabelledPools: "1.25",
  latencyHistogram: "1.25",
  currentRoutes: "1.25",
  oci: "1.26",
  gateway: "1.26",
  streaming: "1.26",
  tool: "1.26",
  functionServices: "1.26",
  keptConnections: "1.26",
  tenant: "1.27",
} as const;

export type Feature = keyof typeof FEATURES;

/** The minor number of a version such as `1.27`, `1.27.0` or `v1.27.0`; NaN for anything else. */
export function minorOf(version: string): number {
  return Number(/^v?1\.(\d+)(\.\d+)?$/.exec(version)?.[1]);
}

export function atLeast(version: string, minimum: string): boolean {
  return minorOf(version) >= minorOf(minimum);
}

export function supports(version: string, feature: Feature): boolean {
  return atLeast(version, FEATURES[feature]);
}
