/** The only import of the framework, so that aliasing `cdktf` to CDK Terrain covers the whole library. */
export {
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
} from "cdktf";
export type { IResolvable, IResolveContext, ISynthesisSession, ITerraformDependable } from "cdktf";
