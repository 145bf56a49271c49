/** What pip or uv is told to install, and the files of this machine that it needs for that. */
import path from "node:path";
import { UserError } from "../../base/user-error";
import { ADAPTER_FOLDER } from "../../fission/code/adapted-entrypoints";
import { placed } from "../additions";
import { type ArchiveFile, overlaid, pinFiles } from "../files";
import { checkOut } from "./git";
import { folderOf, type Needs } from "./needs";
import { asOneRange, pinOf, type Requirement, type Source } from "./requirement";

const SUPPLIES = `${ADAPTER_FOLDER}/supplies`;

/** What tools and earlier builds have left in a project's folder. */
const LEFTOVERS = ["/build", "/dist", "/target", "*.egg-info", "node_modules", "venv", ".tox", ".nox"];

/** Lines of a requirements file, which one run installs. */
export interface Batch {
  readonly lines: readonly string[];
  /** An index's URL, or a folder of the package. Undefined for the installer's own. */
  readonly index?: string;
  readonly links?: string;
  /** Each line has hashes, so any index is as good as that one. */
  readonly isHashed?: boolean;
}

/** src/adapters/builders/install.py reads this. */
export interface Order {
  /** Installed as they are, with nothing that they ask for. */
  readonly exact: readonly Batch[];
  /** Resolved together. Only the distributions that a batch names come from its index. */
  readonly open: readonly Batch[];
  readonly constraints: readonly string[];
  readonly overrides: readonly string[];
  /** For backends that would ask git for a version. */
  readonly variables: Readonly<Record<string, string>>;
  /** Of the supplies, so that `dev` builds again when one changes. */
  readonly supplies: string;
}

export interface OrderOptions {
  readonly python: string | undefined;
  /** Git is left to the installer. */
  readonly hasGit: boolean;
  /** Whether the dependencies of this local project are among the needs already. */
  readonly isGathered: (requirement: Requirement) => boolean;
}

/** The lock has each platform's wheel, and all those hashes would swell the package. macOS is for the local cluster. */
function isUseful(file: string, python: string | undefined): boolean {
  const [, abi = "none", platform = ""] = /-([^-]+)-([^-]+)\.whl$/.exec(file) ?? [];
  const suitsPython = !python || ["none", "abi3", `cp${python.replace(".", "")}`].includes(abi);
  return suitsPython && !/^(win|ios|android)|(i686|ppc64le|s390x|riscv64)$/.test(platform);
}

export class OrderWriter {
  /** Third parties' files. */
  readonly supplies: ArchiveFile[] = [];
  /** The user's own projects, for their backends to build. */
  readonly projects: ArchiveFile[] = [];
  readonly order: Order;

  constructor(
    { isLocked, requirements, constraints, overrides }: Needs,
    private readonly options: OrderOptions,
  ) {
    const isExact = (each: Requirement): boolean => isLocked || options.isGathered(each);
    const linesOf = (list: readonly Requirement[]): string[] => this.batchesOf(list).flatMap(({ lines }) => lines);
    const built = requirements.filter((each) => pinOf(each) && ["git", "path"].includes(each.source?.type ?? ""));
    const variableOf = ({ name }: Requirement): string =>
      `SETUPTOOLS_SCM_PRETEND_VERSION_FOR_${name.replaceAll("-", "_").toUpperCase()}`;
    this.order = {
      exact: this.batchesOf(requirements.filter(isExact)),
      open: this.batchesOf(requirements.filter((each) => !isExact(each))),
      constraints: linesOf(constraints.map((each) => ({ ...each, extras: [], source: undefined }))),
      overrides: linesOf(overrides.filter((each) => !folderOf(each))),
      variables: Object.fromEntries(built.map((each) => [variableOf(each), pinOf(each)!])),
      supplies: pinFiles(overlaid(this.supplies, this.projects)).hash,
    };
  }

