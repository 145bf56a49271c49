import path from "node:path";
import { hashFiles } from "../../archive/files";
import { type CodeSource, readSource } from "../../archive/source";
import { isUsable } from "../../cluster/builds";
import { LABELS } from "../../fission/labels";
import type { DescribedPackage } from "../../stack-description";
import type { LocalCluster } from "../cluster";

export function isWithin(file: string, root: string): boolean {
  return file === root || file.startsWith(root + path.sep);
}

type PackageSource = Pick<DescribedPackage, "name" | "namespace"> & { readonly source: CodeSource };

/** The local code of one Package, kept in step with the cluster without Terraform. */
export class LiveCode {
  watchPaths: readonly string[];
  /** An archive that the user built has no files to serve, so a change to it takes a deploy. */
  readonly isPacked: boolean;
  private hash: string;

  constructor(
    readonly origin: PackageSource,
    private readonly project: string,
  ) {
    const { files, watchPaths, packed } = readSource(origin.source, project);
    this.watchPaths = watchPaths;
    this.isPacked = packed !== undefined;
    this.hash = hashFiles(files);
  }

  covers(file: string): boolean {
    return this.watchPaths.some((root) => isWithin(file, root));
  }

  /** Makes the next `serve` happen even if the files look unchanged. */
  forget(): void {
    this.hash = "";
  }

  /** Serves the files as they are now. Returns false if they have not changed, or the Package is not deployed. */
  async serve({ api, codeOverrides }: LocalCluster): Promise<boolean> {
    const { name, namespace, source } = this.origin;
    const { files, watchPaths } = readSource(source, this.project);
    this.watchPaths = watchPaths;
    const previous = this.hash;
    this.hash = hashFiles(files);
    if (this.hash === previous) return false;
    const served = (await api.list("Package", { namespace, labelSelector: `${LABELS.package}=${name}` })).filter(
      isUsable,
    );
    for (const pkg of served) await codeOverrides.set(pkg, files);
    return served.length > 0;
  }
}
