/** Lists the files of a directory that belong in its archive, without reading them. */
import fs from "node:fs";
import path from "node:path";
import ignore, { type Ignore } from "ignore";
import { UserError } from "../base/user-error";
import { type ArchiveFile, byPath, describeLargest } from "./files";
import { readOptionalText } from "./text";

const IGNORE_FILE = ".fissionignore";
export const FILE_LIMIT = 50_000;
const BYTE_LIMIT = 1024 ** 3;

/** Listed in doc/code.md. A `!pattern` brings one back. */
export const DEFAULT_EXCLUDES = [
  ...[".git", ".hg", ".svn", IGNORE_FILE],
  ...["__pycache__", "*.pyc", ".venv", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".cache", ".DS_Store"],
  ...["cdktf.out", ".cdktf-fission", ".terraform", "*.tfstate", "*.tfstate.*"],
  ...[".env", ".env.*"],
];

/** Files from elsewhere. */
export interface AddOptions {
  /**
   * Files or folders to add, as in `{ "path/in/package": "../path/on/disk" }`. The key `"."` is the package's root.
   * @default {}
   */
  readonly add?: Readonly<Record<string, string>>;
}

/** Which files of a directory go into its archive, and how. */
export interface DirectoryOptions extends AddOptions {
  /**
   * Take only these: paths of files or folders in the directory, or gitignore patterns with a wildcard.
   * @default - everything
   */
  readonly include?: readonly string[];
  /**
   * Gitignore patterns to leave out. They apply after the default list and the directory's `.fissionignore`, and in
   * each added folder too.
   * @default []
   */
  readonly exclude?: readonly string[];
  /**
   * Gitignore patterns of files to mark executable, for hosts such as Windows that have no such mode.
   * @default - only the files that are executable on disk
   */
  readonly executable?: readonly string[];
}

const newRules = (): Ignore => ignore({ ignorecase: false, allowRelativePaths: true });
/** Compiled once for all directories. */
const defaultRules = newRules().add(DEFAULT_EXCLUDES);

function matcher(rules: Ignore, patterns: readonly string[]): (file: string) => boolean {
  // macOS may store an accented name in another form than an editor types it.
  rules.add(patterns.flatMap((text) => text.normalize().split(/[\r\n]/)));
  return (file) => rules.ignores(file.normalize());
}

interface Selection {
  /** Whether anything in this folder could be selected. */
  mayHold(folder: string): boolean;
  has(file: string): boolean;
}

function select(root: string, item: string): Selection {
  const name = path.posix.join(".", item).replace(/\/$/, "").normalize();
  if (name.split("/")[0] === "..") {
    throw new UserError(`include has "${item}", which is outside the directory. Use add for it.`);
  }
  const isPlain = !/[*?[]/.test(name) || fs.existsSync(path.join(root, name));
  const isUnder = (file: string, folder: string): boolean =>
    folder === "." || `${file.normalize()}/`.startsWith(`${folder}/`);
  const fixed = isPlain ? name : name.replace(/\/?[^/]*[*?[].*/s, "") || ".";
  return {
    mayHold: (folder) => isUnder(folder, fixed) || isUnder(fixed, folder.normalize()),
    has: isPlain ? (file) => isUnder(file, name) : matcher(newRules(), [item.replace(/^\.\//, "/")]),
  };
}

function followLink(link: string, shownAs: string, root: string): string {
  const refuse = (problem: string): never => {
    throw new UserError(`The symbolic link ${shownAs} ${problem}. Replace it with a copy, or exclude it.`);
  };
  try {
    const target = fs.realpathSync(link);
    const isInside = target === root || target.startsWith(path.join(root, path.sep));
    return isInside ? target : refuse(`leaves the directory (it points to ${fs.readlinkSync(link)})`);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ELOOP") refuse("is part of a cycle");
    if (code === "ENOENT" || code === "ENOTDIR") refuse(`dangles (it points to ${fs.readlinkSync(link)})`);
    throw error;
  }
}

/** The zip writer would turn these names into other paths. */
export function checkEntryName(name: string): void {
  if (/\\|^\w+:/.test(name)) {
    throw new UserError(`The name "${name}" reads as a Windows path in a zip. Rename the file, or exclude it.`);
  }
}

export function isExecutable(stats: fs.Stats): boolean {
  return (stats.mode & 0o100) !== 0;
}

function resolveRoot(directory: string): string {
  const stats = fs.statSync(directory, { throwIfNoEntry: false });
  if (!stats) {
    throw new UserError(`The directory ${directory} does not exist. Relative paths start at the folder of cdktf.json.`);
  }
  if (!stats.isDirectory()) throw new UserError(`${directory} is a file. Use Code.fromFile for it.`);
  return fs.realpathSync(directory);
}

export type ListOptions = Omit<DirectoryOptions, "add"> & { readonly mayBeEmpty?: boolean };

export function listDirectory(directory: string, options: ListOptions = {}): ArchiveFile[] {
  const root = resolveRoot(directory);
  const { include = ["."] } = options;
  const selections = include.map((item) => select(root, item));
  const ignoreFile = readOptionalText(path.join(root, IGNORE_FILE)) ?? "";
  const isExcluded = matcher(newRules().add(defaultRules), [ignoreFile, ...(options.exclude ?? [])]);
  const isMarkedExecutable = matcher(newRules(), options.executable ?? []);
  const files: ArchiveFile[] = [];
  let entryCount = 0;
  let byteCount = 0;

  const refuseSize = (problem: string): never => {
    throw new UserError(`${directory} holds ${problem}. Exclude some, or use Code.fromUrl or Code.fromOci.`);
  };

  const visit = (folder: string, prefix: string, ancestors: readonly string[]): void => {
    for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
      const name = prefix + entry.name;
      const ownPath = path.join(folder, entry.name);
      const isFolder = entry.isDirectory() || (entry.isSymbolicLink() && fs.existsSync(`${ownPath}/`));
      if (isExcluded(isFolder ? `${name}/` : name)) continue;
      if (!selections.some((selection) => (isFolder ? selection.mayHold(name) : selection.has(name)))) continue;
      // Folders count too: links can multiply them without adding a file.
      if (++entryCount > FILE_LIMIT) refuseSize(`more than ${FILE_LIMIT} files and folders`);
      checkEntryName(name);
      const diskPath = entry.isSymbolicLink() ? followLink(ownPath, name, root) : ownPath;
      if (isFolder) {
        if (ancestors.includes(diskPath)) {
          throw new UserError(`The symbolic link ${name} makes a cycle. Remove it, or exclude it.`);
        }
        visit(diskPath, `${name}/`, [...ancestors, diskPath]);
        continue;
      }
      const stats = fs.statSync(diskPath);
      if (!stats.isFile()) throw new UserError(`${name} is a socket, a pipe or a device. Exclude it.`);
      files.push({
        path: name,
        diskPath,
        size: stats.size,
        executable: isExecutable(stats) || isMarkedExecutable(name),
      });
      byteCount += stats.size;
      if (byteCount > BYTE_LIMIT) refuseSize(`more than 1 GiB, with ${describeLargest(files)}`);
    }
  };
  visit(root, "", [root]);

  const unmatched = options.include?.find((_, index) => !files.some((file) => selections[index]!.has(file.path)));
  if (unmatched !== undefined) {
    throw new UserError(`include has "${unmatched}", which matches no file of ${directory} that is not excluded.`);
  }
  if (files.length === 0 && !options.mayBeEmpty) {
    throw new UserError(`${directory} has no files to deploy. Add some, or check exclude and ${IGNORE_FILE}.`);
  }
  return byPath(files);
}
