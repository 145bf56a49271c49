/** What a stack puts on one cluster, as the steps that span the whole deploy need to know it. */
import type {
  GatePlan,
  HealthRequest,
  Names,
  RolloutSettings,
  StoredData,
  WhenUnable,
} from "../../contracts/step-inputs";
import { DEFAULTS } from "../../fission/defaults";
import { loadSettingsOf } from "../../fission/fields";
import { type Kind, KINDS } from "../../fission/kinds";
import { TRIGGERS } from "../../fission/triggers";
import type { Block } from "../block";
import { digest, type DynamicFields, hcl, isDynamic, type Text } from "../expression";
import type { KubernetesObject } from "../objects/applier";
import { APPLIERS } from "../objects/appliers";
import type { Naming } from "../objects/identity";
import { updateAt } from "../patches";
import type { Target } from "../target";

export type HealthCheck = DynamicFields<HealthRequest>;

/** A Package that needs no build, and whose content the start of its name tells. */
export interface PlainPackage {
  readonly resource: Block;
  readonly prefix: string;
}

/** How a Function or an Environment is tried before it is written, and watched afterwards. */
export interface Verification {
  readonly fissionNamespace: string;
  readonly verify: boolean | undefined;
  readonly healthCheck?: HealthCheck;
  readonly plainPackage?: PlainPackage;
  readonly gate?: DynamicFields<GatePlan>;
  /** The functions that it comes after only because it calls them. */
  readonly callees?: readonly Block[];
  /** For an Environment that functions share. By name, those that are not simply loaded. */
  readonly functions?: Readonly<Record<string, HealthCheck | false>>;
  /** For a Function. */
  readonly release?: {
    /** A change of this ends a rollback. */
    readonly declaration: unknown;
    readonly keepReleases: number;
    readonly rollout?: RolloutSettings;
  };
}

export interface Verified extends Verification {
  /** It has every default. */
  readonly object: KubernetesObject;
  /** A hash of the release's declaration. */
  readonly releaseKey?: Text;
}

/** One Fission object. */
export interface Member {
  readonly target: Target;
  readonly kind: Kind;
  /** Of its construct. */
  readonly path: string;
  readonly resource: Block;
  readonly naming: Naming;
  /** Its name without a suffix. */
  readonly start: string;
  readonly name: Text;
  readonly namespace: string | undefined;
  /** True, false or a token. */
  readonly enabled: unknown;
  readonly mayBeAdopted: boolean;
  /** The dotted paths of the fields that Fission changes. */
  readonly computed: readonly string[];
  readonly verification: Verified | undefined;
  readonly data?: StoredData;
}

/** Each is asked at synth. */
export interface Members {
  readonly objects: (() => Member)[];
  /** Objects that the stack only names. It may have owned them until now. */
  readonly named: (() => Names[number])[];
  /** For each Job, the resource that fails if it does. */
  readonly outcomes: Block[];
  /** For each Package, the resource that lists its files. */
  readonly listings: Block[];
}

/** Whether callers notice at once when it is written. Such a write is a move. */
export function isMove({ kind, naming, verification, enabled }: Member): boolean {
  return (
    verification !== undefined || (naming.isFixed && (kind in TRIGGERS || kind === "Workflow") && enabled !== false)
  );
}

/** Those whose names need no token. */
export function namesOf(members: readonly Member[]): Names {
  const names = members.map(({ kind, namespace = "", start }) => ({ kind, namespace, name: start }));
  return names.filter((each) => each.namespace && !isDynamic(each));
}

/** A Function's spec, with the start of its Package's name in place of the name, if that says as much. */
export function specByPrefix({ object, plainPackage }: Verified): object {
  return plainPackage ? updateAt(object.spec, "package.packageref.name", () => plainPackage.prefix) : object.spec;
}

/** Changes with all that decides whether a Function's code loads and is healthy. Undefined if it is not checked. */
export function checkedDigestOf(verified: Verified): Text | undefined {
  const { verify, healthCheck } = verified;
  if (verify === false) return undefined;
  const [settings] = loadSettingsOf(KINDS.Function.spec, specByPrefix(verified));
  // Whoever may read the Function sees this, so it is too short to guess a healthCheck's password by.
  return digest([settings, healthCheck && digest(healthCheck, 5)], 16);
}

export function whenUnable(verify: boolean | undefined): WhenUnable {
  if (verify === undefined) return "say";
  return verify ? "fail" : "skip";
}

/** For a step that checks no code. */
export function whenUnableToTidy(members: readonly Member[]): WhenUnable {
  return members.some(({ verification }) => verification && verification.verify !== false) ? "omit" : "skip";
}

/** Its `Written`. */
export function writtenOf(
  { target, path, resource, enabled, computed, verification }: Member,
  whenUnable: WhenUnable,
): object {
  const applier = APPLIERS[target.options.applier];
  const object =
    enabled === true
      ? applier.sent(resource.at(""))
      : hcl`one([for r in ${resource.at("")} : ${applier.sent(hcl`r`)}])`;
  const { fissionNamespace } = verification ?? DEFAULTS;
  const { release, healthCheck } = verification ?? {};
  const kept = release && { keepReleases: release.keepReleases, healthCheck };
  return { path, object, computed, fissionNamespace, whenUnable, release: kept };
}
