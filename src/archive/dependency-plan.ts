import type { Conventions } from "../fission/code/languages";
import type { ArchiveFile } from "./files";
import type { Installed } from "./installed";
import type { Reader } from "./reader";
import type { CodeSource, SourceFiles } from "./source";

export interface Plan {
  /** The user's own files would make the builder install or compile something. */
  readonly hasBuildFile?: boolean;
  /** `generated` does. */
  readonly installs?: boolean;
  /** Runs one of the `generated` files, in place of the builder's own command. */
  readonly buildCommand?: string;
  /** What takes the place of a build, with `installAtSynth`. */
  readonly installed?: Installed;
  /** The user's own code from other projects. */
  readonly borrowed?: readonly ArchiveFile[];
  /** What state format 2 borrowed. The keys of Jobs hold its hash. */
  readonly borrowedAtFirst?: readonly ArchiveFile[];
  readonly generated?: readonly ArchiveFile[];
}

export interface Subject {
  readonly source: CodeSource;
  readonly content: SourceFiles;
  readonly paths: readonly string[];
  readonly conventions: Conventions;
  readonly reader: Reader;
}
