/** What the checks of local code go by. */
import type { Conventions } from "../fission/code/languages";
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
