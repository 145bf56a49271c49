import path from "node:path";

/** The absolute path of a file that ships in this package, whether the caller runs from `src/` or from `dist/`. */
export function packageFile(relativePath: string): string {
  return path.join(path.dirname(require.resolve("cdktf-fission/package.json")), relativePath);
}
