/** Code on this machine, read for one runtime. The synth and `dev` both get what Fission is to run from here. */
import { sha256Hex } from "../base/bytes";
import { UserError } from "../base/user-error";
import { type Adapter, isApplication, throughAdapter } from "../fission/code/adapted-entrypoints";
import { type Conventions, guessConventions } from "../fission/code/languages";
import { adapterFiles } from "./adapters";
import { planDependencies } from "./dependencies";
import { resolveEntrypoint } from "./entrypoint";
import { type ArchiveFile, inMemory, overlaid, pinFiles } from "./files";
import type { Installed } from "./installed";
import { noteMistakes } from "./mistakes";
import { npmManifestOf } from "./npm/plan";
import { fitsLiteral } from "./packing";
import type { CodeFacts, Reader } from "./reader";
import type { Reading } from "./reading";
import { type CodeSource, readSource, type SourceFiles } from "./source";
import { listZip } from "./zip";

/** What a function runs of its code. */
export interface Entry {
  /** As the user wrote it, or would have. */
  readonly entrypoint?: string;
  /** As Fission is told. */
  readonly functionName?: string;
}

const pin = (files: readonly ArchiveFile[]): ReturnType<typeof pinFiles> =>
  pinFiles(fitsLiteral(files) ? files.map(inMemory) : files);

export class LocalCode implements CodeFacts {
  /** The user's files. If one changes on disk before it is packed, packing fails. */
  readonly content: SourceFiles;
  /** The paths that the runtime will see; undefined inside a tar. */
  readonly paths: readonly string[] | undefined;
  readonly conventions: Conventions;
  readonly needsBuild: boolean;
  /** In place of the builder's own. */
  readonly buildCommand: string | undefined;
  /** What `installAtSynth` has brought. */
  readonly installed: Installed | undefined;
  /** Whether it would need a build without what the library adds or installs. */
  readonly isBuiltAsWritten: boolean;
  /** Of the user's files. What the library adds is not in it. */
  readonly hash: string;
  /** Of those that the source itself names, and of those from projects that it depends on, if there are any. */
  readonly ownHash: string;
  readonly borrowedHash: string | undefined;
  /** Of those that state format 2 took from other projects. */
  readonly formerBorrowedHash: string | undefined;
  /**
   * Of the user's own inputs, and so the same after an upgrade: a bundle's bytes depend on esbuild too, and more is
   * borrowed than at first.
   */
  readonly sourceHash: string;
  private generated: readonly ArchiveFile[];
  private generatedHash?: string;
  private readonly adapters = new Set<Adapter>();

  constructor(
    readonly source: CodeSource,
    readonly reader: Reader,
    reading: Reading,
  ) {
    // The builder installs its own, for its own platform.
    const installsNpm = source.kind === "directory" && npmManifestOf(source, reader, reading);
    const wanted = installsNpm ? { ...source, exclude: ["/node_modules", ...(source.exclude ?? [])] } : source;
    const content = readSource(wanted, reading);
    const ownPaths = listPaths(content);
    this.conventions = reader.conventions ?? guessConventions(ownPaths ?? []);
    this.checkFitsRuntime(content);

    const subject = { source, content, paths: ownPaths ?? [], conventions: this.conventions, reader };
    const plan = planDependencies(subject, reading);
    const { hasBuildFile = false, installs = false, borrowed = [], borrowedAtFirst = [], generated = [] } = plan;
    const { hash, files } = pin(overlaid(content.files, borrowed));
    this.content = { ...content, files };
    this.hash = hash;
    const hashOf = (part: readonly ArchiveFile[]): string | undefined =>
      part.length > 0 ? pinFiles(overlaid([], part)).hash : undefined;
    this.ownHash = borrowed.length > 0 ? hashOf(content.files)! : hash;
    [this.borrowedHash, this.formerBorrowedHash] = [hashOf(borrowed), hashOf(borrowedAtFirst)];
    const isAsAtFirst = this.borrowedHash === this.formerBorrowedHash;
    this.sourceHash =
      sourceHashOf(this.content) ?? (isAsAtFirst ? hash : hashOf([...content.files, ...borrowedAtFirst])!);
    this.generated = pin(overlaid(content.bundle?.mapped ?? [], generated)).files;
    this.paths = content.packed ? ownPaths : this.uninstalledFiles.map((file) => file.path);
    this.buildCommand = plan.buildCommand;
    this.installed = plan.installed;
    this.isBuiltAsWritten = reader.build ?? hasBuildFile;
    this.needsBuild = !reader.destination && (reader.build ?? (hasBuildFile || installs));
    noteMistakes(this, this.adaptsPython, reading);
  }

