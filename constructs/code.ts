import type { BundleLoader, BundleOptions } from "../src/archive/bundle/options";
import type { AddOptions, DirectoryOptions } from "../src/archive/directory";
import type { SiteOptions } from "../src/archive/site/content";

export type { AddOptions, BundleLoader, BundleOptions, DirectoryOptions };

/** The options of `Code.fromUrl`. */
export interface UrlOptions {
  /**
   * The archive's SHA-256 in hex. Fission verifies it, and a new one rolls the code out.
   * @default - unchecked, and only a new URL rolls out
   */
  readonly sha256?: string;
}

/** The options of `Code.fromOci`. */
export interface OciOptions {
  /**
   * The folder of the image that holds the code.
   * @default - its root
   */
  readonly subPath?: string;
  /**
   * The names of Secrets that pull the image.
   * @default []
   */
  readonly imagePullSecrets?: readonly string[];
}

/** @internal The arguments as given. The Package checks them, since it has a path to name in an error. */
export type CodeOrigin =
  | {
      readonly kind: "directory";
      readonly path: string;
      readonly options: DirectoryOptions;
      readonly site?: SiteOptions;
    }
  | { readonly kind: "file"; readonly path: string }
  | { readonly kind: "bundle"; readonly path: string; readonly options: BundleOptions }
  | { readonly kind: "inline"; readonly text: string; readonly fileName: string }
  | { readonly kind: "url"; readonly url: string; readonly options: UrlOptions }
  | { readonly kind: "oci"; readonly image: string; readonly options: OciOptions };

/** Where a function's code comes from. Relative paths start at the folder of `cdktf.json`. */
export class Code {
  /** The files of a directory, zipped at synth. */
  static fromDirectory(directory: string, options: DirectoryOptions = {}): Code {
    return new Code({ kind: "directory", path: directory, options });
  }

  /** One source file, or an archive, which goes in unchanged. */
  static fromFile(path: string): Code {
    return new Code({ kind: "file", path });
  }

  /** Source text, as a file named `fileName`, such as `"main.py"`. */
  static fromInline(text: string, fileName: string): Code {
    return new Code({ kind: "inline", text, fileName });
  }

  /** A TypeScript or JavaScript handler or web application and all that it imports, bundled at synth into `main.mjs`. */
  static bundle(entry: string, options: BundleOptions = {}): Code {
    return new Code({ kind: "bundle", path: entry, options });
  }

  /** An archive that every new pod downloads, without credentials. */
  static fromUrl(url: string, options: UrlOptions = {}): Code {
    return new Code({ kind: "url", url, options });
  }

  /** An OCI image whose file system is the code, ready to run. Needs Fission 1.26. */
  static fromOci(image: string, options: OciOptions = {}): Code {
    return new Code({ kind: "oci", image, options });
  }

  /** @internal */
  static ofSite(directory: string, site: SiteOptions): Code {
    return new Code({ kind: "directory", path: directory, options: {}, site });
  }

  /** @internal */
  readonly origin: CodeOrigin;

  private constructor(origin: unknown) {
    this.origin = origin as CodeOrigin;
  }
}
