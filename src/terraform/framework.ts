// The only way to the framework, so that the whole library uses the one that the app does.
// What this file declares is stripped from its .d.ts file, where the last line gives users their framework's own types.
import { createRequire } from "node:module";
import { chooseFramework } from "./framework-choice";
import type * as Framework from "./framework-types";

/** @internal */
export const {
  Annotations,
  App,
  DefaultTokenResolver,
  dependable,
  ref,
  StringConcat,
  TerraformDataSource,
  TerraformLocal,
  TerraformProvider,
  TerraformResource,
  TerraformStack,
  Token,
  Tokenization,
} = createRequire(__filename)(chooseFramework()) as typeof Framework;

/** @internal */
export type TerraformLocal = Framework.TerraformLocal;
/** @internal */
export type TerraformProvider = Framework.TerraformProvider;
/** @internal */
export type TerraformResource = Framework.TerraformResource;
/** @internal */
export type TerraformStack = Framework.TerraformStack;

export type * from "./framework-types";
