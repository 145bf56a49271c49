/** From an inventory to the files of a project. */
import { mkdtemp, rm } from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import type { OwnedObject } from "../../constructs";
import { UserError } from "../base/user-error";
import { hasReason } from "../cluster/api/errors";
import { DEFAULTS } from "../fission/defaults";
import { kebabCase } from "../fission/names";
import { Release } from "../fission/releases";
import { CodeImporter, type ImportedCode, Unusable } from "./code";
import { type Codes, Declarer, shortName, usersByPackage } from "./declare";
import { keyOf } from "./found";
import type { Inventory } from "./inventory";
import { compact, type Declaration, type Model, unless } from "./model";
import { programOf } from "./program";
import { readmeOf, reportOf, testOf } from "./report";
import { settleDifferences } from "./residue";
import { type ProjectFiles, projectName } from "./starter";
import { blamedProp, construct, Refusal } from "./trial";

/** From this many functions on, the default applier's plans are too slow. */
export const KUBECTL_FROM = 10;

export interface ImportOptions {
  readonly directory: string;
  readonly fissionVersion: string;
  readonly fissionNamespace: string;
  readonly context?: string;
}

export interface Imported {
  readonly files: ProjectFiles;
  readonly model: Model;
  readonly report: string;
}

async function importCode(inventory: Inventory, importer: CodeImporter): Promise<Codes> {
  const codes = new Map<string, ImportedCode>();
  const folders = new Set<string>();
  const usersOf = usersByPackage(inventory);
  for (const object of inventory.all("Package")) {
    const users = usersOf.get(keyOf(object)) ?? [];
    const plain = kebabCase(users.length === 1 ? users[0]!.name : shortName(object.name));
    const folder = plain && !folders.has(plain) ? plain : `${plain}-${folders.size}`;
    folders.add(folder);
    try {
      codes.set(keyOf(object), await importer.import(object, `functions/${folder}`));
    } catch (error) {
      if (!(error instanceof Unusable) && !hasReason(error, "not-found")) throw error;
      inventory.leaveOut(object, error.message.replace(/\.( Deploy.*)?$/, ""));
    }
  }
  return codes;
}

function modelOf(inventory: Inventory, codes: Codes, options: ImportOptions): Model {
  const namespaces = inventory.all().map(({ namespace }) => namespace);
  const count = (name: string): number => namespaces.filter((each) => each === name).length;
  const [namespace = DEFAULTS.namespace] = [...new Set(namespaces)].sort((a, b) => count(b) - count(a));
  const settings = {
    applier: inventory.all("Function").length >= KUBECTL_FROM ? "kubectl" : undefined,
    namespace: unless(namespace, DEFAULTS.namespace),
    fissionNamespace: unless(options.fissionNamespace, DEFAULTS.fissionNamespace),
    fissionVersion: unless(options.fissionVersion, Release.DEFAULT.name),
  };
  return { settings: compact(settings) ?? {}, declarations: new Declarer(inventory, codes, namespace).all() };
}

/** `declaration`, or for one that only names an object, the first that needs it. */
function adopterOf(declaration: Declaration, model: Model): Declaration {
  return declaration.adopted
    ? declaration
    : adopterOf(
        model.declarations.find((each) => each.parts.includes(declaration))!,
        model,
      );
}

/** A prop that the library refuses gives way to a patch. An object that it still refuses is left out. */
function accepted(
  inventory: Inventory,
  makeModel: () => Model,
  outdir: string,
): [Model, Map<Declaration, OwnedObject>] {
  for (let model = makeModel(); ;) {
    try {
      return [model, construct(model, outdir)];
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const [holder, prop] = blamedProp(error) ?? [];
      if (holder) {
        delete holder[prop!];
        error.declaration.refusals.push(error.message);
        continue;
      }
      const { declaration, message } = error;
      inventory.leaveOut(adopterOf(declaration, model).named, `The library refuses it: ${message}`);
      model = makeModel();
    }
  }
}

export async function importProject(inventory: Inventory, options: ImportOptions): Promise<Imported> {
  const staging = await mkdtemp(path.join(os.tmpdir(), "cdktf-fission-import-"));
  try {
    // What a missing one means depends on the release.
    const grace = Release.of(options.fissionVersion).has("defaultGrace") ? DEFAULTS.undeclaredGraceSeconds : 0;
    for (const { spec } of inventory.all("Environment")) spec.terminationGracePeriod ??= grace;
    const importer = new CodeImporter(inventory, path.resolve(options.directory), staging);
    const codes = await importCode(inventory, importer);
    const [model, constructs] = accepted(inventory, () => modelOf(inventory, codes, options), staging);
    const { notes } = inventory;
    for (const [declaration, made] of constructs) {
      if (declaration.adopted) settleDifferences(declaration, made, notes.about(declaration.named));
    }
    const [stack, report] = [projectName(options.directory), reportOf(notes.all)];
    if (inventory.isEmpty) throw new UserError(`There is nothing to import.${report && `\n${report}`}`);
    const files = new Map([
      ["README.md", { content: readmeOf(stack, report) }],
      ["main.ts", { content: await programOf(model, stack, options.context) }],
      ["main.test.ts", { content: testOf(stack) }],
      ...importer.downloads,
    ]);
    return { files, model, report };
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}
