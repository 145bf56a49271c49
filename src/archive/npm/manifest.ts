/** What a package.json asks of Fission's Node builder, which runs `npm install` with nothing but the package. */
import path from "node:path";
import { UserError } from "../../base/user-error";
import { fissionFrom } from "../../fission/releases";
import { type ArchiveFile, contentOf, textFile } from "../files";
import type { Reading } from "../reading";
import { readOptionalText } from "../text";

type Dependencies = Readonly<Record<string, string>>;

export interface NpmManifest {
  readonly name?: string;
  readonly version?: string;
  readonly packageManager?: string;
  readonly libc?: readonly string[];
  readonly scripts?: Readonly<Record<string, string>>;
  readonly dependencies?: Dependencies;
  readonly optionalDependencies?: Dependencies;
  readonly devDependencies?: Dependencies;
  readonly peerDependencies?: Dependencies;
  readonly peerDependenciesMeta?: object;
  readonly workspaces?: unknown;
}

/** What only pnpm, Yarn or Bun can install. npm stops at these. */
export const FOREIGN_PROTOCOL = /^(workspace|link|portal|catalog|patch):/;
export const LOCAL_PATH = /^(?:file:|(?=\.{0,2}\/|~\/|\.\.?$))(.*)/;

/** Empty if there is no such file. */
export function readManifest(file: string): NpmManifest {
  const text = readOptionalText(file) ?? "{}";
  try {
    return { ...(JSON.parse(text) as NpmManifest) };
  } catch (error) {
    throw new UserError(`${file} is not valid JSON (${(error as Error).message}). Correct it.`);
  }
}

/** What `npm install` would bring to a function. */
export function dependenciesOf(manifest: NpmManifest): Dependencies {
  return { ...manifest.dependencies, ...manifest.optionalDependencies };
}

/** Fails on what the builder cannot install. Gives the files that let it install the rest. */
export function prepareNpmInstall(
  manifest: NpmManifest,
  files: readonly ArchiveFile[],
  { notify }: Reading,
): ArchiveFile[] {
  const refuse = (name: string, range: string, why: string): never => {
    throw new UserError(
      `package.json has "${name}": "${range}", and ${why}. Use Code.bundle, which takes the code of such a dependency along.`,
    );
  };
  const needed = dependenciesOf(manifest);
  for (const [name, range] of Object.entries({ ...manifest.devDependencies, ...needed })) {
    // npm passes over an optional dependency that it cannot install.
    if (FOREIGN_PROTOCOL.test(range) && !manifest.optionalDependencies?.[name])
      refuse(name, range, "Fission's builder runs npm, which cannot read that");
  }
  const local = Object.entries(manifest.dependencies ?? {}).filter(([, range]) => LOCAL_PATH.test(range));
  for (const [name, range] of local) {
    const place = path.posix.normalize(LOCAL_PATH.exec(range)![1]!).replace(/\/$/, "");
    if (/^(\.\.|~)(\/|$)/.test(place)) refuse(name, range, "Fission's builder has only the package's own files");
    if (files.some((file) => place === "." || `${file.path}/`.startsWith(`${place}/`))) continue;
    notify("not-installed", `package.json has "${name}": "${range}", which is not in the package. Add it with add.`);
  }
  if (manifest.workspaces) {
    const message = `npm installs workspaces as links, which ${fissionFrom("linklessArchives")} cannot unpack. Use Code.bundle.`;
    notify("not-installed", message);
  }

  // npm would link a local folder too.
  const npmrc = files.find((file) => file.path === ".npmrc");
  const settings = npmrc ? contentOf(npmrc).toString() : "";
  const needsCopies = local.length > 0 && !settings.includes("install-links");
  return needsCopies ? [textFile(".npmrc", `${settings}\ninstall-links=true\n`)] : [];
}
