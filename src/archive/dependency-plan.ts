import type { Conventions } from "../fission/code/languages";
import type { ArchiveFile } from "./files";
import type { Reader } from "./reader";
import type { CodeSource, SourceFiles } from "./source";

export interface Plan {
  /** The user's own files make the builder install or compile something. */
  readonly hasBuildFile?: boolean;
  /** `generated` does. */
  readonly installs?: boolean;
  /** The user's own code from other projects. */
  readonly borrowed?: readonly ArchiveFile[];
  readonly generated?: readonly ArchiveFile[];
}

export interface Subject {
  readonly source: CodeSource;
  readonly content: SourceFiles;
  readonly paths: readonly string[];
  readonly conventions: Conventions;
  readonly reader: Reader;
}
