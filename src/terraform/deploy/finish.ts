/** The last step of a deploy, which removes what unfinished ones have left. */
import { SUPPORTING_KINDS, type Names } from "../../contracts/step-inputs";
import type { BlockJson } from "../../contracts/terraform-config";
import { STATE_ANNOTATION } from "../../fission/labels";
import { TRIGGERS } from "../../fission/triggers";
import { type Expression, hcl, isDynamic, raw } from "../expression";
import type { Steps } from "./batch";
import type { Bridge } from "./bridge";
import { type Member, namesOf } from "./members";
import { deployStampOf, nameFor, stateIdOf } from "./references";

export interface FinishOptions {
  readonly members: readonly Member[];
  /** See `allowUnknowns`. */
  readonly imported: ReadonlyMap<Member, Expression>;
  readonly kept: Names;
  readonly bridge: Bridge;
  /** The library's resources on this cluster, by address. */
  readonly blocks: ReadonlyMap<string, BlockJson>;
  readonly steps: readonly string[];
  /** What else it waits for. */
  readonly after: readonly string[];
}

function declaredOf(member: Member, isImported: Expression | undefined): unknown {
  const { kind, name, namespace, enabled, naming, verification } = member;
  const salt = naming.salt && [naming.revision!.at(".id"), naming.salt];
  const declared = { kind, name, namespace, salt, isImported, keepReleases: verification?.release?.keepReleases };
  return typeof enabled === "boolean" ? (enabled ? declared : null) : hcl`[null, ${declared}][${enabled} ? 1 : 0]`;
}

/** Marks each of Kubernetes' own objects as this state's, or nothing would know one that a killed apply has left. */
function markSupporting({ target, add }: Steps, blocks: FinishOptions["blocks"]): [string, unknown][] {
  return [...blocks].flatMap(([address, block]): [string, unknown][] => {
    const kind = (SUPPORTING_KINDS as Partial<Record<string, string>>)[address.split(".")[0]!];
    const metadata = block.metadata as BlockJson | undefined;
    if (!kind || !metadata || block.count === 0) return [];
    const lifecycle = (block.lifecycle ?? {}) as { ignore_changes?: string[] };
    const ignored = `metadata[0].annotations${metadata.annotations ? `["${STATE_ANNOTATION}"]` : ""}`;
    metadata.annotations = { ...(metadata.annotations as object), [STATE_ANNOTATION]: add.resolve(stateIdOf(target)) };
    // A deployer may have no leave to edit those that an earlier release has made.
    block.lifecycle = {
      ...lifecycle,
      ignore_changes: [...(lifecycle.ignore_changes ?? []), ignored],
    };
    // Until a refresh, a Job's `metadata` lacks its name.
    const part = (index: number): unknown => raw(`split("/", ${address}.id)[${index}]`);
    return [[address, { kind, namespace: part(0), name: part(1) }]];
  });
}

/** Returns its address. */
export function addFinish(maker: Steps, options: FinishOptions): string {
  const { members, imported, kept, bridge, blocks, steps, after } = options;
  const { target, add } = maker;
  const fissions = members.map(
    (member) => [member.resource.address, declaredOf(member, imported.get(member))] as const,
  );
  const triggers = members.filter(
    ({ kind, naming, enabled }) => kind in TRIGGERS && naming.isFixed && enabled !== false,
  );
  return maker.addBatch({
    step: "finish",
    name: nameFor(target, "finish"),
    items: add.resolve(Object.fromEntries([...fissions, ...markSupporting(maker, blocks)])),
    input: {
      kept,
      turn: bridge.turn,
      stamp: deployStampOf(target),
      triggers: isDynamic(triggers.map(({ start }) => start)) ? undefined : namesOf(triggers),
      namespaces: [...new Set(namesOf(members).map(({ namespace }) => namespace))],
    },
    whenUnable: [maker.whenUnable],
    dependsOn: [...blocks.keys(), ...steps, ...after],
    follows: [...steps, bridge.watch],
  });
}
