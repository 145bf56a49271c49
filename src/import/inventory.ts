/** Everything that one import has to carry. */
import { factsOf, type Kind } from "../fission/kinds";
import { LABELS, STACK_ANNOTATION, STATE_ANNOTATION } from "../fission/labels";
import type { ArchiveSpec } from "../fission/specs";
import { type Found, keyOf, type Named, type Notes } from "./found";
import { meaningOf } from "./meaning";

/** The files of an `ArchiveUploadSpec`. Each match is at the archive's root, under its own name. */
export interface LocalArchive {
  readonly root: string;
  readonly include: readonly string[];
  readonly exclude: readonly string[];
  /** For each of `include`, the absolute paths that it matches. */
  readonly matches: readonly (readonly string[])[];
}

/** Undefined for an archive that is elsewhere. */
export type ArchiveReader = (
  archive: ArchiveSpec,
  owner: Found<"Package">,
) => Promise<Buffer | LocalArchive | undefined>;

export class Inventory {
  private readonly objects = new Map<string, Found>();

  constructor(
    readonly notes: Notes,
    readonly readArchive: ArchiveReader,
  ) {}

  get isEmpty(): boolean {
    return this.objects.size === 0;
  }

  add(object: Found): void {
    const notify = this.notes.about(object);
    const stack = object.annotations?.[STACK_ANNOTATION];
    const isOurs =
      object.annotations?.[STATE_ANNOTATION] || Object.values(LABELS).some((label) => object.labels?.[label]);
    const { imported } = factsOf(object.kind);
    const reason = stack
      ? `It belongs to the stack "${stack}"`
      : isOurs
        ? "It belongs to a stack of this library"
        : "never" in imported && imported.never;
    if (reason) return notify("lost", undefined, reason);
    const twin = this.objects.get(keyOf(object));
    if (twin)
      notify("lost", undefined, `It is declared at ${twin.origin} too, and the one at ${object.origin} is taken`);
    this.objects.set(keyOf(object), meaningOf(object, notify));
  }

  /** Whatever refers to it will do so by name. */
  leaveOut(object: Named, reason: string): void {
    this.objects.delete(keyOf(object));
    this.notes.about(object)("lost", undefined, reason);
  }

  get<K extends Kind>(kind: K, { namespace = "", name = "" }: Partial<Named> = {}): Found<K> | undefined {
    return this.objects.get(keyOf({ kind, namespace, name })) as Found<K> | undefined;
  }

  all<K extends Kind>(kind?: K): Found<K>[] {
    const found = [...this.objects.values()].filter((object) => !kind || object.kind === kind) as Found<K>[];
    return found.sort((a, b) => keyOf(a).localeCompare(keyOf(b), "en", { numeric: true }));
  }
}