  /** All that ships. `enter` may add to it. */
  get files(): readonly ArchiveFile[] {
    return this.installed ? overlaid(this.installed.files, this.uninstalledFiles) : this.uninstalledFiles;
  }

  get uninstalledFiles(): readonly ArchiveFile[] {
    return this.generated.length > 0 ? overlaid(this.content.files, this.generated) : this.content.files;
  }

  /** Of `files`. It is `hash` where the library adds nothing. */
  get shippedHash(): string {
    if (this.generated.length === 0 && !this.installed) return this.hash;
    return (this.generatedHash ??= sha256Hex(this.hash + pinFiles(this.generated).hash + (this.installed?.key ?? "")));
  }

  /** The one file that goes to Fission as it is. */
  get bareFile(): ArchiveFile | undefined {
    return this.content.packed || this.reader.takesOneFile ? this.content.files[0] : undefined;
  }

  /** Checks a function's entrypoint, or works one out, and adds the adapter if the function runs through one. */
  enter(given: string | undefined): Entry {
    const entrypoint = resolveEntrypoint(this.reader, this, given);
    const adapter = this.adapterFor(entrypoint);
    if (!adapter || entrypoint === undefined) return { entrypoint, functionName: entrypoint };
    if (!this.adapters.has(adapter)) {
      this.generated = overlaid(this.generated, adapterFiles(adapter));
      this.generatedHash = undefined;
      this.adapters.add(adapter);
    }
    return { entrypoint, functionName: throughAdapter(adapter, entrypoint) };
  }

  /** Whether an adapter would reach a Python runtime that it knows. */
  private get isKnownPython(): boolean {
    const { platform, hasOwnBuild } = this.reader;
    return this.conventions.language === "python" && Boolean(platform) && !hasOwnBuild;
  }

  /** Whether a Python handler has libraries to prefer to the image's, or files to find in its working directory. */
  private get adaptsPython(): boolean {
    if (!this.isKnownPython) return false;
    return (
      this.needsBuild || this.installed !== undefined || this.content.files.some(({ path }) => !path.endsWith(".py"))
    );
  }

  private adapterFor(entrypoint: string | undefined): Adapter | undefined {
    const { conventions, keepsArchive, hasOwnBuild, isStock } = this.reader;
    if (keepsArchive || this.bareFile) return undefined;
    if (isApplication(this.conventions.language, entrypoint) || this.adaptsPython) return "python";
    if (this.isKnownPython) return "plain python";
    // Another builder may leave the adapter behind, and a runtime that was only guessed may load code in another way.
    const reachesRuntime = !this.needsBuild || (isStock && !hasOwnBuild);
    return conventions?.language === "node" && reachesRuntime ? "node" : undefined;
  }

  private checkFitsRuntime({ files, packed }: SourceFiles): void {
    const { language } = this.conventions;
    if (this.reader.takesOneFile && (files.length > 1 || packed)) {
      throw new UserError("this runtime takes one source file. Use Code.fromFile or Code.fromInline.");
    }
    if (packed === "tar" && language !== "other") {
      throw new UserError(
        "Fission unpacks only zips, so the runtime cannot read a tar. Unpack it and use Code.fromDirectory.",
      );
    }
    if (this.source.kind === "bundle" && language !== "node") {
      throw new UserError("Code.bundle makes JavaScript, which this runtime cannot run. Use Runtime.NODE.");
    }
  }
}

function sourceHashOf({ files, bundle }: SourceFiles): string | undefined {
  const added = files.filter((file) => file.path !== bundle?.file.path);
  return bundle && (added.length > 0 ? sha256Hex(bundle.sourceHash + pinFiles(added).hash) : bundle.sourceHash);
}

function listPaths({ files, packed }: SourceFiles): string[] | undefined {
  if (!packed) return files.map((file) => file.path);
  if (packed === "tar") return undefined;
  const archive = (files[0] as { diskPath: string }).diskPath;
  const entries = listZip(archive);
  const link = entries.find((entry) => entry.isLink);
  if (link)
    throw new UserError(
      `${archive} holds the symbolic link ${link.path}, which Fission refuses. Zip it without links, or use Code.fromDirectory.`,
    );
  return entries.map((entry) => entry.path);
}
