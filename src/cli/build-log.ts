/** `logs --build`. */
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { UserError } from "../base/user-error";
import { hasReason } from "../cluster/api/errors";
import { type Build, firstBuild, isBuilding, latestBuild } from "../cluster/deployed/builds";
import { findFunction } from "../cluster/deployed/functions";
import type { Session } from "../cluster/session";
import { note, print, printableLines, printJson, withProgress } from "./output";

const BUILD_POLL_MS = 1_000;

export interface BuildLogFlags {
  readonly follow?: boolean;
  readonly tail?: number;
  readonly json?: boolean;
}

/** A new function does not exist until its code is built. */
async function findBuild(session: Session, name: string): Promise<{ build: Build; isFirst: boolean }> {
  const found = await findFunction(session, name).catch(async (error: unknown) => {
    const first = hasReason(error, "not-found") && (await firstBuild(session, name));
    if (!first) throw error;
    return first;
  });
  if (!("spec" in found)) return { build: found, isFirst: true };
  const build = await latestBuild(session, found);
  if (!build) throw new UserError(`"${name}" runs a container image and has no build. Leave out --build.`);
  return { build, isFirst: false };
}

export async function showBuildLog(session: Session, name: string, flags: BuildLogFlags): Promise<void> {
  const { build, isFirst } = await withProgress("Waiting for the build", async () => {
    for (;;) {
      const latest = await findBuild(session, name);
      if (!flags.follow || !isBuilding(latest.build.state)) return latest;
      await sleep(BUILD_POLL_MS);
    }
  });
  const lines = build.log ? build.log.replace(/\n$/, "").split("\n") : [];
  const log = lines.slice(Math.max(0, lines.length - (flags.tail ?? Infinity))).join("\n");
  if (flags.json) return printJson({ ...build, log });
  if (log) print(printableLines(stripVTControlCharacters(log)));
  const state = build.state === "none" ? "needs no build" : `build ${build.state}`;
  note(
    `Package "${build.package}": ${state}.${build.serving || isFirst ? "" : " The function still runs the previous code."}`,
  );
}
