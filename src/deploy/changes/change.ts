/** One line of a diff. `--json` prints these, so fields are only added. */
export interface Change {
  /** What the user calls the thing: a construct's path within its stack, a route, or a Terraform address. */
  readonly subject: string;
  /** `function`, `job`, `http` and the other words for Fission's kinds, or `other`. */
  readonly kind: string;
  readonly action: "add" | "adopt" | "change" | "run" | "let go" | "remove";
  /** It holds no secret and no variable's value. */
  readonly detail: string;
  /** Callers lose a function or a route by it. */
  readonly endsService: boolean;
  /** Present if a route then takes callers that it refuses now. */
  readonly opens?: true;
}
