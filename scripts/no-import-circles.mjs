/** An ESLint rule. That of eslint-plugin-import passes over imports of types, which tangle files just as much. */
import fs from "node:fs";
import path from "node:path";
import ts from "typescript";

function resolve(file, specifier) {
  if (!specifier.startsWith(".")) return undefined;
  const stem = path.resolve(path.dirname(file), specifier.replace(/\.js$/, ""));
  return [`${stem}.ts`, path.join(stem, "index.ts")].find((each) => fs.existsSync(each));
}

const known = new Map();

function importsOf(file) {
  const { mtimeMs } = fs.statSync(file);
  if (known.get(file)?.mtimeMs !== mtimeMs) {
    const { importedFiles } = ts.preProcessFile(fs.readFileSync(file, "utf8"));
    known.set(file, { mtimeMs, files: importedFiles.flatMap(({ fileName }) => resolve(file, fileName) ?? []) });
  }
  return known.get(file).files;
}

/** The shortest chain of imports from one file to another. */
function chain(from, to) {
  const chains = new Map([[from, [from]]]);
  for (const [file, way] of chains) {
    if (file === to) return way;
    for (const next of importsOf(file)) if (!chains.has(next)) chains.set(next, [...way, next]);
  }
  return undefined;
}

export default {
  create: (context) => ({
    ":matches(ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration)[source.value]"(node) {
      const imported = resolve(context.filename, node.source.value);
      const circle = imported && chain(imported, context.filename)?.map((file) => path.relative(context.cwd, file));
      if (circle) context.report({ node, message: `This import comes back here: ${circle.join(" → ")}.` });
    },
  }),
};
