/** A Package, as functions know it. */
import type { Platform } from "../../src/fission/code/platform";
import type { PlainPackage } from "../../src/terraform/deploy/members";
import type { Text } from "../../src/terraform/expression";
import type { CodeKeys } from "../../src/terraform/jobs/run";
import type { FissionObject, OwnedObject } from "../object";
import type { FunctionEntry } from "../packaging/entry";
import type { IEnvironment } from "./environment";
import type { WarningId } from "./settings";

/** How code is built, for a `Package` or for the one that a `Function` makes from its `code`. */
export interface BuildOptions {
  /**
   * Whether the code goes through the Environment's builder.
   * @default - true with a `buildCommand`, a `requirements.txt`, dependencies in `pyproject.toml`, `Pipfile` or
   * `package.json`, or a compiled language
   */
  readonly build?: boolean;
  /**
   * Install Python's or Node's dependencies on this machine, with uv or npm, so that no builder is needed. They are
   * for the official image on amd64, unless you give another platform.
   * @default false
   */
  readonly installAtSynth?: boolean | Platform;
  /**
   * The program that builds, with its arguments. It runs with no shell, reads `$SRC_PKG` and must create `$DEPLOY_PKG`.
   * @default - the builder's own
   */
  readonly buildCommand?: string;
  /**
   * Raise it to build and roll out unchanged code again.
   * @default 0
   */
  readonly buildId?: number;
  /**
   * How long the deploy waits for Fission to build or accept the code.
   * @default 600
   */
  readonly buildTimeoutSeconds?: number;
  /**
   * Warnings about this code that are not given.
   * @default []
   */
  readonly silenceWarnings?: readonly WarningId[];
}

/** A Package of this stack, or one from `Package.fromName`. */
export interface IPackage extends FissionObject {
  /** The Environment that builds and runs the code. */
  readonly environment: IEnvironment;
  /** @internal `name`, for use within its stack. Ask at synth. */
  readonly currentName: Text;
  /** @internal Ask at synth. */
  readonly plain?: PlainPackage;
  /** @internal */
  readonly codeKeys: CodeKeys;
  /** @internal What `user` runs of the code, given its `entrypoint` prop. */
  enter(user: OwnedObject, entrypoint: string | undefined): FunctionEntry;
  /** @internal Fails if `user` could lose the code while it runs it. */
  checkUser(user: FissionObject): void;
}
