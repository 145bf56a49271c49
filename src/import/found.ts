/** What `import` has read, and what it has to tell the user about that. */
import type { Kind, Spec } from "../fission/kinds";

export interface Named {
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
}

export interface Found<K extends Kind = Kind> extends Named {
  readonly kind: K;
  readonly labels?: Record<string, string>;
  readonly annotations?: Record<string, string>;
  readonly spec: Spec<K>;
  /** The file and line, for an object of a spec folder. */
  readonly origin?: string;
}

export const keyOf = ({ kind, namespace, name }: Named): string => `${kind} ${namespace}/${name}`;

export interface Note {
  /** With `lost`, the project does not have it. With `differs`, it has it in another form. */
  readonly type: "lost" | "differs";
  readonly object: string;
  /** Absent for the whole object. */
  readonly field?: string;
  readonly reason: string;
}

export type Notify = (type: Note["type"], field: string | undefined, reason: string) => void;

export class Notes {
  readonly all: Note[] = [];

  about(object: Named | string): Notify {
    return (type, field, reason) =>
      void this.all.push({ type, object: typeof object === "string" ? object : keyOf(object), field, reason });
  }
}
