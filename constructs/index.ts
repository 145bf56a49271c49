export type { AuthClaims } from "../src/contracts/auth-claims";
export type { State, WriteOptions } from "../src/contracts/state";
export type { Platform } from "../src/fission/code/platform";
export { type ApiKeyOptions, Auth, type JwtOptions } from "./auth";
export { Canary, type CanaryProps } from "./canary";
export {
  type AddOptions,
  type BundleLoader,
  type BundleOptions,
  Code,
  type DirectoryOptions,
  type OciOptions,
  type UrlOptions,
} from "./code";
export { configure } from "./configure";
export { ContainerFunction, type ContainerFunctionProps } from "./container-function";
export { Environment, type EnvironmentAttributes } from "./environment";
export { Executor, type ExecutorOptions, type PoolOptions, type ScalingOptions, type WarmWindow } from "./executor";
export { Function, type FunctionProps } from "./function";
export { FunctionBase, type IFunction } from "./function-base";
export type * from "./function-options";
export type * from "./handler";
export type * from "./http-options";
export { HttpTrigger, type HttpTriggerProps, type WeightedFunction } from "./http-trigger";
export { Installation, type InstallationProps } from "./installation";
export type { CommonProps, ExistingAttributes, ITenant, TriggerProps } from "./interfaces/common";
export type { EnvironmentProps, IEnvironment } from "./interfaces/environment";
export type { ICallable, ITopic } from "./interfaces/function";
export type { BuildOptions, IPackage } from "./interfaces/package";
export type { ConfigSource, ResourceOptions, ResourceRequests, SecretKeyReference } from "./interfaces/resources";
export type { ScheduleOptions, TimeTriggerProps } from "./interfaces/schedule";
export type { Applier, ConfigureOptions, IInstallation, WarningId } from "./interfaces/settings";
export { type DriverOptions, Job, type JobProps, type Toleration } from "./job";
export { MessageQueueTrigger, type MessageQueueTriggerProps, type MessageQueueType } from "./message-queue-trigger";
export { FissionObject, OwnedObject } from "./object";
export { Package, type PackageAttributes, type PackageProps } from "./package";
export { type CustomRuntimeOptions, Runtime } from "./runtime";
export { StaticSite, type StaticSiteProps } from "./static-site";
export {
  type CallStepOptions,
  type CatchOptions,
  type Choice,
  type ChoiceOptions,
  type Comparison,
  type FanOutOptions,
  type ResultOptions,
  type RetryOptions,
  Step,
  type StepOptions,
} from "./step";
export { Tenant, type TenantProps } from "./tenant";
export { TimeTrigger } from "./time-trigger";
export { Subscription, type SubscriptionOptions, Topic, type TopicProps } from "./topic";
export { Trigger } from "./trigger";
export { WatchTrigger, type WatchTriggerProps } from "./watch-trigger";
export { Workflow, type WorkflowProps } from "./workflow";
export { zipDirectory, type ZippedDirectory } from "./zip-directory";
