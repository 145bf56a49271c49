/** The Fission Function of a workload that takes calls, and how a deploy tries it. */
import type { GatePlan } from "../../src/contracts/step-inputs";
import { DEFAULTS } from "../../src/fission/defaults";
import type { Spec } from "../../src/fission/kinds";
import type { Verification } from "../../src/terraform/deploy/members";
import type { DynamicFields, Text } from "../../src/terraform/expression";
import type { ITerraformDependable } from "../../src/terraform/framework";
import type { Description } from "../../src/terraform/objects/description";
import type { ManifestOptions } from "../../src/terraform/objects/manifest";
import { fail } from "../checks/errors";
import type { ConfigurationOptions, ServingOptions } from "../function-options";
import { needChartFeature } from "../installing/needs";
import type { ICallable, Workload } from "../interfaces/function";
import type { OwnedObject } from "../object";
import { releaseOf, requireFeature, settingsOf } from "../scopes/settings";
import { backgroundOf } from "./background";
import { healthRequest } from "./health-check";
import { onlyCalled } from "./private-calls";
import { declarationOf, rolloutOf } from "./release";
import type { KeyedState } from "./state";
import { strategySpec, withAutoscaler } from "./strategy";
import { warmPodsOf } from "./warm-pods";

export interface Serving {
  readonly workload: Workload;
  readonly options: ServingOptions & ConfigurationOptions;
  readonly state?: KeyedState;
  /** For a gate. Called at synth. */
  readonly gate?: () => DynamicFields<GatePlan>;
}

/** `common` gives the parts of the manifest that come from the owner's common props. */
export function servingManifest(
  owner: OwnedObject,
  serving: Serving,
  common: (...uses: (readonly ITerraformDependable[])[]) => Omit<Description, "spec">,
): Pick<ManifestOptions, "describe" | "verification"> & { readonly chainLength: number } {
  const { workload, options, state } = serving;
  const { timeoutSeconds, streaming, tool } = options;
  if (streaming) requireFeature(owner, "streaming", "streaming");
  if (tool) requireFeature(owner, "tool", "tool");
  if (tool) needChartFeature(owner, "tool");
  if (streaming && timeoutSeconds !== undefined) {
    fail(owner, "Fission ignores timeoutSeconds on a streaming function. Use streaming: { maxDurationSeconds }.");
  }
  const background = options.async && backgroundOf(owner, options.async);
  const destinations = background?.functions ?? [];
  const provisionedConcurrency = warmPodsOf(owner, workload.strategy);
  const stream = streaming === true ? {} : streaming || undefined;
  const spec = (name: Text): DynamicFields<Spec<"Function">> => ({
    ...workload.spec(name),
    ...workload.servingSpec?.(name),
    ...withAutoscaler(strategySpec(workload.strategy, releaseOf(owner)), workload.strategy),
    functionTimeout: timeoutSeconds ?? DEFAULTS.timeoutSeconds,
    streaming: stream && { ...stream, protocol: stream.protocol ?? "auto" },
    tool: tool && { description: tool.description, toolName: tool.name, inputSchema: tool.inputSchema },
    ...(background && { invocation: background.spec }),
    ...(state && { state: state.spec() }),
    ...(provisionedConcurrency && { provisionedConcurrency }),
  });
  const describe = (): Description => {
    const described = common(workload.dependsOn(), ...destinations.map(({ readiness }) => readiness));
    const annotations = { ...state?.annotations, ...described.annotations };
    return { ...described, annotations, spec, handling: workload.handling, hasDefaultKeyspace: state?.isDefault };
  };
  const verification = verificationOf(owner, serving, spec, destinations);
  return { describe, verification, chainLength: background?.chainLength ?? 0 };
}

function verificationOf(
  owner: OwnedObject,
  { workload, options, gate }: Serving,
  spec: Description["spec"],
  destinations: readonly ICallable[],
): () => Verification {
  const { language, sharedEnvironment, callees, plainPackage } = workload;
  const settings = settingsOf(owner);
  const rollout = rolloutOf(owner, options);
  const { verify = rollout ? true : settings.verify } = options;
  const { keepReleases = settings.keepReleases ?? DEFAULTS.keepReleases } = options;
  const healthCheck = healthRequest(owner, options, language);
  sharedEnvironment?.checkWith(owner, verify !== false && healthCheck);
  let declaration: unknown;
  return () => {
    declaration ??= declarationOf(workload, options, spec(owner.name));
    const plan = gate?.();
    // The check is what shuts a route before new code counts on that.
    const isNeeded = plan && (plan.functions as unknown[]).length > 0 ? true : undefined;
    return {
      ...{ fissionNamespace: settings.fissionNamespace, verify: verify ?? isNeeded, healthCheck, gate: plan },
      ...{
        callees: [...callees(), ...onlyCalled(owner, destinations)],
        plainPackage: plainPackage?.(),
        release: { declaration, keepReleases, rollout },
      },
    };
  };
}
