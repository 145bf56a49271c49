/** Whether code needs the builder, and the files that have its dependencies installed as its project has them. */
import { UserError } from "../base/user-error";
import { rootFiles } from "../fission/code/languages";
import type { Plan, Subject } from "./dependency-plan";
import { planGo } from "./go/plan";
import { planNode } from "./npm/plan";
import { planProject } from "./python/plan";
import { planRequirements } from "./python/requirements";
import type { Reading } from "./reading";
import { serverFiles } from "./site/server";

function checkCanInstall({ source, conventions: { language } }: Subject): void {
  if (language !== "python" && language !== "node") {
    const fix = language === "go" ? "Run `go mod vendor`, and the builder needs no network" : "Remove it";
    throw new UserError(`installAtSynth is for Python and Node. ${fix}.`);
  }
  if (source.kind !== "directory" && source.kind !== "bundle")
    throw new UserError("installAtSynth needs Code.fromDirectory or Code.bundle.");
}

export function planDependencies(subject: Subject, reading: Reading): Plan {
  const { source, conventions, paths, content, reader } = subject;
  if (source.kind === "directory" && source.site) return { generated: serverFiles(content.files, source.site) };
  if (reader.destination) checkCanInstall(subject);
  if (conventions.language === "node") return planNode(subject, reading);
  const hasBuildFile = rootFiles(paths).some((file) => conventions.buildsOn?.test(file));
  if (conventions.language === "other" || content.packed || reader.hasOwnBuild) return { hasBuildFile };
  if (conventions.language === "go")
    return { hasBuildFile, ...((reader.build ?? hasBuildFile) && planGo(subject, reading)) };
  return (hasBuildFile ? planRequirements : planProject)(subject, reading);
}
