/** What a runtime's image runs on, which decides the build of a compiled dependency. */
export interface Platform {
  /**
   * That of the cluster's nodes.
   * @default "amd64"
   */
  readonly architecture?: "amd64" | "arm64";
  /**
   * The image's C library: `musl` on Alpine, and `glibc` on Debian and most others.
   * @default - that of the official image. An image of your own needs it
   */
  readonly libc?: "musl" | "glibc";
  /**
   * The image's Python, as in `"3.12"`.
   * @default - that of the official image. A Python image of your own needs it
   */
  readonly pythonVersion?: string;
}

export const PLATFORMS = {
  alpine: { libc: "musl" },
  debian: { libc: "glibc" },
  python: { libc: "musl", pythonVersion: "3.13" },
} as const satisfies Record<string, Platform>;
