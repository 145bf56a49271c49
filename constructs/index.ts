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
export { type Applier, configure, type ConfigureOptions, type WarningId } from "./configure";
export { ContainerFunction, type ContainerFunctionProps } from "./container-function";
export { Environment, type EnvironmentAttributes, type EnvironmentProps, type IEnvironment } from "./environment";
export { Executor, type ExecutorOptions, type PoolOptions, type ScalingOptions } from "./executor";
export { Function, type FunctionProps } from "./function";
export { FunctionBase, type IFunction } from "./function-base";
export type * from "./function-options";
export type * from "./handler";
export type * from "./http-options";
export { HttpTrigger, type HttpTriggerProps, type RouteOptions, type WeightedFunction } from "./http-trigger";
export { Installation, type InstallationProps } from "./installation";
export { type DriverOptions, Job, type JobProps, type Toleration } from "./job";
export { MessageQueueTrigger, type MessageQueueTriggerProps, type MessageQueueType } from "./message-queue-trigger";
export { type CommonProps, type ExistingAttributes, FissionObject, OwnedObject } from "./object";
export { type BuildOptions, type IPackage, Package, type PackageAttributes, type PackageProps } from "./package";
export { type CustomRuntimeOptions, Runtime } from "./runtime";
export { Tenant, type TenantProps } from "./tenant";
export { type ScheduleOptions, TimeTrigger, type TimeTriggerProps } from "./time-trigger";
export { Trigger, type TriggerProps } from "./trigger";
export { WatchTrigger, type WatchTriggerProps } from "./watch-trigger";
export { zipDirectory, type ZippedDirectory } from "./zip-directory";
