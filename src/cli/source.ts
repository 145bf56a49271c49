import type { Command } from "commander";
import { ClusterError } from "../cluster/api/errors";
import type { Source, SourceFile } from "../cluster/deployed/source";
import { locate, withClusterOptions, type ClusterFlags } from "./cluster-options";
import { paint, print, printable, printableLines, printJson, warn, withProgress } from "./output";

export function register(program: Command): void {
  const command = program
    .command("source")
    .description("print the source files of a deployed function")
    .argument("<function>", "a function or a Job")
    .argument("[file]", "print this file alone, byte for byte when redirected")
    .option("--json", "print JSON");
  withClusterOptions(command).action(showSource);
}

async function showSource(
  name: string,
  path: string | undefined,
  flags: ClusterFlags & { json?: boolean },
): Promise<void> {
  const { findFunction } = await import("../cluster/deployed/functions.js");
  const { readSource } = await import("../cluster/deployed/source.js");
  const { session, names } = await locate(flags, [name]);
  const source = await withProgress("Reading the package", async () =>
    readSource(session, await findFunction(session, names[0]!)),
  );
  const files = path === undefined ? source.files : [pick(source, path, name)];

  if (flags.json) {
    printJson({ ...source, files: files.map(toJson) });
  } else if (path !== undefined) {
    process.stdout.write(process.stdout.isTTY ? `${shown(files[0]!)}\n` : files[0]!.bytes);
  } else if (files.length > 0) {
    print(files.map((file) => `${paint("bold", `==> ${printable(file.path)} <==`)}\n${shown(file)}`).join("\n\n"));
    if (source.notice) warn(source.notice);
  } else {
    print(printable(source.notice ?? "The package has no files."));
  }
}

function pick(source: Source, path: string, name: string): SourceFile {
  const file = source.files.find((candidate) => candidate.path === path);
  if (file) return file;
  const hint = source.notice ?? "Leave the file out to see them all.";
  throw new ClusterError("not-found", `No file "${path}" in the source of "${name}". ${hint}`);
}

function shown(file: SourceFile): string {
  if (file.binary) return paint("dim", `(binary, ${file.bytes.length} bytes)`);
  return printableLines(file.bytes.toString()).replace(/\n$/, "");
}

function toJson({ path, bytes, binary }: SourceFile): object {
  return { path, size: bytes.length, binary, text: binary ? undefined : bytes.toString() };
}
