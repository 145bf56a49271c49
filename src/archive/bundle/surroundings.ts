import { existsSync } from "node:fs";
import path from "node:path";
import { dependenciesOf, type NpmManifest, readManifest } from "../npm/manifest";
import type { Reading } from "../reading";
import { ancestorsOf } from "../text";

/** The npm packages that the folders at and above a bundle's entry list, and have installed. */
export class Surroundings {
  private readonly folders: readonly string[];
  private listed?: ReadonlyMap<string, { range: string; folder: string }>;

  constructor(
    directory: string,
    private readonly reading: Reading,
  ) {
    this.folders = ancestorsOf(directory);
  }

  /** The range of each dependency, and the folder that lists it. The nearest package.json wins. */
  get declared(): ReadonlyMap<string, { range: string; folder: string }> {
    if (this.listed) return this.listed;
    const manifests = this.folders.map((folder) => path.join(folder, "package.json")).filter(existsSync);
    manifests.forEach((file) => this.reading.watch(file));
    const entries = manifests
      .toReversed()
      .flatMap((file) =>
        Object.entries(dependenciesOf(readManifest(file))).map(
          ([name, range]) => [name, { range, folder: path.dirname(file) }] as const,
        ),
      );
    return (this.listed = new Map(entries));
  }

  installed(name: string): NpmManifest | undefined {
    const file = this.folders.map((folder) => path.join(folder, "node_modules", name, "package.json")).find(existsSync);
    return file ? readManifest(file) : undefined;
  }

  /** What the package expects its user to install, and this project does, such as an ORM's driver. */
  peersOf(name: string): string[] {
    const { peerDependencies, peerDependenciesMeta } = this.installed(name) ?? {};
    return Object.keys({ ...peerDependencies, ...peerDependenciesMeta }).filter((peer) => this.declared.has(peer));
  }
}
