/** What the readers of local code share. */

export type NoticeId =
  | "credentials-in-package"
  | "shadowed-module"
  | "no-lock-file"
  | "not-installed"
  | "overridden-pin"
  | "missing-from-bundle"
  | "bundle-changes-meaning";

/** Something that is probably wrong with the code, and is not sure to fail. */
export interface Notice {
  readonly id: NoticeId;
  readonly message: string;
}

export interface Reading {
  /** Where relative paths start. */
  readonly base: string;
  /** Is told of each file or folder on which the outcome depends, even if it is missing or the reading then fails. */
  readonly watch: (diskPath: string) => void;
  /** Is told of what is probably a mistake. */
  readonly notify: (id: NoticeId, message: string) => void;
  /** A debugger will attach, so source maps name the files of this machine. */
  readonly isDebugged?: boolean;
}

/** The first few of `items`, for a message. */
export function some(items: readonly string[], limit: number = 8): string {
  return items.slice(0, limit).join(", ") + (items.length > limit ? ` and ${items.length - limit} more` : "");
}
