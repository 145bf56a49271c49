import type { AddOptions } from "../directory";

/** What importing a file gives: its text, its bytes in one of three forms, nothing, or the module that it is. */
export type BundleLoader = "text" | "binary" | "base64" | "dataurl" | "empty" | "json" | "js" | "jsx" | "ts" | "tsx";

export const LOADERS = ["text", "binary", "base64", "dataurl", "empty", "json", "js", "jsx", "ts", "tsx"] as const;

/** The options of `Code.bundle`. */
export interface BundleOptions extends AddOptions {
  /**
   * Packages to leave out of the bundle, where `*` is a wildcard. The builder installs those that are among the
   * `dependencies` of a `package.json` at or above the entry.
   * @default []
   */
  readonly external?: readonly string[];
  /**
   * How to import files, by extension, as in `{ ".html": "text" }`.
   * @default - code, `.json` and `.txt`
   */
  readonly loader?: Readonly<Record<string, BundleLoader>>;
  /**
   * Global names to replace with JavaScript, as in `{ VERSION: JSON.stringify("1.2") }`.
   * @default {}
   */
  readonly define?: Readonly<Record<string, string>>;
  /**
   * Make the bundle small. Functions and classes keep their names.
   * @default true
   */
  readonly minify?: boolean;
  /**
   * Ship a source map, so that stack traces name your own files and lines.
   * @default true
   */
  readonly sourceMap?: boolean;
}
