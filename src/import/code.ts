/** A Package's code as a `Code`: files that stay where they are, or a download that goes into the project. */
import fs from "node:fs";
import path from "node:path";
import { LocalCode } from "../archive/local-code";
import type { Reader } from "../archive/reader";
import type { CodeSource } from "../archive/source";
import { pathFrom } from "../archive/text";
import { isZip } from "../base/bytes";
import { messageOf, UserError } from "../base/user-error";
import { languageOf } from "../fission/code/languages";
import { holdsCode } from "../cluster/deployed/source";
import { unzip } from "../cluster/deployed/unzip";
import type { Language } from "../fission/code/languages";
import type { ArchiveSpec } from "../fission/specs";
import type { Found, Notify } from "./found";
import type { Inventory, LocalArchive } from "./inventory";
import { Member, ProjectPath, withOptions } from "./model";
import { runtimeOf } from "./runtimes";
import type { ProjectFile } from "./starter";

const UNPACK_LIMITS = { bytes: 512 * 1024 ** 2, files: 20_000 };
const EXTENSIONS: Record<Language, string> = { python: ".py", node: ".js", go: ".go", other: "" };

export interface ImportedCode {
  readonly code: Member;
  /** Undefined where the files say the same. */
  readonly build?: boolean;
  /** Undefined for code that is not on this machine, or that the library cannot read. */
  readonly local?: LocalCode;
  /** The name of its one file, if Fission has held that without an archive. */
  readonly bareFile?: string;
}

type Local = Extract<CodeSource, { kind: "directory" | "file" }>;

interface Located {
  readonly local: Local;
  /** Of the files in the archive that Fission has, or that its CLI would make. */
  readonly paths: readonly string[];
  /** The one file that Fission gets in place of an archive. */
  readonly lone?: string;
}

