/** How Fission's executor and builder manager label and fill the Deployments that they make. */
import { DEFAULTS } from "../defaults";
import type { Spec } from "../kinds";

/** The sidecar that brings a pod its code. */
export const FETCHER = "fetcher";
export const RUNTIME_PORT = 8888;

/** On a pooled pod from 1.26: the generation of the Function that it has loaded. */
export const GENERATION_LABEL = "fission.io/function-generation";

/** On a Deployment's pod template, as `kubectl rollout restart` sets it. */
export const RESTARTED_ANNOTATION = "kubectl.kubernetes.io/restartedAt";

type Labels = Record<string, string>;

interface Identified {
  readonly metadata: { name: string; namespace?: string; uid?: string; resourceVersion?: string; labels?: Labels };
}

function environmentLabels({ metadata: { name, namespace = "", uid = "" } }: Identified): Labels {
  return { environmentName: name, environmentNamespace: namespace, environmentUid: uid };
}

/** A selector cannot change, so Fission can update no Deployment whose selector is not this any more. */
export function functionSelector(fn: Identified, environment: Identified | undefined): Labels {
  const { name, namespace = "", uid = "", labels } = fn.metadata;
  const own = { functionName: name, functionNamespace: namespace, functionUid: uid };
  if (!environment) return { ...labels, ...own, executorType: "container" };
  return {
    executorType: "newdeploy",
    ...environmentLabels(environment),
    ...own,
    ...environment.metadata.labels,
    ...labels,
  };
}

export function poolSelector(environment: Identified): Labels {
  return {
    ...environment.metadata.labels,
    ...environmentLabels(environment),
    executorType: "poolmgr",
    managed: "true",
  };
}

/** The labels in `selector`, as `key=value`, that the pods of the Environment's pool would no longer have. */
export function lostLabels(selector: Labels, environment: Identified): string[] {
  const labels = poolSelector(environment);
  return Object.entries(selector).flatMap(([key, value]) => (labels[key] === value ? [] : `${key}=${value}`));
}

/** A build waits for a builder with these, so for one that was made after the Environment's last write. */
export function builderSelector({ metadata: { name, resourceVersion = "" } }: Identified): Labels {
  return { owner: "buildermgr", envName: name, envResourceVersion: resourceVersion };
}

/** `poolmgr`, `newdeploy` or `container`. */
export function executorOf({ spec }: { readonly spec: Spec<"Function"> }): string {
  return spec.InvokeStrategy.ExecutionStrategy?.ExecutorType ?? "";
}

export function poolSizeOf(spec: Spec<"Environment">): number {
  if (spec.allowedFunctionsPerContainer === "infinite") return 1;
  return spec.version < 3 ? DEFAULTS.poolSize : (spec.poolsize ?? 0);
}

/** The flag whose value tells a Deployment's fetcher what to load. */
export const LOAD_FLAG = "-specialize-request";

/** The part of that value that comes from the Function's spec. */
export interface LoadRequest {
  readonly FetchReq: {
    readonly package: { readonly name?: string; readonly resourceVersion?: string };
    readonly secretList?: readonly { readonly name: string }[] | null;
    readonly configMapList?: readonly { readonly name: string }[] | null;
  };
  readonly LoadReq: { readonly functionName: string };
}

export function loadRequestOf({ package: code, secrets, configmaps }: Spec<"Function">): LoadRequest {
  const { name, resourceversion } = code.packageref ?? {};
  return {
    FetchReq: { package: { name, resourceVersion: resourceversion }, secretList: secrets, configMapList: configmaps },
    LoadReq: { functionName: code.functionName ?? "" },
  };
}
