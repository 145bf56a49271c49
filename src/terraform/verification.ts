/** The steps around a change that make a green deploy mean that the new code answers. See doc/architecture.md. */
import type { Construct } from "constructs";
import type { Spec } from "../fission/kinds";
import type { HealthRequest, Subject, WhenUnable } from "../step-inputs";
import type { Block } from "./block";
import { digest, type DynamicFields, isDynamic } from "./expression";
import type { Manifest } from "./manifest";
import { addStep, type Step } from "./provisioner";
import { sweepAfter } from "./sweep";
import type { Target } from "./target";

export type HealthCheck = DynamicFields<HealthRequest>;

export interface VerificationOptions {
  readonly target: Target;
  readonly manifest: Manifest;
  readonly fissionNamespace: string;
  readonly verify: boolean | undefined;
}

export function whenUnable(verify: boolean | undefined): WhenUnable {
  if (verify === undefined) return "say";
  return verify ? "fail" : "skip";
}

function subjectOf(scope: Construct, { manifest, fissionNamespace }: VerificationOptions): DynamicFields<Subject> {
  const { name, namespace = "" } = manifest.object.metadata;
  return { path: scope.node.path, name, namespace, fissionNamespace };
}

/** The part of an Environment that decides whether code loads in it. */
function runtimeSettings(spec: object): unknown[] {
  const { runtime, resources, imagepullsecret, keeparchive } = spec as Spec<"Environment">;
  return [runtime, resources, imagepullsecret, keeparchive];
}

/** Loads the Function's code before the Function is written. */
export function addFunctionCheck(scope: Construct, options: VerificationOptions, healthCheck?: HealthCheck): void {
  const { target, manifest, verify } = options;
  const describe = (): Step => {
    const { metadata, spec } = manifest.object;
    const { environment, package: code, secrets, configmaps, podspec } = spec as Spec<"Function">;
    return {
      trigger: digest([environment, code, secrets, configmaps, podspec, healthCheck], 16),
      input: { ...subjectOf(scope, options), labels: metadata.labels, spec, healthCheck },
      whenUnable: whenUnable(verify),
      dependsOn: manifest.dependencies,
    };
  };
  const check = addStep(scope, "Check", { name: "check", target, describe });
  manifest.waitFor(check);
}

/** Done once the Function, as it was written, is what answers. `environment` is the one that it shares, if declared. */
export function addServing(scope: Construct, options: VerificationOptions, environment?: Manifest): Block {
  const { target, manifest, verify } = options;
  const describe = (): Step => {
    const shared = environment?.object;
    const surroundings = shared && [shared.metadata.labels, runtimeSettings(shared.spec)];
    return {
      trigger: digest([manifest.object, surroundings], 16),
      input: { ...subjectOf(scope, options), waits: verify !== false },
      whenUnable: whenUnable(verify),
      dependsOn: [manifest.resource],
      // For a Function that drifted.
      lifecycle: { replace_triggered_by: [manifest.resource.address] },
    };
  };
  const serving = addStep(scope, "Serve", { name: "serve", target, describe });
  sweepAfter(target, serving);
  return serving;
}

/** Loads the functions that an Environment has on the cluster with its new settings, before it is edited. */
export function addEnvironmentCheck(
  scope: Construct,
  options: VerificationOptions,
  functions: () => Record<string, HealthCheck | false>,
): void {
  const { target, manifest, verify } = options;
  const describe = (): Step => {
    const { object, dependencies } = manifest;
    return {
      trigger: digest(runtimeSettings(object.spec), 16),
      input: { ...subjectOf(scope, options), spec: object.spec, functions: functions() },
      whenUnable: whenUnable(verify),
      dependsOn: dependencies,
      // Built Packages force this order on the step. It is kept after the last of them goes, or Terraform would find
      // a cycle, unless that would force it on the user's own resources.
      lifecycle: dependencies.length > 0 || isDynamic(object) ? undefined : { create_before_destroy: true },
    };
  };
  const check = addStep(scope, "Check", { name: "check-environment", target, describe });
  manifest.waitFor(check);
}
