/** A container's variables and resources, from props that may hold tokens. */
import type { Construct } from "constructs";
import type { EnvVar, Resources } from "../fission/pod-spec";
import { cpuQuantity, memoryQuantity, millicores } from "../fission/quantities";
import { Block, type Body } from "./block";
import { concat, type Dynamic, type DynamicFields, hcl, isDynamic, type Text } from "./expression";
import type { ITerraformDependable } from "./framework";
import { GENERATED_NAME, MOVED_FROM_PATH } from "./migrations/addresses";
import { AddedValue } from "./migrations/revisions";
import type { Target } from "./target";

/** The kubelet expands `$(NAME)` in variables and commands, and reads `$$` as `$`. */
export function kubeletText(value: Text): Text {
  return typeof value === "string" && !isDynamic(value)
    ? value.split("$").join("$$")
    : hcl`replace(${value}, "$", "$$")`;
}

export function envVars(values: Readonly<Record<string, Text>>): Dynamic<EnvVar>[] {
  // Sorted, so that reordering the props restarts nothing. Fission drops an empty value.
  const entries = Object.entries(values).sort(([a], [b]) => (a < b ? -1 : 1));
  return entries.map(([name, value]) => ({ name, value: value === "" ? undefined : kubeletText(value) }));
}

function memory(mebibytes: number): Text {
  if (!isDynamic(mebibytes)) return memoryQuantity(mebibytes);
  return hcl`(${mebibytes} % 1024 == 0 ? ${concat(hcl`${mebibytes} / 1024`, "Gi")} : ${concat(mebibytes, "Mi")})`;
}

function cpuTime(cpu: number | string): Text {
  if (!isDynamic(cpu)) return cpuQuantity(millicores(cpu) ?? 0);
  const thousandths = hcl`floor(try(${cpu} * 1000, tonumber(trimsuffix(${cpu}, "m"))) + 0.5)`;
  return hcl`(${thousandths} % 1000 == 0 ? tostring(${thousandths} / 1000) : ${concat(thousandths, "m")})`;
}

export interface Amounts {
  readonly memoryMb?: number;
  readonly cpu?: number | string;
}

function quantities({ memoryMb, cpu }: Amounts): Record<string, Text> | undefined {
  if (memoryMb === undefined && cpu === undefined) return undefined;
  return {
    ...(memoryMb !== undefined && { memory: memory(memoryMb) }),
    ...(cpu !== undefined && { cpu: cpuTime(cpu) }),
  };
}

/** Each amount is the limit, and the request too unless `requests` has one. */
export function resources(given: Amounts & { readonly requests?: Amounts } = {}): DynamicFields<Resources> | undefined {
  const { memoryMb = given.memoryMb, cpu = given.cpu } = given.requests ?? {};
  const requests = quantities({ memoryMb, cpu });
  return requests && { requests, limits: quantities(given) };
}

export interface SecretOptions {
  readonly target: Target;
  /** How its name starts. */
  readonly name: string;
  readonly namespace: string;
  readonly values: Readonly<Record<string, Text>>;
  readonly dependsOn: () => readonly ITerraformDependable[];
}

/**
 * A Secret that is never edited: new values make another, and the old one stays until the old pods have gone.
 * The provider marks its data as sensitive, so no plan prints it.
 */
export function addSecret(scope: Construct, id: string, options: SecretOptions): { name: Text; resource: Block } {
  const { target, name, namespace, values } = options;
  const resource = new Block(
    scope,
    id,
    "kubernetes_secret_v1",
    () => ({
      provider: target.providerAddress,
      dependsOn: options.dependsOn(),
      arguments: { metadata: { generate_name: `${name}-`, namespace }, data: values, immutable: true },
      lifecycle: { create_before_destroy: true, ignore_changes: [GENERATED_NAME] },
    }),
    { ...MOVED_FROM_PATH, role: "variables" },
  );
  return { name: new AddedValue(resource.at(".metadata[0].name"), name), resource };
}

/** 128 random bits that no plan prints. They stay until `purpose` changes. */
export function addRandomSecret(scope: Construct, purpose: () => unknown): Text {
  const body = (): Body => ({
    arguments: { input: hcl`sensitive(uuid())`, triggers_replace: purpose() },
    lifecycle: { create_before_destroy: true, ignore_changes: ["input"] },
  });
  return hcl`sensitive(${new Block(scope, "Random", "terraform_data", body).at(".input")})`;
}
