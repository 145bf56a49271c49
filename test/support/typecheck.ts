import path from "node:path";
import ts from "typescript";
import { packageFile } from "../../src/base/package-file";

/** Type-checks `sources` as files of a user's project, against the built declarations. Gives `name: message` lines. */
export function typeErrors(sources: Record<string, string>): string[] {
  const files = new Map(
    Object.entries(sources).map(([name, text]) => [packageFile(`test/${name.replace(/\W/g, "_")}.ts`), { name, text }]),
  );
  const options = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    target: ts.ScriptTarget.ES2023,
    module: ts.ModuleKind.Node20,
    types: ["node"],
  };
  const host = ts.createCompilerHost(options);
  const { readFile, fileExists } = host;
  host.fileExists = (file) => files.has(path.resolve(file)) || fileExists(file);
  host.readFile = (file) => files.get(path.resolve(file))?.text ?? readFile(file);
  return ts.getPreEmitDiagnostics(ts.createProgram([...files.keys()], options, host)).map(({ file, messageText }) => {
    return `${files.get(file?.fileName ?? "")?.name ?? file?.fileName}: ${ts.flattenDiagnosticMessageText(messageText, " ")}`;
  });
}