const WILDCARD = /[*?[]/;

/** Code that no `Code` can stand for. */
export class Unusable extends UserError {}

function remoteCode({ url = "", checksum, oci }: ArchiveSpec): Member {
  if (!oci) return new Member("Code", "fromUrl", withOptions([url], { sha256: checksum?.sum }));
  const options = { subPath: oci.subPath, imagePullSecrets: oci.imagePullSecrets?.map(({ name }) => name) };
  return new Member("Code", "fromOci", withOptions([oci.digest ? `${oci.image}@${oci.digest}` : oci.image], options));
}

function filesUnder(match: string): string[] {
  if (!fs.statSync(match, { throwIfNoEntry: false })?.isDirectory()) return [path.basename(match)];
  const entries = fs
    .readdirSync(match, { recursive: true, withFileTypes: true })
    .filter((entry) => !entry.isDirectory());
  return entries.map((entry) => pathFrom(path.dirname(match), path.join(entry.parentPath, entry.name)));
}

export class CodeImporter {
  /** What has been downloaded, by its path in the project. */
  readonly downloads = new Map<string, ProjectFile>();

  /** Downloads are tried out in `staging`, since nothing is written to `project` until all is well. */
  constructor(
    private readonly inventory: Inventory,
    private readonly project: string,
    private readonly staging: string,
  ) {}

  /** `folder` is where a download goes, from the project's root. */
  async import(object: Found<"Package">, folder: string): Promise<ImportedCode> {
    const { source, deployment, buildcmd } = object.spec;
    // The deployment of a Package that has a source is the build's output.
    const archive = [source, deployment].find((each) => each && holdsCode(each));
    if (!archive) throw new Unusable("It holds no code");
    const [isBuilt, notify] = [archive === source, this.inventory.notes.about(object)];
    const content = archive.literal
      ? Buffer.from(archive.literal, "base64")
      : await this.inventory.readArchive(archive, object);
    if (!content) return { code: remoteCode(archive), build: (isBuilt && !buildcmd) || undefined };

    const reader = this.readerFor(object);
    const { local, paths, lone } = Buffer.isBuffer(content)
      ? await this.stage(content, folder, reader, notify)
      : this.inPlace(content, notify);
    const field = isBuilt ? "spec.source" : "spec.deployment";
    // A function may read its settings from these, though the library leaves them out unasked.
    const settings = paths.filter((file) => /(^|\/)\.env(\.[^/]*)?$/.test(file)).map((file) => `!/${file}`);
    const wanted: Local =
      local.kind === "directory" && settings.length > 0
        ? { ...local, exclude: [...settings, ...(local.exclude ?? [])] }
        : local;
    const guessed = this.read(wanted, reader);
    const read = guessed?.needsBuild === isBuilt ? guessed : this.read(wanted, { ...reader, build: isBuilt });
    const shipped = new Set(read?.content.files.map((file) => file.path));
    const dropped = read ? paths.filter((file) => !shipped.has(file)) : [];
    if (dropped.length > 0)
      notify(
        "differs",
        field,
        `The package goes without ${dropped.slice(0, 5).join(", ")}${dropped.length > 5 ? ` and ${dropped.length - 5} more` : ""}`,
      );
    const isBare = lone !== undefined && !read?.content.packed;
    if (isBare && !reader.takesOneFile && (reader.conventions?.language ?? languageOf(lone)) === "other")
      notify(
        "differs",
        field,
        "The runtime gets a folder with this file, where it got the file alone. Check the entrypoint",
      );
    return {
      code: this.memberFor(wanted),
      build: read === guessed && read ? undefined : isBuilt,
      local: read,
      bareFile: isBare ? path.basename(lone) : undefined,
    };
  }

  private readerFor({ spec: { environment, buildcmd } }: Found<"Package">): Reader {
    const { spec } = this.inventory.get("Environment", environment) ?? {};
    const runtime = spec && runtimeOf(spec).value;
    return {
      conventions: runtime?.conventions,
      isStock: runtime?.isStock,
      build: buildcmd ? true : undefined,
      hasOwnBuild: Boolean(buildcmd),
      keepsArchive: spec?.keeparchive,
      takesOneFile: spec?.version === 1,
      offersBuilder: runtime?.builderImage !== undefined,
    };
  }

  /** The construct will say what is wrong with it. */
  private read(source: Local, reader: Reader): LocalCode | undefined {
    try {
      return new LocalCode(source, reader, {
        base: this.project,
        watch: () => {},
        notify: () => {},
        isDebugged: false,
      });
    } catch (error) {
      if (error instanceof UserError) return undefined;
      throw error;
    }
  }

  private place(now: string): ProjectPath {
    const isDownload = now.startsWith(this.staging + path.sep);
    return new ProjectPath(now, pathFrom(isDownload ? this.staging : this.project, now));
  }

  private memberFor(source: Local): Member {
    if (source.kind === "file") return new Member("Code", "fromFile", [this.place(source.path)]);
    const { include, exclude } = source;
    const add =
      source.add && Object.fromEntries(Object.entries(source.add).map(([name, from]) => [name, this.place(from)]));
    return new Member("Code", "fromDirectory", withOptions([this.place(source.path)], { include, exclude, add }));
  }

  private inPlace({ root, include, exclude, matches }: LocalArchive, notify: Notify): Located {
    const all = matches.flat();
    const lone = all.length === 1 && fs.statSync(all[0]!).isFile() ? all[0] : undefined;
    // A wildcard goes on taking the files that are added later.
    if (lone && (!WILDCARD.test(include[0]!) || lone.endsWith(".zip")))
      return { local: { kind: "file", path: lone }, paths: [], lone };
    const home = path.dirname(all[0]!);
    // There a wildcard would take the project's own files too.
    const holdsProject = !path.relative(home, this.project).startsWith("..");
    const own = include.flatMap((pattern, index) => {
      const [folder, name] = [path.resolve(root, path.dirname(pattern)), path.basename(pattern)];
      const names = matches[index]!.filter((match) => path.dirname(match) === home).map((match) =>
        path.basename(match),
      );
      return folder === home && !holdsProject && WILDCARD.test(name) ? `./${name}` : names;
    });
    const elsewhere = all.filter((match) => path.dirname(match) !== home).map((match) => [path.basename(match), match]);
    if (exclude.length > 0) notify("differs", "exclude", "It takes effect now. Fission's CLI ignores it");
    const rules = exclude.map((pattern) =>
      pattern.includes("/") ? `/${pathFrom(home, path.resolve(root, pattern))}` : pattern,
    );
    const local: Local = {
      kind: "directory",
      path: home,
      include: own.includes("./*") ? undefined : own,
      exclude: rules.length > 0 ? rules : undefined,
      add: elsewhere.length > 0 ? (Object.fromEntries(elsewhere) as Record<string, string>) : undefined,
    };
    return { local, paths: all.flatMap(filesUnder), lone };
  }

  private async stage(bytes: Buffer, folder: string, reader: Reader, notify: Notify): Promise<Located> {
    const write = (name: string, file: ProjectFile): string => {
      const staged = path.join(this.staging, folder, name);
      fs.mkdirSync(path.dirname(staged), { recursive: true });
      fs.writeFileSync(staged, file.content, { mode: file.isExecutable ? 0o777 : 0o666 });
      this.downloads.set(`${folder}/${name}`, file);
      return staged;
    };
    if (!isZip(bytes) || reader.keepsArchive) {
      const name = isZip(bytes) ? "code.zip" : `main${EXTENSIONS[reader.conventions?.language ?? "other"]}`;
      const lone = write(name, { content: bytes });
      return { local: { kind: "file", path: lone }, paths: [], lone };
    }
    const { files, omitted } = await unzip(bytes, UNPACK_LIMITS).catch((error: unknown) => {
      throw new Unusable(`Its archive cannot be unpacked: ${messageOf(error)}`);
    });
    if (omitted > 0) {
      notify("differs", undefined, "Its archive is too large to unpack, and stays a zip");
      return { local: { kind: "file", path: write("code.zip", { content: bytes }) }, paths: [] };
    }
    for (const { path: name, bytes: content, mode } of files) {
      if ((mode & fs.constants.S_IFMT) !== fs.constants.S_IFLNK)
        write(name, { content, isExecutable: (mode & 0o100) !== 0 });
    }
    return {
      local: { kind: "directory", path: path.join(this.staging, folder) },
      paths: files.map((file) => file.path),
    };
  }
}