  private batchesOf(requirements: readonly Requirement[]): Batch[] {
    const batches = new Map<string, Batch>();
    for (const requirement of requirements.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
      const { source, marker, files = [] } = requirement;
      const { what, hashes } = this.describe(requirement);
      const useful = files.filter(({ name }) => isUseful(name, this.options.python));
      // With none, the installer would take any file of that version.
      const checked = hashes ? (useful.length > 0 ? useful : files).flatMap(({ hash }) => hash ?? []) : [];
      const strong = checked.filter((hash) => /^sha(256|384|512):/.test(hash));
      const settings = {
        index: source?.type === "index" ? source.url : undefined,
        links: source?.type === "files" ? SUPPLIES : undefined,
        isHashed: strong.length > 0 || undefined,
      };
      const words = [what, ...(marker ? [";", marker] : []), ...strong.map((hash) => `--hash=${hash}`)];
      // One line each, whatever a TOML string held.
      const line = words.join(" ").replace(/\s+/g, " ");
      const key = JSON.stringify(settings);
      batches.set(key, { ...settings, lines: [...new Set([...(batches.get(key)?.lines ?? []), line])] });
    }
    return [...batches.values()];
  }

  /** `hashes` says whether the lock's apply. */
  private describe(requirement: Requirement): { what: string; hashes: boolean } {
    const { name, extras, versions, source } = requirement;
    const wanted = extras.length > 0 ? `[${extras.join(",")}]` : "";
    const inside =
      source && "subdirectory" in source && source.subdirectory ? `#subdirectory=${source.subdirectory}` : "";
    if (source?.type === "files") {
      const useful = source.diskPaths.filter((file) => isUseful(file, this.options.python));
      this.supplies.push(...useful.flatMap((file) => placed(file, `${SUPPLIES}/`)));
    }
    if (!source || source.type === "index" || source.type === "files")
      return { what: name + wanted + asOneRange(versions), hashes: true };
    if (source.type === "url") return { what: `${name}${wanted} @ ${source.url}${inside}`, hashes: true };
    if (source.type === "git" && this.options.hasGit) {
      const url = source.url.replace(/^([\w.-]+@[\w.-]+):/, "ssh://$1/");
      return {
        what: `${name}${wanted} @ git+${url}${source.revision ? `@${source.revision}` : ""}${inside}`,
        hashes: false,
      };
    }
    const place = `${SUPPLIES}/${name}`;
    const folder = source.type === "git" ? checkOut(name, source) : folderOf(requirement);
    if (folder) {
      (source.type === "git" ? this.supplies : this.projects).push(...placed(folder, place, { exclude: LEFTOVERS }));
      return { what: `./${place}${wanted}`, hashes: false };
    }
    const { diskPath } = source as Source & { type: "path" };
    if (inside)
      throw new UserError(`${name} comes from a subdirectory of ${diskPath}. Unpack that, and name the folder.`);
    const file = `${SUPPLIES}/${path.basename(diskPath).replace(/\s/g, "_")}`;
    this.supplies.push(...placed(diskPath, file));
    return { what: `./${file}${wanted}`, hashes: true };
  }
}

/** For a builder that reads nothing else. pip resolves it again, and takes each name from any of the indexes. */
export function asRequirementsFile({ exact, open, constraints }: Order, constraintsFile: string): string {
  const batches = [...exact, ...open];
  const places = batches.flatMap(({ index, links }) =>
    index ? `--extra-index-url ${index}` : links ? `--find-links ${links}` : [],
  );
  const lines = batches.flatMap(({ lines }) => lines);
  // pip wants hashes on every line or on none.
  const isHashed = batches.every((batch) => batch.isHashed);
  return [
    ...(constraints.length > 0 ? [`-c ${constraintsFile}`] : []),
    ...new Set(places),
    ...lines.map((line) => (isHashed ? line : line.replace(/ --hash=.*/, ""))),
    "",
  ].join("\n");
}
