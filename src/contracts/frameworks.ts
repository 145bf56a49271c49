/** The packages that an app can be written on: CDKTF, and its fork CDK Terrain. */
export const FRAMEWORKS = ["cdktf", "cdktn"] as const;

export type FrameworkName = (typeof FRAMEWORKS)[number];
