import path from "node:path";
import { LocalCode } from "../../archive/local-code";
import type { Reading } from "../../archive/reading";
import type { CodeSource } from "../../archive/source";
import { isUsable } from "../../cluster/deployed/builds";
import type { FissionPackage } from "../../cluster/deployed/functions";
import type { DescribedPackage } from "../../contracts/stack-description";
import { CONVENTIONS } from "../../fission/code/languages";
import { LABELS } from "../../fission/labels";
import type { LocalCluster } from "../cluster";

export function isWithin(file: string, root: string): boolean {
  return file === root || file.startsWith(root + path.sep);
}

export type PackageSource = DescribedPackage & { readonly source: CodeSource };

/** With "needs deploy", the synth would now make more of the files than other bytes. */
export type Outcome = "unchanged" | "served" | "needs deploy";

/** The local code of one Package, kept in step with the cluster without Terraform. */
export class LiveCode {
  private watched = new Set<string>();
  private hash: string;

  constructor(
    readonly origin: PackageSource,
    private readonly reading: Reading,
  ) {
    this.hash = this.read().code.shippedHash;
  }

  covers(file: string): boolean {
    return [...this.watched].some((root) => isWithin(file, root));
  }

  /** Makes the next `serve` happen even if the files look unchanged. */
  forget(): void {
    this.hash = "";
  }

  /** Serves the files as they are now, if they have changed and the Package is deployed. */
  async serve({ api, codeOverrides }: LocalCluster): Promise<Outcome> {
    const { name, namespace } = this.origin;
    const deployed = async (): Promise<FissionPackage[]> =>
      (await api.list("Package", { namespace, labelSelector: `${LABELS.package}=${name}` })).filter(isUsable);
    let code: LocalCode, isAsDeployed: boolean;
    try {
      ({ code, isAsDeployed } = this.read());
    } catch (error) {
      // So that undoing the edit counts as a save too.
      this.forget();
      for (const pkg of await deployed()) codeOverrides.refuse(pkg, error);
      throw error;
    }
    if (code.shippedHash === this.hash) return "unchanged";
    this.hash = code.shippedHash;
    // An archive that the user built, or a bare file, has no folder to serve.
    if (!isAsDeployed || code.bareFile) return "needs deploy";
    const served = await deployed();
    for (const pkg of served) await codeOverrides.set(pkg, code.uninstalledFiles, code.installed?.folder);
    return served.length > 0 ? "served" : "unchanged";
  }

  private read(): { code: LocalCode; isAsDeployed: boolean } {
    const { source, reader, entries, isBuilt, buildCommand } = this.origin;
    const needed = new Set<string>();
    const watch = (file: string): void => {
      needed.add(file);
      // For as long as the code cannot be read, what it last depended on counts too.
      this.watched.add(file);
      this.reading.watch(file);
    };
    const conventions = reader.conventions && CONVENTIONS[reader.conventions];
    const code = new LocalCode(source, { ...reader, conventions }, { ...this.reading, watch });
    this.watched = needed;
    const moved = entries.filter(({ given, functionName }) => code.enter(given).functionName !== functionName);
    return {
      code,
      isAsDeployed: code.needsBuild === isBuilt && code.buildCommand === buildCommand && moved.length === 0,
    };
  }
}
