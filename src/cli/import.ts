import path from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { FrameworkName } from "../contracts/frameworks";
import { DEFAULTS } from "../fission/defaults";
import { Release } from "../fission/releases";
import type { Inventory } from "../import/inventory";
import { type ClusterFlags, locate, withClusterOptions } from "./cluster-options";
import { frameworkOption } from "./framework-option";
import { note, print, printable, withProgress } from "./output";

interface Flags extends ClusterFlags {
  readonly framework: FrameworkName;
  readonly specs?: string;
  readonly fissionVersion?: string;
}

function parseVersion(text: string): string {
  const release = Release.parse(text);
  if (release && !release.isBefore(Release.OLDEST)) return release.name;
  throw new InvalidArgumentError(
    `Give a release such as ${Release.DEFAULT.name}, and ${Release.OLDEST.name} or later.`,
  );
}

export function register(program: Command): void {
  const command = program
    .command("import")
    .description("write a project that takes over the functions of a namespace, or of a spec folder")
    .argument("<dir>", "folder for the project; nothing in it is overwritten")
    .addOption(
      new Option("--specs <folder>", "read the folder of `fission spec apply`, and no cluster").conflicts("kubeconfig"),
    )
    .option(
      "--fission-version <version>",
      `the cluster's release (default: what it runs, or ${Release.DEFAULT.name} with --specs)`,
      parseVersion,
    )
    .addOption(frameworkOption());
  withClusterOptions(command).action(importProject);
}

async function read(flags: Flags): Promise<{ inventory: Inventory; version?: string }> {
  const { Notes } = await import("../import/found.js");
  if (flags.specs !== undefined) {
    const { readSpecs } = await import("../import/sources/from-specs.js");
    return { inventory: readSpecs(flags.specs, flags.namespace ?? DEFAULTS.namespace, new Notes()) };
  }
  const { readNamespace } = await import("../import/sources/from-cluster.js");
  const { readInstallation } = await import("../cluster/components/installation.js");
  const { ignoring } = await import("../cluster/api/errors.js");
  // It reads what no project has yet.
  const { session } = await locate(flags, [], []);
  const inventory = await readNamespace(session, new Notes());
  const { release } = (await readInstallation(session).catch(ignoring("forbidden"))) ?? {};
  if (!release && !flags.fissionVersion)
    note(`The cluster does not say which Fission it runs. Set fissionVersion if it is not ${Release.DEFAULT.name}.`);
  return { inventory, version: (release?.isBefore(Release.OLDEST) ? Release.OLDEST : release)?.name };
}

async function importProject(directory: string, flags: Flags): Promise<void> {
  const importer = await import("../import/importer.js");
  const { writeProject } = await import("../import/starter.js");
  const { inventory, version } = await withProgress("Reading", () => read(flags));
  const fissionVersion = flags.fissionVersion ?? version ?? Release.DEFAULT.name;
  const { model, report, written } = await withProgress("Writing the project", async () => {
    const imported = await importer.importProject(inventory, {
      fissionNamespace: DEFAULTS.fissionNamespace,
      ...flags,
      directory,
      fissionVersion,
    });
    return { ...imported, written: await writeProject(directory, imported.files, flags) };
  });
  // A download's folder stands for its files.
  for (const file of new Set(written.map((name) => name.split("/").slice(0, 2).join("/"))))
    print(printable(path.join(directory, file)));
  const counted = ({ length }: unknown[], noun: string): string => `${length} ${noun}${length === 1 ? "" : "s"}`;
  note(
    `\nThe stack adopts ${counted(inventory.all(), "object")}, with ${counted(inventory.all("Function"), "function")} among them.`,
  );
  if (model.settings.applier)
    note(
      `It uses the kubectl applier, which from ${importer.KUBECTL_FROM} functions on plans many times faster than the default one.`,
    );
  if (report) note(`\n${report}`);
  note(`\nNext, in ${directory}:\n  npm install\n  npx cdktf-fission diff`);
}
