export interface Check {
  readonly name: string;
  /** `unknown` when the check itself lacks a permission, when the answer is in doubt, and for a warning. */
  readonly status: "ok" | "failed" | "unknown";
  readonly detail: string;
  readonly fix?: string;
}

export type Finding = Omit<Check, "name">;
