/** The flags of the commands that start a local cluster. */
import type { Command } from "commander";
import { integerBetween } from "./cluster-options";
import { Release } from "../fission/releases";

export interface LocalFlags {
  readonly port?: number;
  readonly fissionVersion: string;
}

export function withLocalOptions(command: Command, release: Release = Release.DEFAULT): Command {
  return command
    .option(
      "--port <port>",
      "the router's port on 127.0.0.1 (default: the last one, or a free one)",
      integerBetween(1, 65_535),
    )
    .option("--fission-version <version>", `the release to imitate, from ${Release.OLDEST.name}`, release.name);
}
