/** The example that is each language's starter, and its function's files. "files" in package.json must ship them. */
export const LANGUAGES = {
  python: { example: "examples/hello", sources: ["src/main.py"] },
  node: { example: "examples/hello-node", sources: ["src/slug.ts"] },
  go: { example: "examples/hello-go", sources: ["src/go.mod", "src/main.go"] },
} as const;

export type Language = keyof typeof LANGUAGES;
