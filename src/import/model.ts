/** The stack that `import` writes, as data that can be both run and printed. */
import type { Found, Named } from "./found";
import { isTree } from "./tidy";

/** A path on this machine, and how the project's `main.ts` gets there. */
export class ProjectPath {
  constructor(
    readonly now: string,
    readonly fromProject: string,
  ) {}
}

/** A static member of one of the library's classes, as in `Runtime.PYTHON`. With `args` it is called. */
export class Member {
  constructor(
    readonly owner: "Runtime" | "Code" | "Executor" | "Step",
    readonly name: string,
    readonly args?: readonly unknown[],
  ) {}
}

export type Props = Record<string, unknown>;

export type Form =
  | { readonly type: "new" | "fromName"; readonly className: string }
  /** As in `hello.addRoute("/hello", props)`. */
  | { readonly type: "shortcut"; readonly parent: Declaration; readonly method: string; readonly first?: string };

/** One construct. In another's props it stands for that construct. */
export class Declaration {
  /** The Package that a function makes from its `code`. */
  ownPackage?: Found<"Package">;
  /** Why the library refused props that are now patches. */
  readonly refusals: string[] = [];
  readonly patches: { readonly path: readonly string[]; readonly value: unknown }[] = [];

  constructor(
    readonly named: Named,
    readonly id: string,
    readonly form: Form,
    readonly props: Props,
    /** Undefined for one that is only named. */
    readonly adopted?: Found,
  ) {}

  /** The plain values, places and other declarations in it. */
  get parts(): unknown[] {
    const partsOf = (value: unknown): unknown[] =>
      value instanceof Declaration || value instanceof ProjectPath || !isTree(value)
        ? [value]
        : Object.values(value).flatMap(partsOf);
    return partsOf([this.props, this.form]);
  }
}

/** The arguments of a shortcut such as `addRoute`. */
export function shortcutArguments({ form, props }: Declaration): unknown[] {
  const first = form.type === "shortcut" && form.first;
  return first ? withOptions([props[first]], { ...props, [first]: undefined }) : [props];
}

export interface Model {
  readonly settings: Props;
  /** Each after those that it refers to. */
  readonly declarations: readonly Declaration[];
}

/** Without what is undefined. Undefined if nothing is left. */
export function compact(props: Props): Props | undefined {
  const entries = Object.entries(props).filter(([, value]) => value !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

export function unless<T>(value: T, fallback: unknown): T | undefined {
  return JSON.stringify(value) === JSON.stringify(fallback) ? undefined : value;
}

/** A call's arguments, without options that are empty. */
export function withOptions(first: readonly unknown[], options: Props): unknown[] {
  return [...first, ...(compact(options) ? [compact(options)] : [])];
}

export const adoptionId = ({ namespace, name }: Named): string => `${namespace}/${name}`;
