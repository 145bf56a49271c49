/** Moves a project that is written for CDKTF to CDK Terrain, so that both have one source. */

type Versions = Readonly<Record<string, string>>;

export interface Packages {
  readonly dependencies: Versions;
  readonly devDependencies: Versions;
}

const FORK: Versions = { "@cdktn/provider-kubernetes": "^17.1.0", cdktn: "^0.24.0" };

function withoutCdktf(versions: Versions): Versions {
  const kept = Object.entries(versions).filter(([name]) => !/^(@cdktf\/.*|cdktf|cdktf-cli)$/.test(name));
  // In npm's order, so that an install does not rewrite the file.
  return Object.fromEntries(kept.sort(([a], [b]) => a.localeCompare(b, "en")));
}

/** Without `cdktn-cli`, which needs a later Node than this library does. The library's own `deploy` takes its place. */
export function packagesOnFork({ dependencies, devDependencies }: Packages): Packages {
  return { dependencies: withoutCdktf({ ...dependencies, ...FORK }), devDependencies: withoutCdktf(devDependencies) };
}

/** For a stack, its test or its README. */
export function textOnFork(text: string): string {
  return text
    .replace(/^(import .* from "@?)cdktf(?=["/])/gm, "$1cdktn")
    .replace(/^npx cdktf deploy +/gm, (command) => "npx cdktf-fission deploy ".padEnd(command.length));
}
