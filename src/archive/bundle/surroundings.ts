import { existsSync } from "node:fs";
import path from "node:path";
import { dependenciesOf, type NpmManifest, readManifest } from "../npm";
import type { Reading } from "../reading";
import { ancestorsOf } from "../text";

/** The npm packages that the folders at and above a bundle's entry list, and have installed. */
export class Surroundings {
  private readonly folders: readonly string[];
  private ranges?: ReadonlyMap<string, string>;

  constructor(
    directory: string,
    private readonly reading: Reading,
  ) {
    this.folders = ancestorsOf(directory);
  }

  /** The range of each dependency. The nearest package.json wins. */
  get declared(): ReadonlyMap<string, string> {
    if (this.ranges) return this.ranges;
    const manifests = this.folders.map((folder) => path.join(folder, "package.json")).filter(existsSync);
    manifests.forEach((file) => this.reading.watch(file));
    const entries = manifests.toReversed().flatMap((file) => Object.entries(dependenciesOf(readManifest(file))));
    return (this.ranges = new Map(entries));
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
