import { isDeepStrictEqual } from "node:util";
import type { CheckInput, EnvironmentCheck, FunctionCheck } from "../../contracts/step-inputs";
import { loadSettingsOf } from "../../fission/fields";
import { KINDS, type Spec } from "../../fission/kinds";
import type { LiveObjects } from "../live-objects";
import type { Environment } from "../serving/environments";

/** Those that decide whether code loads. Fission and the API server add and drop empty values. */
function settingsOf(spec: Spec<"Environment">): object {
  const [settings] = loadSettingsOf(KINDS.Environment.spec, spec);
  return Object.fromEntries(Object.entries(settings).filter(([, value]) => value && JSON.stringify(value) !== "{}"));
}

/** The Environment as the deploy is about to make it. Undefined if code would load there as it does in `present`. */
export function plannedChange(wanted?: EnvironmentCheck, present?: Environment): Environment | undefined {
  if (!wanted) return undefined;
  const { name, namespace, labels, annotations, spec } = wanted;
  const metadata = { name, namespace, labels, annotations };
  if (!present) return { metadata, spec };
  if (isDeepStrictEqual(settingsOf(present.spec), settingsOf(spec))) return undefined;
  const [, others] = loadSettingsOf(KINDS.Environment.spec, present.spec);
  return { metadata, spec: { ...others, ...settingsOf(spec) } as Spec<"Environment"> };
}

/** The same for the Environment of a function of `input`. */
export async function plannedEnvironmentOf(
  live: LiveObjects,
  input: CheckInput,
  { namespace, spec }: FunctionCheck,
): Promise<Environment | undefined> {
  const { name } = spec.environment;
  const wanted = Object.values(input.items).find(
    (each): each is EnvironmentCheck =>
      each.kind === "Environment" && each.name === name && each.namespace === namespace,
  );
  return plannedChange(wanted, await live.find("Environment", { name, namespace }));
}
