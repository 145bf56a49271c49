/** The parts of `terraform show -json` that a diff reads. The values hold secrets. */

export type Attributes = Readonly<Record<string, unknown>>;

export interface ResourceChange {
  /** With the instance's key. */
  readonly address: string;
  readonly module_address?: string;
  readonly mode: "managed" | "data";
  readonly type: string;
  readonly name: string;
  readonly change: {
    readonly actions: readonly ("no-op" | "read" | "create" | "update" | "delete" | "forget")[];
    readonly before: Attributes | null;
    /** Without what is unknown until the apply. */
    readonly after: Attributes | null;
    readonly importing?: unknown;
  };
}

export interface Plan {
  readonly resource_changes?: readonly ResourceChange[];
  readonly prior_state?: {
    readonly values?: {
      readonly outputs?: Readonly<Record<string, { readonly value: unknown }>>;
      /** It has the data sources that the plan has read. */
      readonly root_module?: {
        readonly resources?: readonly { readonly address: string; readonly values: Attributes }[];
      };
    };
  };
}

export function does({ change }: ResourceChange, action: ResourceChange["change"]["actions"][number]): boolean {
  return change.actions.includes(action);
}
