/** Code on this machine, read for one runtime: its files, whether it needs a build, and its archive. */
import fs from "node:fs";
import path from "node:path";
import { contentOf, describeLargest, inMemory, pinFiles, sha256Of } from "../../src/archive/files";
import { hasNpmDependencies } from "../../src/archive/npm-dependencies";
import { type CodeSource, readSource, type SourceFiles } from "../../src/archive/source";
import { listZip, writeZip, zipFiles, zipLater, zipSizeBound } from "../../src/archive/zip";
import { type Conventions, guessConventions, rootFiles } from "../../src/fission/languages";
import { LITERAL_LIMIT_BYTES, STORAGE_LIMIT_BYTES } from "../../src/fission/limits";
import type { DescribedPackage } from "../../src/stack-description";
import { UserError } from "../../src/user-error";
import type { CodeOrigin } from "../code";

/** The storage service's limit covers the form around the archive too. */
const UPLOAD_LIMIT_BYTES = STORAGE_LIMIT_BYTES - 1024;

export type LocalOrigin = Exclude<CodeOrigin, { kind: "url" | "oci" }>;

export interface Reader {
  /** Undefined for a runtime that the library does not know. */
  readonly conventions: Conventions | undefined;
  /** Undefined to decide by the files. */
  readonly build: boolean | undefined;
}

export class LocalCode {
  readonly source: CodeSource;
  readonly content: SourceFiles;
  /** The paths that the runtime will see; undefined inside a tar. */
  readonly paths: readonly string[] | undefined;
  readonly conventions: Conventions;
  readonly needsBuild: boolean;
  /** Of the files that ship. If one changes on disk before it is packed, packing fails. */
  readonly hash: string;
  /** Of the user's own inputs. It is `hash`, except for a bundle, whose bytes depend on esbuild too. */
  readonly sourceHash: string;

  constructor(origin: LocalOrigin, { conventions, build }: Reader) {
    const installsNpm =
      origin.kind === "directory" &&
      build !== false &&
      (conventions?.language ?? "node") === "node" &&
      hasNpmDependencies(path.resolve(origin.path));
    this.source = toSource(origin, installsNpm);
    const content = readSource(this.source, process.cwd());
    const { hash, files } = pinFiles(fitsLiteral(content.files) ? content.files.map(inMemory) : content.files);
    this.content = { ...content, files };
    this.hash = hash;
    this.sourceHash = content.sourceHash ?? hash;
    this.paths = listPaths(this.content);
    this.conventions = conventions ?? guessConventions(this.paths ?? []);
    this.checkFitsRuntime();
    const { buildsOn, language } = this.conventions;
    const roots = rootFiles(this.paths ?? []);
    const isBareNpmZip =
      this.content.packed === "zip" &&
      roots.includes("package.json") &&
      !this.paths?.some((file) => file.startsWith("node_modules/"));
    const hasBuildFile = language === "node" ? installsNpm || isBareNpmZip : roots.some((file) => buildsOn?.test(file));
    this.needsBuild = build ?? hasBuildFile;
  }

  /** The archive, unless it is too large for a Package's literal. */
  literal(): (() => Buffer) | undefined {
    const { files } = this.content;
    const bare = this.bareFile;
    if (!bare && fitsLiteral(files)) return zipLater(files);
    if (bare && bare.size > LITERAL_LIMIT_BYTES) return undefined;
    const bytes = bare ? contentOf(bare) : zipFiles(files, LITERAL_LIMIT_BYTES);
    return bytes.length > LITERAL_LIMIT_BYTES ? undefined : () => bytes;
  }

  writeArchive(target: string): void {
    const { files } = this.content;
    const bare = this.bareFile;
    try {
      if (bare) fs.writeFileSync(target, contentOf(bare));
      else writeZip(files, UPLOAD_LIMIT_BYTES, target);
    } catch (error) {
      // Part of an archive must not stay under the hash's name.
      fs.rmSync(target, { force: true });
      throw error;
    }
    if (fs.statSync(target).size <= UPLOAD_LIMIT_BYTES) return;
    fs.rmSync(target);
    throw new UserError(
      `the archive is over the 256 MiB that Fission's storage service takes. Its largest files are ${describeLargest(files)}. ` +
        "Exclude some, or use Code.fromUrl or Code.fromOci.",
    );
  }

  summary(): Pick<DescribedPackage, "source" | "isBuilt" | "files"> {
    const files = this.content.files.map((file) => {
      const { path, size, executable } = file;
      return { path, size, executable, sha256: sha256Of(file) };
    });
    return { source: this.source.kind === "inline" ? undefined : this.source, isBuilt: this.needsBuild, files };
  }

  /** The one file that goes to Fission as it is. */
  private get bareFile(): SourceFiles["files"][number] | undefined {
    return this.content.packed || this.conventions.takesOneFile ? this.content.files[0] : undefined;
  }

  private checkFitsRuntime(): void {
    const { language, takesOneFile } = this.conventions;
    if (takesOneFile && (this.content.files.length > 1 || this.content.packed)) {
      throw new UserError("this runtime takes one source file. Use Code.fromFile or Code.fromInline.");
    }
    if (this.content.packed === "tar" && language !== "other") {
      throw new UserError(
        "Fission unpacks only zips, so the runtime cannot read a tar. Unpack it and use Code.fromDirectory.",
      );
    }
    if (this.source.kind === "bundle" && this.conventions.language !== "node") {
      throw new UserError("Code.bundle makes JavaScript, which this runtime cannot run. Use Runtime.NODE.");
    }
  }
}

/** However badly they compress. */
function fitsLiteral(files: SourceFiles["files"]): boolean {
  return zipSizeBound(files) <= LITERAL_LIMIT_BYTES;
}

function toSource(origin: LocalOrigin, installsNpm: boolean): CodeSource {
  if (origin.kind === "inline") return origin;
  // Relative, because the source goes into the stack's description.
  const location = path.relative(process.cwd(), origin.path).replaceAll(path.sep, "/") || ".";
  if (origin.kind !== "directory") return { kind: origin.kind, path: location };
  // The builder installs its own, for its own platform.
  const exclude = [...(installsNpm ? ["/node_modules"] : []), ...(origin.options.exclude ?? [])];
  return { kind: "directory", path: location, exclude, executable: origin.options.executable };
}

function listPaths({ files, packed, watchPaths: [archive = ""] }: SourceFiles): string[] | undefined {
  if (!packed) return files.map((file) => file.path);
  if (packed === "tar") return undefined;
  const entries = listZip(archive);
  const link = entries.find((entry) => entry.isLink);
  if (link)
    throw new UserError(
      `${archive} holds the symbolic link ${link.path}, which Fission refuses. Zip it without links, or use Code.fromDirectory.`,
    );
  return entries.map((entry) => entry.path);
}
