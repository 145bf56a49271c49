/** What the checks of local code go by. */
import type { Conventions } from "../fission/code/languages";
import type { Platform } from "../fission/code/platform";
import type { Destination } from "./installed";
import type { SourceFiles } from "./source";

/** What is known of the Environment and of the build. */
export interface Reader {
  /** Undefined for a runtime that the library does not know. */
  readonly conventions?: Conventions;
  /** Undefined to decide by the files. */
  readonly build?: boolean;
  /** A `buildCommand` may add or drop any file. */
  readonly hasOwnBuild?: boolean;
  readonly keepsArchive?: boolean;
  /** The Environment is of version 1: one bare file, and no entrypoint. */
  readonly takesOneFile?: boolean;
  /** The images are the library's pinned ones, or copies of them. */
  readonly isStock?: boolean;
  /** Known only for an Environment of this app with official images. */
  readonly platform?: Platform;
  /** Set if dependencies are to be installed at synth. */
  readonly destination?: Destination;
  /** The Environment runs a builder when it is asked to. */
  readonly offersBuilder?: boolean;
}

/** What has been found out of some code. */
export interface CodeFacts {
  readonly reader: Reader;
  readonly content: SourceFiles;
  readonly paths: readonly string[] | undefined;
  readonly conventions: Conventions;
  readonly needsBuild: boolean;
}
